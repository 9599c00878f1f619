"""Keywords that a factory takes through `**kwargs`."""

from __future__ import annotations

import difflib
import warnings
from collections.abc import Collection, Mapping
from typing import Any

# Programs for the old library pass these to any factory.
_HARMLESS = ("name", "internal")


def known_only(
    given: Mapping[str, Any], known: Collection[str], *, others_expected: bool = False
) -> dict[str, Any]:
    """The keywords that are known. The old library took any, so a stray one is only a warning.

    Args:
        given: What the user passed.
        known: The names that have an effect.
        others_expected: Whether the caller reads some names itself. Then only a name that looks
            like a known one, misspelled, gets the warning.
    """
    for name in given:
        if name in known or name in _HARMLESS:
            continue
        if close := difflib.get_close_matches(name, known, 1, 0.75):
            warnings.warn(f"{name}= has no effect. Did you mean {close[0]}=?", stacklevel=2)
        elif not others_expected:
            options = ", ".join(sorted(known))
            warnings.warn(f"{name}= has no effect. The options are {options}.", stacklevel=2)
    return {name: value for name, value in given.items() if name in known}
