"""Settings of the file systems. See docs/stores.md."""

from tensorflow_io.python.ops.runtime.configuration import oss, set_configuration

__all__ = ["oss", "set_configuration"]
