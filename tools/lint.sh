#!/usr/bin/env bash
# Checks formatting, lint, types and the direction of imports. With --fix, formats first.
set -euo pipefail
source "$(dirname "$0")/environment.sh"

[ -x .venv/bin/ruff ] || make_environment .venv --editable ".[tensorflow-cpu,all,test,lint]"
PATH=$root/.venv/bin:$PATH
mapfile -t native < <(git ls-files --cached --others --exclude-standard '*.c' '*.cc' '*.h')

if [ "${1:-}" = --fix ]; then
  ruff check --fix-only --quiet
  ruff format --quiet
  clang-format -i "${native[@]}"
fi
ruff check
ruff format --check
mypy
lint-imports
clang-format --dry-run --Werror "${native[@]}"
