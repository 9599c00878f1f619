"""The calls that read tables and arrays."""

from __future__ import annotations

import socket
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import tensorflow as tf

from tools.differential import Call, resolve

_FRAME = pd.DataFrame({"n": np.arange(5), "x": np.arange(5, dtype="f4") / 2})
_BATCH = pa.RecordBatch.from_pandas(_FRAME, preserve_index=False)
_TYPES = tf.int64, tf.float32


def _column(column: Any) -> Any:
    return [column.shape, column.dtype, len(column), column.to_tensor(), column[1], column[1:4]]


def _whole(table: Any) -> Any:
    """For the formats whose slices corrupt the old library's memory."""
    columns = [table(name) for name in table.columns]
    return [table.columns, *([x.shape, x.dtype, len(x), x.to_tensor()] for x in columns)]


def _table(table: Any) -> Any:
    return [list(table.columns), *(_column(table(name)) for name in ("n", "x"))]


def _written(writer: Any) -> bytes:
    with writer(sink := pa.BufferOutputStream(), _BATCH.schema) as file:
        file.write_batch(_BATCH)
    return sink.getvalue().to_pybytes()


def _served() -> str:
    """The address of a loopback server that sends an Arrow stream to whoever connects."""
    server = socket.create_server(("127.0.0.1", 0))

    def serve() -> None:
        while True:
            with server.accept()[0] as client:
                client.sendall(_written(pa.ipc.new_stream))

    threading.Thread(target=serve, daemon=True).start()
    return f"127.0.0.1:{server.getsockname()[1]}"


_ARROW: dict[str, Callable[[Any], Any]] = {
    "arrow.ArrowDataset": lambda f: f(_written(pa.ipc.new_file), (0, 1), _TYPES, batch_size=2),
    "arrow.ArrowFeatherDataset": lambda f: f("a.feather", (1,), (tf.float64,)),
    "arrow.ArrowStreamDataset": lambda f: f(_served(), (0, 1), _TYPES, batch_mode="auto"),
}


def _property(owner: str, name: str) -> Call:
    differs = "" if name == "columns" else "`batch_mode` and `batch_size`"
    return Call(f"{owner}.{name}", lambda f: f.fget(_ARROW[owner](resolve(owner))), differs=differs)


def _hdf5_named_in_the_graph(f: Any) -> Any:
    names = tf.data.Dataset.from_tensor_slices(["a"])
    return names.flat_map(lambda name: f("a.h5", "/g/" + name, spec=tf.TensorSpec([2], tf.float32)))


def _hdf5_keys_in_the_graph(f: Any) -> Any:
    def whole(name: tf.Tensor) -> Any:
        opened = f(name, spec={"/g/a": tf.float32})
        return {key: opened(key).to_tensor() for key in opened.keys}

    return tf.data.Dataset.from_tensor_slices(["a.h5"]).map(whole)


def _schema() -> str:
    return Path("a.avsc").read_text()


