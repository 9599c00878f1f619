#!/usr/bin/env bash
# Runs conda-forge's Bazel, without a network. With no arguments: `test //...`.
set -euo pipefail
source "$(dirname "$0")/environment.sh"

conda_tools bazel "bazel=$(cat .bazelversion)"
[ $# -gt 0 ] || set -- test //...
export JAVA_HOME=$root/.cache/bazel/lib/jvm PYTHON_BIN_PATH=${PYTHON_BIN_PATH:-$root/.venv/bin/python}
isolated .cache/bazel/bin/bazel --batch "$@"
