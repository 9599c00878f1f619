"""Calls the parsers that are written in C++. See core/records/parsers.h.

libtensorflow_io.so loads only into TensorFlow. So the same parsers are also a small library of
their own, which a program that does without TensorFlow loads at first use.
"""

from __future__ import annotations

import ctypes
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np

from tensorflow_io.python.sources.files.compression import CUT_SHORT

_LIBRARY = "libtensorflow_io.so"
_PARSERS = "libtensorflow_io_parsers.so"
# These are TensorFlow's status codes.
_RESOURCE_EXHAUSTED, _DATA_LOSS = 8, 15

_library: Any = None


class _Outcome(ctypes.Structure):
    _fields_ = (
        ("code", ctypes.c_int64),
        ("count", ctypes.c_int64),
        # An address and a size for each result.
        ("views", ctypes.POINTER(ctypes.c_uint64)),
    )


def find_library(name: str = _LIBRARY) -> str:
    """The path of one of our native libraries."""
    if named := os.environ.get("TFIO_LIBRARY"):
        if not os.path.isfile(named):
            raise ImportError(f"TFIO_LIBRARY names {named}, which is no file. Correct or unset it.")
        path = Path(named) if name == _LIBRARY else Path(named).with_name(name)
        if path.is_file():
            return os.path.abspath(path)
    # Python started in a clone imports the clone, while pip put the library in site-packages.
    for folder in (Path(__file__).parents[3], *map(Path, sys.path)):
        if (path := folder / "tensorflow_io" / name).is_file():
            return str(path.absolute())
    raise ImportError(
        f"{name} has not been built. In a clone of the tensorflow-io repository, run: pip install ."
    )


def use(library: ctypes.CDLL) -> None:
    """Makes `parse` call this library."""
    global _library
    library.tfio_parse.restype = ctypes.POINTER(_Outcome)
    library.tfio_parse.argtypes = (ctypes.c_char_p, ctypes.c_void_p, ctypes.c_int64)
    library.tfio_free_outcome.restype = None
    _library = library


def parse(parser: str, *arguments: Any) -> list[np.ndarray]:
    """Runs a parser on contiguous buffers, without the GIL. Each result is an array of bytes.

    Raises:
        EOFError: The parser found damage.
        ValueError: It refused the data for another reason.
    """
    if _library is None:
        use(ctypes.CDLL(find_library(_PARSERS)))
    library, buffers = _library, [np.frombuffer(each, np.uint8) for each in arguments]
    views = np.array([(each.ctypes.data, each.size) for each in buffers], np.uint64)
    if not (pointer := library.tfio_parse(parser.encode(), views.ctypes.data, len(views))):
        raise MemoryError
    owner, outcome = _Owner(pointer, library.tfio_free_outcome), pointer.contents
    numbers = outcome.views[: 2 * outcome.count] if outcome.count else []
    owner.size = sum(numbers[1::2])
    results = [
        np.asarray(_Result(owner, address, size)) if size else np.empty(0, np.uint8)
        for address, size in zip(numbers[::2], numbers[1::2], strict=True)
    ]
    if not outcome.code:
        return results
    message = results[0].tobytes().decode()
    if outcome.code == _DATA_LOSS:
        raise EOFError(f"{message}: {CUT_SHORT}")
    raise (MemoryError if outcome.code == _RESOURCE_EXHAUSTED else ValueError)(message)


class _Owner:
    """Frees the results of a call when the last array over them is gone."""

    size = 0

    def __init__(self, pointer: Any, free: Any) -> None:
        self._pointer, self._free = pointer, free

    def __del__(self) -> None:
        self._free(self._pointer)


class _Result:
    """Native memory, as NumPy takes it without a copy."""

    def __init__(self, owner: _Owner, address: int, size: int) -> None:
        self._owner = owner
        #: What stays alive with it, for `lending`.
        self.allocation = id(owner), owner.size
        self.__array_interface__ = {
            "version": 3,
            "typestr": "|u1",
            "shape": (size,),
            "data": (address, False),
        }