CALLS = [
    Call("__version__", type),
    Call("version.VERSION", type),
    Call("experimental.oss", lambda f: type(f())),
    Call(
        "experimental.filesystem.set_configuration",
        lambda f: bool(f("s3", "S3_VERIFY_SSL", "1")),
        differs="`set_configuration`",
    ),
    Call("IODataset.stream", lambda f: f() is None),
    Call("IODataset.from_avro", lambda f: [f("a.avro", _schema()), f("a.avro", _schema(), ["x"])]),
    Call("IODataset.from_hdf5", lambda f: f("a.h5", "/g/a")),
    Call("IODataset.from_hdf5", _hdf5_named_in_the_graph, "traced"),
    Call(
        "IODataset.from_hdf5",
        lambda f: f("a.h5", "/g/a", spec=tf.float64),
        "another dtype",
        differs="Eager `from_hdf5(spec=)`",
    ),
    Call("IOTensor.from_hdf5", _hdf5_keys_in_the_graph, "traced"),
    Call("IOTensor.from_hdf5", lambda f: f("a.h5", spec={"/b": tf.int8})("/g/a")[1], "unlisted"),
    Call(
        "IOTensor.from_tensor",
        lambda f: f([[1], [2], [3]]).window(2).to_tensor(),
        "window of [n, 1]",
        differs="`window(size)` of an `[n, 1]` tensor",
    ),
    Call("arrow.ArrowFeatherDataset", lambda f: f("a.feather", (0,), tf.int64, [], 4), "one type"),
    Call(
        "arrow.ArrowFeatherDataset",
        lambda f: f("a.feather", (0, 1), {"x": tf.float64, "n": tf.int64}),
        "a dict of types",
    ),
    Call("IODataset.from_json", lambda f: [f("a.json"), f("a.json", ["x"])]),
    Call("IODataset.from_lmdb", lambda f: f("a.lmdb")),
    Call("IODataset.from_mnist", lambda f: [f("images", "labels"), f(labels="labels")]),
    Call("IODataset.from_orc", lambda f: f("a.orc")),
    Call("IODataset.from_parquet", lambda f: [f("a.parquet"), f("a.parquet", ["s", "n"])]),
    Call("IODataset.from_parquet", lambda f: f("nulls.parquet"), "nulls", differs="Parquet nulls"),
    Call("IODataset.from_pcap", lambda f: f("a.pcap")),
    Call(
        "IOTensor.from_arrow",
        lambda f: _table(f(pa.table(_BATCH))),
        differs="`IOTensor.from_arrow`",
    ),
    Call("IOTensor.from_avro", lambda f: _table(f("a.avro", _schema()))),
    Call("IOTensor.from_csv", lambda f: [_whole(t := f("a.csv")), t.isnull("n").to_tensor()]),
    Call("IOTensor.from_feather", lambda f: _whole(f("a.feather"))),
    Call("IOTensor.from_hdf5", lambda f: [list((t := f("a.h5")).keys), _column(t("/g/a"))]),
    Call("IOTensor.from_json", lambda f: _whole(f("a.json"))),
    Call("IOTensor.from_lmdb", lambda f: [list(t := f("a.lmdb")), t["b"]]),
    Call("IOTensor.from_parquet", lambda f: _table(f("a.parquet"))),
    Call(
        "IOTensor.from_tensor", lambda f: [_column(t := f([1, 2, 3, 4])), t.window(2).to_tensor()]
    ),
    Call("experimental.IODataset.from_libsvm", lambda f: f("a.svm", 4)),
    Call("experimental.IODataset.from_numpy", lambda f: f({"a": np.eye(3), "b": np.arange(3)})),
    Call("experimental.IODataset.from_numpy_file", lambda f: f("a.npz")),
    Call("experimental.IODataset.stream().from_grpc_numpy", lambda f: f(np.eye(3))),
    *(Call(name, run) for name, run in _ARROW.items()),
    *(_property(x, name) for x in _ARROW for name in ("batch_mode", "batch_size", "columns")),
    Call("arrow.ArrowDataset.from_pandas", lambda f: f(_FRAME)),
    Call("arrow.ArrowDataset.from_record_batches", lambda f: f([_BATCH] * 2, _TYPES, batch_size=3)),
    Call(
        "arrow.ArrowFeatherDataset.from_schema",
        lambda f: f(["a.feather"], pa.schema({"n": "int64"})),
    ),
    Call("arrow.ArrowStreamDataset.from_pandas", lambda f: f(_FRAME, batch_size=2)),
    Call("arrow.ArrowStreamDataset.from_record_batches", lambda f: f(iter([_BATCH]), _TYPES)),
    Call("arrow.ArrowStreamDataset.from_schema", lambda f: f(_served(), _BATCH.schema)),
    Call("arrow.list_feather_columns", lambda f: f("first.feather")),
    Call(
        "IOTensor.from_avro",
        lambda f: f("blocks.avro", _schema())("n").to_tensor(),
        "blocks",
        differs="Avro files of several blocks",
    ),
]
