"""Public names that are imported at first use, so that importing us never imports TensorFlow."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable, Mapping
from typing import Any


def exports(
    package: str, names: Mapping[str, str]
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """Gives a package its `__getattr__` and `__dir__`. Each target is "module" or "module:name"."""

    def get(name: str) -> Any:
        if name not in names:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        module, _, member = names[name].partition(":")
        value = importlib.import_module(module, "tensorflow_io")
        value = getattr(value, member) if member else value
        setattr(sys.modules[package], name, value)
        return value

    return get, lambda: sorted({*vars(sys.modules[package]), *names})
