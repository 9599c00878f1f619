"""Two million rows (eight floats, an int64 and a string) to batches of 1,024, opening included.

A library that is not built on tf.data gives NumPy arrays, which is less work than making tensors.
"""

from __future__ import annotations

import contextlib
import functools
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from tools.benchmarks.suites import Case, Contender, Job

REQUIREMENTS: list[str] = ["datasets", "grain", "h5py"]

ROWS, BATCH = 2_000_000, 1024
FLOATS = [f"f{index}" for index in range(8)]


@contextlib.contextmanager
def prepare(folder: Path) -> Iterator[dict[str, str]]:
    import h5py
    import numpy as np
    import pyarrow as pa
    from pyarrow import csv, orc, parquet

    chance = np.random.default_rng(0)
    columns = {name: chance.random(ROWS, np.float32) for name in FLOATS}
    words = np.array([f"word{index}".encode() for index in range(1000)])
    columns |= {"id": np.arange(ROWS), "s": words[chance.integers(len(words), size=ROWS)]}
    table = pa.table({**columns, "s": pa.array(columns["s"].tolist(), pa.string())})

    parquet.write_table(table, folder / "t.parquet")
    orc.write_table(table, folder / "t.orc")
    csv.write_csv(table, folder / "t.csv", csv.WriteOptions(quoting_style="none"))
    with pa.ipc.new_file(str(folder / "t.arrow"), table.schema) as writer:
        writer.write_table(table, 1 << 16)
    with h5py.File(folder / "t.h5", "w") as file:
        file.update(columns)

    long = pa.concat_tables([table] * 10)
    parquet.write_table(long, folder / "long.parquet")
    parquet.write_table(long, folder / "one-group.parquet", row_group_size=len(long))
    with open(folder / "t.csv", "rb") as rows, open(folder / "long.csv", "wb") as out:
        out.write(header := rows.readline())
        for index in range(10):
            rows.seek(len(header))
            shutil.copyfileobj(rows, out)
            # Under ten names, so that no reading of the short file is served from a cache.
            for suffix in ("parquet", "csv"):
                os.link(folder / f"t.{suffix}", folder / f"{index}.{suffix}")
    del table, long, columns
    yield {"HF_HOME": str(folder / "hf"), "HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1"}


def _count(batches: Iterable[Any]) -> int:
    """Rows, give or take the last batch."""
    return BATCH * sum(1 for _ in batches)


def warm_tensorflow() -> Any:
    import h5py  # noqa: F401
    import pyarrow.compute
    import pyarrow.csv
    import pyarrow.orc
    import pyarrow.parquet  # noqa: F401
    import tensorflow as tf

    # TensorFlow sets up its runtime, tf.data and AutoGraph at first use, whatever the source.
    list(tf.data.Dataset.range(2).map(lambda number: number + 1))
    return tf


def ours(*names: str) -> Callable[[Path], Job]:
    def setup(folder: Path) -> Job:
        warm_tensorflow()
        from tensorflow_io import read

        return lambda: sum(_count(read(folder / name).batch(BATCH)) for name in names)

    return setup


def from_parquet(folder: Path, shuffled: bool = False) -> Job:
    tf = warm_tensorflow()
    from tensorflow_io import IODataset

    def features(row: Any) -> Any:
        return tf.stack([row[name.encode()] for name in FLOATS]) * 2, row[b"id"], row[b"s"]

    def job() -> float:
        dataset = IODataset.from_parquet(str(folder / "t.parquet"))
        return _count((dataset.shuffle(10_000).map(features) if shuffled else dataset).batch(BATCH))

    return job


def _as_arrays(batches: Iterable[Any]) -> Iterator[Any]:
    for batch in batches:
        arrays = [column.to_numpy(zero_copy_only=False) for column in batch.columns]
        for start in range(0, len(batch), BATCH):
            yield [array[start : start + BATCH] for array in arrays]


