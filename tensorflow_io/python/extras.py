"""Optional libraries, imported at first use."""

from __future__ import annotations

import importlib
from typing import Any


def require(module: str, extra: str) -> Any:
    """Imports `module`, or raises an ImportError that names the extra which brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"This needs the package {module.partition('.')[0]!r}, which did not import ({error}). "
            f'In a clone of the tensorflow-io repository, run: pip install ".[{extra}]"'
        ) from error
