"""Settings of the file systems."""

from tensorflow_io.python.ops.runtime.configuration import oss, set_configuration

__all__ = ["oss", "set_configuration"]