def pyarrow_alone(name: str) -> Callable[[Path], Job]:
    def setup(folder: Path) -> Job:
        import pyarrow as pa
        from pyarrow import orc, parquet

        pa.array(["pyarrow imports pandas at first use"]).to_numpy(zero_copy_only=False)
        path = str(folder / name)

        def batches() -> Iterable[Any]:
            if name.endswith("parquet"):
                return parquet.ParquetFile(path).iter_batches()
            if name.endswith("orc"):
                return map((file := orc.ORCFile(path)).read_stripe, range(file.nstripes))
            return map((file := pa.ipc.open_file(path)).get_batch, range(file.num_record_batches))

        return lambda: _count(_as_arrays(batches()))

    return setup


def h5py_alone(folder: Path) -> Job:
    import h5py

    def job() -> float:
        with h5py.File(folder / "t.h5") as file:
            arrays = list(file.values())
            starts = range(0, ROWS, BATCH)
            return _count([array[start : start + BATCH] for array in arrays] for start in starts)

    return job


def csv_dataset(folder: Path) -> Job:
    tf = warm_tensorflow()
    types = [tf.float32] * len(FLOATS) + [tf.int64, tf.string]
    source = functools.partial(tf.data.experimental.CsvDataset, header=True)
    return lambda: _count(source(str(folder / "t.csv"), types).batch(BATCH))


def hugging_face(folder: Path) -> Job:
    warm_tensorflow()
    import datasets
    from pyarrow import parquet

    # From a table in memory, which is its quickest way: from_parquet first writes a cache.
    def job() -> float:
        dataset = datasets.Dataset(parquet.read_table(folder / "t.parquet"))
        return _count(dataset.to_tf_dataset(batch_size=BATCH))

    return job


def grain_parquet(folder: Path) -> Job:
    import grain

    source = grain.experimental.ParquetIterDataset
    return lambda: _count(source(str(folder / "t.parquet")).batch(BATCH))


def _beside_its_library(title: str, name: str, label: str, alone: Any) -> Case:
    return Case(title, [Contender("tfio.read", ours(name)), Contender(label, alone, goal=1 / 2)])


def _ten_times(title: str, name: str) -> Case:
    """Time grows linearly if one long file takes about as long as ten short ones."""
    short = [f"{index}{Path(name).suffix}" for index in range(10)]
    contenders = [
        Contender("tfio.read", ours(name)),
        Contender("tfio.read, 2 million rows ten times", ours(*short), goal=1 / 1.25),
    ]
    return Case(f"{title}, 20 million rows", contenders, memory_goal_mb=400, max_rounds=2)


shuffled = functools.partial(from_parquet, shuffled=True)

CASES = [
    Case(
        "Parquet",
        [
            Contender("from_parquet", from_parquet),
            Contender("tensorflow-io 0.37.1", from_parquet, old=True, goal=20),
            Contender("pyarrow alone", pyarrow_alone("t.parquet"), goal=1 / 1.5),
            Contender("Hugging Face to_tf_dataset", hugging_face),
            Contender("Grain", grain_parquet),
        ],
        max_rounds=2,
    ),
    Case(
        "Parquet with shuffle(10_000) and a map",
        [
            Contender("from_parquet", shuffled),
            Contender("tensorflow-io 0.37.1", shuffled, old=True, goal=8),
        ],
        max_rounds=1,
    ),
    Case(
        "CSV",
        [
            Contender("tfio.read", ours("t.csv")),
            Contender("tf.data.experimental.CsvDataset", csv_dataset, goal=6),
        ],
    ),
    _beside_its_library("HDF5", "t.h5", "h5py alone", h5py_alone),
    _beside_its_library("Arrow", "t.arrow", "pyarrow alone", pyarrow_alone("t.arrow")),
    _beside_its_library("ORC", "t.orc", "pyarrow alone", pyarrow_alone("t.orc")),
    _ten_times("Parquet", "long.parquet"),
    _ten_times("Parquet in one row group", "one-group.parquet"),
    _ten_times("CSV", "long.csv"),
]
