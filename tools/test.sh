#!/usr/bin/env bash
# Installs the checkout into .venv, fetches what the tests need, and runs them. It needs no root.
#   tools/test.sh [ARGUMENT...]   the arguments go to pytest
#   tools/test.sh --install       only installs
set -euo pipefail
source "$(dirname "$0")/environment.sh"

make_environment .venv --editable ".[tensorflow-cpu,all,test,lint]"
install_servers
[ "${1:-}" != --install ] || exit 0

.venv/bin/python tools/build_native.py
status=0
isolated .venv/bin/python -m pytest --quiet --numprocesses 3 --dist loadgroup \
  --no-loadscope-reorder "$@" || status=$?
.venv/bin/python -m tools.servers missing
exit "$status"
