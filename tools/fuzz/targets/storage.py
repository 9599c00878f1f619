"""The index of a Hadoop archive, and URLs."""

from __future__ import annotations

import os

from tensorflow_io.python.storage import urls
from tensorflow_io.python.storage.stores import har
from tools.fuzz import Target

_INDEX = b"%2F dir 1+493+a+b 0 0 x\n%2Fx+y file part-0 0 12 1+420+a+b\n"
_URLS = [
    b"https://user:password@host:1/a/b.csv?sig=x&y#z",
    b"oss://bucket\1id=a\2key=b/c\2host=http://host/path",
    b"oci://bucket@namespace/a",
    b"dbfs:/Volumes/a/b",
    b"s3://bucket/a?b",
]


def _url(data: bytes) -> None:
    url = os.fsdecode(data)
    urls.redact(url)
    if urls.is_remote(url):
        assert "".join(urls.split_root(url)) == url
        urls.join(urls.dirname(url), urls.basename(url))


TARGETS = [
    Target("har", lambda: [_INDEX], lambda data: har.parse_index("har", data, True), (OSError,)),
    Target("url", lambda: _URLS, _url, refusals=()),
]
