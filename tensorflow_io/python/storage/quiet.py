"""Keeps our requests out of the logs of urllib3 and botocore, which quote URLs and tokens."""

from __future__ import annotations

import contextlib
import contextvars
import logging
from collections.abc import Iterator

_ours = contextvars.ContextVar("ours", default=False)

for _name in ("urllib3.connection", "urllib3.connectionpool", "botocore.auth"):
    logging.getLogger(_name).addFilter(lambda _: not _ours.get())


@contextlib.contextmanager
def unlogged() -> Iterator[None]:
    token = _ours.set(True)
    try:
        yield
    finally:
        _ours.reset(token)
