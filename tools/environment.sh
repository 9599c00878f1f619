# shellcheck shell=bash
# Sourced by the other scripts.
#   make_environment FOLDER PACKAGE...   makes or updates a virtual environment
#   conda_tools NAME PACKAGE...          installs programs from conda-forge into .cache/NAME, once
#   install_servers                      fetches the servers, programs and data that the tests need
#   isolated COMMAND...                  runs a command where only loopback can be reached

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cd "$root" || exit
# The tests start hundreds of processes, and each would compile the package again.
unset PYTHONDONTWRITEBYTECODE

uv() {
  local tool=$root/.cache/uv/bin/uv
  if [ ! -x "$tool" ]; then
    python3 -m venv "$root/.cache/uv"
    "$root/.cache/uv/bin/pip" install --quiet uv
  fi
  "$tool" "$@"
}

make_environment() {
  local folder=$1
  shift
  local python=${TFIO_PYTHON:-$(command -v python3)}
  [ -x "$folder/bin/python" ] || uv venv --quiet --python "$python" "$folder"
  local install=(pip install --quiet --python "$folder/bin/python" "$@")
  # Even a complete environment makes uv ask the index, so without a network its cache has to do.
  uv "${install[@]}" || uv --offline "${install[@]}"
}

conda_tools() {
  local folder=$root/.cache/$1
  shift
  [ "$(cat "$folder/.installed" 2>/dev/null)" != "$*" ] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "This needs micromamba, to install $* from conda-forge." >&2
    return 1
  fi
  rm -rf "$folder"
  micromamba create --quiet --yes --prefix "$folder" --channel conda-forge "$@"
  echo "$*" >"$folder/.installed"
}

install_servers() {
  # Outside CI, the tests do without a server or a program that cannot be had.
  local optional=(--optional)
  [ -z "${CI:-}" ] || optional=()
  PATH=$root/.cache/uv/bin:$PATH "${TFIO_PYTHON:-python3}" -m tools.servers install "${optional[@]}"
}

isolated() {
  local home status=0 namespace=(unshare --net)
  # A user may make a network namespace inside a user namespace, where the system allows those.
  [ "$EUID" = 0 ] || namespace+=(--map-current-user --keep-caps)
  # Loopback is down in a new namespace. This is `ip link set lo up`, since `ip` may be missing:
  # 0x8914 is the request SIOCSIFFLAGS, and 1 the flag IFF_UP.
  local bring_up='import fcntl, socket, struct
fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sh22x", b"lo", 1))'
  # shellcheck disable=SC2016 # The inner shell expands these.
  namespace+=(sh -c 'python3 -c "$0" && exec "$@"' "$bring_up")
  if ! "${namespace[@]}" true 2>/dev/null; then
    namespace=()
    echo "No network namespace can be made here, so the tests run without one." >&2
  fi
  # An empty home, so that no test can find a developer's cloud credentials.
  home=$(mktemp -d)
  "${namespace[@]}" env HOME="$home" "$@" || status=$?
  rm -rf "$home"
  return "$status"
}
