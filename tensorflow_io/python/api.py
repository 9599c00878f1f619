"""`tensorflow_io` itself, under the name that the old library also gave it.

It cannot lie in ops/compat with the other old names, since importing that imports TensorFlow.
"""

import tensorflow_io

__all__ = tensorflow_io.__all__
# This makes it a package, so that `tensorflow_io.python.api.audio` and the like can be imported.
__path__ = tensorflow_io.__path__


def __getattr__(name: str) -> object:
    return getattr(tensorflow_io, name)
