"""An exporter's page, and the small languages of arguments: filters, globs and addresses."""

from __future__ import annotations

import os

from tensorflow_io.python.sources.columns import conditions
from tensorflow_io.python.sources.databases import scrape, secrets
from tensorflow_io.python.storage import globs
from tools.fuzz import Target

_PAGE = b'# HELP up Is it up?\nup 1\nup{job="a\\"b", at="x"} -2.5e3 17\r\nupper NaN\n'
_ARGUMENTS = [
    b"F1 < a.b <= 2.5 and not (c in ('x', None) or d)",
    b"Ga/**/[!x-z]?\\*[^]].csv",
    b'Mup{job="a", at="b"}',
    b"Apostgresql://user:word@[::1]:5,b/data?password=x&a=b",
    b"Ahost=a password='b \\' c' port=1",
]


def _argument(data: bytes) -> None:
    """The first byte chooses the language."""
    kind, text = data[:1], os.fsdecode(data[1:])
    if kind == b"F":
        conditions.columns_of(conditions.parse(text))
    elif kind == b"G":
        globs.Pattern(text.split("/")).matches("a/b/c.csv")
    elif kind == b"M":
        scrape.selector(text)
    else:
        secrets.scrub(f"Cannot reach {text[1:]}.", text)


TARGETS = [
    Target("exporter-page", lambda: [_PAGE], lambda data: scrape.samples(data, "up")),
    Target("arguments", lambda: _ARGUMENTS, _argument),
]
