"""parse_avro and decode_json, beside the old library's."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from tools.benchmarks.suites import Case, Contender, Job

REQUIREMENTS: list[str] = []

ROWS, BATCH = 50_000, 256
# No arrays, on which the old parse_avro corrupts its memory.
_FIELDS = {"id": "long", "name": "string"} | {f"x{number}": "float" for number in range(10)}
_DTYPES = {"long": "int64", "string": "string", "float": "float32"}


@contextlib.contextmanager
def prepare(folder: Path) -> Iterator[dict[str, str]]:
    from tests.records import samples

    rows = [
        dict.fromkeys(_FIELDS, round(row / 7, 4)) | {"id": row, "name": f"user {row}"}
        for row in range(ROWS)
    ]
    schema = samples.record("row", **_FIELDS)
    text = samples.write(folder / "rows.avro", schema, rows, sync_interval=64_000)
    (folder / "rows.avsc").write_text(text)
    (folder / "rows.json").write_text("\n".join(map(json.dumps, rows)))
    yield {}


def _counting(batches: Any) -> Job:
    list(batches.take(1))
    return lambda: sum(len(batch["id"]) for batch in batches)


def _avro(in_memory: bool) -> Callable[[Path], Job]:
    def setup(folder: Path) -> Job:
        import tensorflow as tf

        import tensorflow_io as tfio

        columnar, schema = tfio.experimental.columnar, (folder / "rows.avsc").read_text()
        features = {
            key: tf.io.FixedLenFeature([], tf.as_dtype(_DTYPES[x])) for key, x in _FIELDS.items()
        }
        batches = columnar.AvroRecordDataset(str(folder / "rows.avro")).batch(BATCH)
        if in_memory:
            list(batches := batches.cache())
        return _counting(batches.map(lambda batch: columnar.parse_avro(batch, schema, features)))

    return setup


def _json(batch_first: bool) -> Callable[[Path], Job]:
    def setup(folder: Path) -> Job:
        import tensorflow as tf

        import tensorflow_io as tfio

        specs = {key: tf.TensorSpec([], _DTYPES[kind]) for key, kind in _FIELDS.items()}
        lines = tf.data.Dataset.from_tensor_slices((folder / "rows.json").read_text().splitlines())

        def decode(text: Any) -> Any:
            return tfio.experimental.serialization.decode_json(text, specs)

        return _counting(
            lines.batch(BATCH).map(decode) if batch_first else lines.map(decode).batch(BATCH)
        )

    return setup


def _case(title: str, ours: Callable[[Path], Job], old: Callable[[Path], Job]) -> Case:
    contenders = [Contender("This library", ours), Contender("tensorflow-io 0.37.1", old, True, 1)]
    return Case(f"{title}, {ROWS:,} records of {len(_FIELDS)} fields", contenders, max_rounds=3)


CASES = [
    _case("parse_avro on batches in memory", _avro(True), _avro(True)),
    _case("AvroRecordDataset and parse_avro", _avro(False), _avro(False)),
    _case("decode_json on batches (the old one takes no batch)", _json(True), _json(False)),
    _case("decode_json one at a time", _json(False), _json(False)),
]
