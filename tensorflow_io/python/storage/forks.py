"""Which native libraries this process inherited without their threads, and so must not call."""

from __future__ import annotations

import os
import sys

_THREADED = ("obstore", "hdfs_native")
_inherited: set[str] = set()

os.register_at_fork(after_in_child=lambda: _inherited.update(sys.modules.keys() & _THREADED))


def inherited(module: str) -> bool:
    return module in _inherited
