"""Fuzzes the parsers that this project wrote, with atheris and libFuzzer.

Each module in targets/ has a list `TARGETS`, and is found by listing that folder.
"""

from __future__ import annotations

import dataclasses
import importlib
import pkgutil
import struct
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path

TARGETS_FOLDER = Path(__file__).parent / "targets"

# What a parser raises by accident. Its message means nothing to a user, whatever wraps it.
_ACCIDENTS = (
    ArithmeticError,
    AssertionError,
    AttributeError,
    LookupError,
    MemoryError,
    NameError,
    RecursionError,
    StopIteration,
    TypeError,
    struct.error,
)


@dataclasses.dataclass(frozen=True)
class Target:
    name: str
    #: Makes small, valid inputs.
    seeds: Callable[[], Iterable[bytes]]
    #: A function that parses one input, or the name of a libFuzzer source file in targets/.
    parser: Callable[[bytes], object] | str
    #: How the function may refuse an input.
    refusals: tuple[type[Exception], ...] = (ValueError, EOFError)

    def fault(self, data: bytes) -> BaseException | None:
        """What the function raised, unless that was a deliberate refusal."""
        assert callable(self.parser)
        try:
            self.parser(data)
        except self.refusals as error:
            cause = error.__cause__
            while cause is not None:
                if _is_our_accident(cause):
                    return cause
                cause = cause.__cause__
        except Exception as error:
            return error
        return None


def _is_our_accident(error: BaseException) -> bool:
    if not isinstance(error, _ACCIDENTS):
        return False
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return "/tensorflow_io/" in frame.filename and not (frame.line or "").startswith("raise ")


def place_of(error: BaseException) -> str:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{frame.filename}:{frame.lineno}"


def all_targets() -> dict[str, Target]:
    names = (module.name for module in pkgutil.iter_modules([str(TARGETS_FOLDER)]))
    modules = (importlib.import_module(f"{__name__}.targets.{name}") for name in names)
    return {target.name: target for module in modules for target in module.TARGETS}
