#!/bin/sh
# The tests open the libraries inside Python's wheels, as the product does.
set -e
PACKAGE_FOLDERS=$("${PYTHON_BIN_PATH:-python3}" -c 'import sys; print(*filter(None, sys.path), sep=":")')
export PACKAGE_FOLDERS
exec ./native_tests
