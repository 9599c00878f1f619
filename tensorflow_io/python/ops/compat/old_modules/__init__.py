"""Modules that programs import from the old library's `tensorflow_io.python.ops`."""
