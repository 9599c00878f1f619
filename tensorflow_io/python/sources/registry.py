"""The sources and functions that a graph may name.

A graph holds only these names, never code. They are stored in SavedModels, so none may change.
"""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Callable
from typing import Any, TypeVar

from tensorflow_io.python import sources

Registered = TypeVar("Registered", bound=Callable[..., Any])

_entries: dict[tuple[str, str], Callable[..., Any]] = {}


def source(name: str) -> Callable[[Registered], Registered]:
    """Registers a `Source` class, or a function that returns a `Source`."""
    return _registrar("source", name)


def function(name: str) -> Callable[[Registered], Registered]:
    """Registers a function for native code to call, on any thread.

    It receives a scalar string as bytes, another scalar as a Python number, and the rest as NumPy
    arrays. It returns a sequence of the same kinds, or of `Strings`.
    """
    return _registrar("function", name)


def action(name: str) -> Callable[[Registered], Registered]:
    """Like `function`, for one that has no result."""

    def register(target: Registered) -> Registered:
        def call(*arguments: Any) -> tuple[()]:
            target(*arguments)
            return ()

        function(name)(call)
        return target

    return register


def feed(name: str) -> Callable[[Registered], Registered]:
    """Registers a `Feed` class."""
    return _registrar("feed", name)


def find(kind: str, name: str) -> Callable[..., Any]:
    if (kind, name) not in _entries:
        # A worker or a loaded model meets names whose modules nothing has imported yet.
        for module in pkgutil.walk_packages(sources.__path__, f"{sources.__name__}."):
            importlib.import_module(module.name)
    try:
        return _entries[kind, name]
    except KeyError:
        raise ValueError(
            f"This tensorflow-io has no {kind} {name!r}. If a later release saved the graph, "
            "upgrade."
        ) from None


def _registrar(kind: str, name: str) -> Callable[[Registered], Registered]:
    def register(target: Registered) -> Registered:
        _entries[kind, name] = target
        return target

    return register
