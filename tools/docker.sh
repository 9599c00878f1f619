#!/usr/bin/env bash
# Builds the image `tfio` with Docker or else buildah, and trains the MNIST example inside it.
#
#   tools/docker.sh [--debootstrap] [stable | nightly | 2.19]
#
# --debootstrap makes the base image from Debian's packages, where no registry can be reached.
# ENGINE=docker or ENGINE=buildah chooses the builder.
# If SSL_CERT_FILE is set, the build trusts that bundle, and the image does not keep it.
set -euo pipefail
source "$(dirname "$0")/environment.sh"

options=(--tag tfio)
[ -z "${SSL_CERT_FILE:-}" ] || options+=(--secret "id=ca,src=$SSL_CERT_FILE")
engine=${ENGINE:-$(docker info >/dev/null 2>&1 && echo docker || echo buildah)}
if ! command -v "$engine" >/dev/null; then
  echo "This needs a running Docker, or buildah." >&2
  exit 1
fi
export BUILDAH_ISOLATION=${BUILDAH_ISOLATION:-chroot}

if [ "${1:-}" = --debootstrap ]; then
  shift
  base=$root/.cache/debian
  if [ ! -f "$base/Dockerfile" ]; then
    rm -rf "$base"
    mkdir -p "$base"
    debootstrap --variant=minbase bookworm "$base/root" >/dev/null
    rm -rf "$base"/root/var/cache/apt/archives/*.deb "$base"/root/dev/*
    printf 'FROM scratch\nCOPY root /\nENV PATH=/usr/sbin:/usr/bin:/sbin:/bin\n' >"$base/Dockerfile"
  fi
  $engine build --quiet --tag localhost/tfio-debian "$base"
  options+=(--build-arg BASE_IMAGE=localhost/tfio-debian)
fi
$engine build "${options[@]}" --build-arg "TENSORFLOW_VERSION=${1:-stable}" .

if [ "$engine" = docker ]; then
  inside() { docker run --rm --network none tfio "$@"; }
else
  container=$(buildah from --pull-never tfio)
  trap 'buildah rm "$container" >/dev/null' EXIT
  inside() { isolated buildah run "$container" -- "$@"; }
fi
# shellcheck disable=SC2016
inside sh -c '[ "$(id -u)" != 0 ] && ! command -v cc c++ gcc' ||
  { echo "The image runs as root, or has a compiler." >&2 && exit 1; }
inside tfio doctor --strict
inside python /opt/examples/mnist.py | awk '{ print } /^Test accuracy/ { ok = $3 + 0 > 90 } END { exit !ok }'
$engine images tfio
