#!/usr/bin/env bash
# Installs the checkout into .venv and runs the tests. Arguments go to pytest.
set -euo pipefail
source "$(dirname "$0")/environment.sh"

make_environment .venv --editable ".[tensorflow-cpu,all,test,lint]"
.venv/bin/python tools/build_native.py
isolated .venv/bin/python -m pytest --quiet --numprocesses 2 --dist loadfile "$@"
