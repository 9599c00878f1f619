"""`dbfs:/` and `dbfs://`, of which two folders are served, each by its own API."""

from __future__ import annotations

import re

from tensorflow_io.python.storage import urls
from tensorflow_io.python.storage.store import Options, Store


def locate(url: str, options: Options) -> tuple[Store, str]:
    key = urls.split_scheme(url)[1].lstrip("/")
    root = url[: len(url) - len(key)]
    if {".", ".."}.isdisjoint(key.split("/")):
        if re.match(r"Volumes(/[^/]+){3}", key):
            from tensorflow_io.python.storage.stores.volumes import VolumeStore

            return VolumeStore(root, options), key
        if run := re.match(r"databricks/mlflow-tracking/[^/]+/([^/]+)/artifacts(?=/|$)", key):
            from tensorflow_io.python.storage.stores.mlflow import RunStore

            return RunStore(root, run[0] + "/", run[1]), key
    raise ValueError(
        f"{urls.redact(url)}: write dbfs:/Volumes/<catalog>/<schema>/<volume>/<path> or "
        "dbfs:/databricks/mlflow-tracking/<experiment id>/<run id>/artifacts/<path>, without '..'."
    )
