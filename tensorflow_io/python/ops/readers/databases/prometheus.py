"""Prometheus's range queries and scrapes, as datasets."""

from __future__ import annotations

import collections
import time
from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.readers.databases.opening import (
    address,
    constant,
    hidden_headers,
    open_database,
    scalars,
)
from tensorflow_io.python.ops.readers.streams.arguments import text_argument, whole_argument
from tensorflow_io.python.ops.readers.streams.stream import Columns, Options, Stream, python_stream
from tensorflow_io.python.ops.readers.tables.elements import Opened
from tensorflow_io.python.ops.readers.tables.opening import nested
from tensorflow_io.python.ops.runtime.keywords import known_only
from tensorflow_io.python.sources.columns.nulls import mask_path
from tensorflow_io.python.sources.databases import scrape
from tensorflow_io.python.sources.databases.prometheus import TIMESTAMP, column_name

PrometheusScrape = collections.namedtuple("PrometheusScrape", ["timestamp", "value"])


def open_range(
    arguments: Mapping[str, Any], offset: Any, endpoint: Any, spec: Any, headers: Any, nulls: str
) -> Opened:
    columns = places = None
    if spec is not None:
        specs = scalars(_by_place(spec))
        columns = {TIMESTAMP: tf.TensorSpec([], tf.int64)}
        columns |= {column_name(place): each for place, each in specs.items()}
        places = [list(place) for place in specs]
    arguments = {
        **arguments,
        "endpoint": address("http://localhost:9090" if endpoint is None else endpoint),
        "end_ms": time.time_ns() // 1_000_000 if offset is None else constant(offset),
        "ends_now": offset is None,
        "headers": hidden_headers(headers),
        "places": places,
    }
    table = open_database("prometheus", arguments, columns, nulls=nulls)
    paths: list[Any] = []
    for place in places if places is not None else table.source.notes["places"]:
        paths += [tuple(place), mask_path(tuple(place))] if nulls == "mask" else [tuple(place)]
    return table.rows, lambda parts: (parts[0], nested(paths, parts[len(parts) - len(paths) :]))


def _by_place(spec: Any) -> dict[tuple[str, ...], Any]:
    try:
        found = {
            tuple(constant([job, instance, metric])): each
            for job, instances in spec.items()
            for instance, metrics in instances.items()
            for metric, each in metrics.items()
        }
    except AttributeError:
        found = {}
    if not found:
        raise ValueError("spec= is {job: {instance: {metric: tf.TensorSpec([], tf.float64)}}}.")
    return found


def open_scrape(
    metric: Any, endpoint: Any, interval: Any, headers: Any, keywords: Mapping[str, Any]
) -> Stream:
    metric = text_argument("metric", metric)
    scrape.selector(metric)
    limits = ("max_records", "idle_timeout_ms", "max_wait_ms", "server_timeout_ms")
    options = Options.of(known_only(keywords, limits), commit="never")
    arguments = {
        "metric": metric,
        "endpoint": address(text_argument("endpoint", endpoint)),
        "interval_us": whole_argument(
            "interval", 10**6 if interval is None else interval, 0, 1 << 40
        ),
        "headers": hidden_headers(headers),
    }
    name = f"Prometheus metric {metric}"
    return python_stream("prometheus-scrape", name, arguments, options, _sample, details=True)


def _sample(columns: Columns) -> PrometheusScrape:
    values = tf.io.decode_raw(columns["message"], tf.float64, fixed_length=8)
    return PrometheusScrape(columns["timestamp"], values[:, 0])
