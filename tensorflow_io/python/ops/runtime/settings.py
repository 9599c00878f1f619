"""The environment variables that steer datasets."""

from __future__ import annotations

import os


def optimizing() -> bool:
    return os.environ.get("TFIO_OPTIMIZE", "1").strip().lower() not in ("0", "false", "no", "off")


def memory_budget() -> int:
    """How many bytes of decoded blocks one source may hold."""
    text = os.environ.get("TFIO_MEMORY_BUDGET_BYTES") or str(256 << 20)
    if not text.isdecimal() or int(text) >= 1 << 62:
        raise ValueError(f"TFIO_MEMORY_BUDGET_BYTES must be a number of bytes, not {text!r}.")
    return int(text)
