#!/bin/sh
export PYTHONPATH="$PWD" TFIO_LIBRARY="$PWD/libtensorflow_io.so"
exec "${PYTHON_BIN_PATH:-python3}" tools/smoke.py
