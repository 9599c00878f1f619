"""The sources in the conformance suite. Each module here has a list named MEMBERS."""

import dataclasses
import importlib
import pkgutil
from collections.abc import Callable


@dataclasses.dataclass(frozen=True)
class Member:
    name: str
    #: Writes the files into a folder, the same each time: 10 to 300 rows, in several blocks or
    #: parts where the format has them.
    write: Callable
    #: Folder -> the IODataset.
    open: Callable
    #: Folder -> the list of rows, by a reader that is not ours. Arrays, lists and tensors compare
    #: by value; dicts and tuples must have the dataset's structure.
    expected: Callable
    #: Whether `len()` is known.
    counted: bool = True
    tolerance: float = 0.0


def all_members():
    modules = (f"{__name__}.{module.name}" for module in pkgutil.iter_modules(__path__))
    return [member for name in modules for member in importlib.import_module(name).MEMBERS]
