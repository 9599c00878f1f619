"""Everything that needs TensorFlow: the library loader, datasets and tensor ops."""

try:
    import tensorflow  # noqa: F401
except ModuleNotFoundError as error:
    if error.name != "tensorflow":
        raise
    raise ImportError(
        "This part of tensorflow-io needs TensorFlow 2.16 or later, which is not installed. "
        "Run: pip install tensorflow (or tensorflow-cpu)"
    ) from None

# Loading first gives every module below the same one error on a TensorFlow that is too old.
import tensorflow_io.python.ops.library  # noqa: F401
