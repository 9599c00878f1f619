"""Everything that needs TensorFlow: the library loader, datasets and tensor ops.

Importing any module here runs this one first, so all of them fail with the same clear error.
"""

import importlib
import os
import re

try:
    import tensorflow
except ModuleNotFoundError as error:
    if error.name != "tensorflow":
        raise
    raise ImportError(
        "This part of tensorflow-io needs TensorFlow 2.16 or later, which is not installed. "
        "Run: pip install tensorflow (or tensorflow-cpu)"
    ) from None

_found = getattr(tensorflow, "__version__", "an incomplete copy")
if [int(number) for number in re.findall(r"\d+", _found)[:2]] < [2, 16]:
    raise ImportError(
        f"tensorflow-io needs TensorFlow 2.16 or later, but {_found} is installed. "
        "Run: pip install --upgrade tensorflow (or tensorflow-cpu)"
    )

# The manual tells programs to find the native library by `library.path`.
library = importlib.import_module(f"{__name__}.runtime.library")
importlib.import_module(f"{__name__}.runtime.file_systems")
# A loaded model may need a gradient though its program never names `tfio.audio`.
importlib.import_module(f"{__name__}.audio.resampling")

# Programs import some of the old library's modules from this package. They lie in compat/.
__path__.append(os.path.join(__path__[0], "compat", "old_modules"))
