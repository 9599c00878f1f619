"""Writes each format with its own library, and turns elements into plain Python."""

import csv
import io
import json
import struct
import tarfile
import zipfile

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio

pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")
orc = pytest.importorskip("pyarrow.orc")
fastavro = pytest.importorskip("fastavro")
h5py = pytest.importorskip("h5py")
lmdb = pytest.importorskip("lmdb")


def plain(value):
    """NaN becomes None, so that it compares equal; strings become str."""
    if isinstance(value, tf.RaggedTensor):
        value = value.to_list()
    elif tf.is_tensor(value):
        value = value.numpy()
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return (tuple if isinstance(value, tuple) else list)(plain(item) for item in value)
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    return None if value != value else value


def rows(dataset):
    return [plain(row) for row in dataset]


def columns(dataset):
    """All the rows as one batch."""
    batches = rows(dataset.batch(1 << 22))
    assert len(batches) == 1
    return batches[0]


def read(url, *args, **kwargs):
    return columns(tfio.read(url, *args, **kwargs))


def table(start=0, count=30):
    ids = list(range(start, start + count))
    return {"id": ids, "s": [f"é{i}" for i in ids], "x": [i + 0.5 for i in ids]}


def records(data):
    return [dict(zip(data, values, strict=True)) for values in zip(*data.values(), strict=True)]


def write_parquet(path, data, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(data), path, **{"row_group_size": 7, **options})
    return path


def write_orc(path, data):
    orc.write_table(pa.table(data), path)
    return path


def write_arrow(path, data, new=pa.ipc.new_file, size=7, **options):
    data = pa.table(data)
    with new(str(path), data.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(data, size)
    return path


def write_arrow_stream(path, data):
    return write_arrow(path, data, pa.ipc.new_stream)


def avro_schema(fields):
    fields = [{"name": name, "type": kind} for name, kind in fields.items()]
    return {"type": "record", "name": "row", "fields": fields}


def write_avro(path, data, fields=None, **options):
    kinds = {int: "long", str: "string", float: "double"}
    fields = fields or {name: kinds[type(values[0])] for name, values in data.items()}
    with open(path, "wb") as file:
        fastavro.writer(file, avro_schema(fields), records(data), sync_interval=100, **options)
    return path


def write_csv(path, data):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([list(data), *zip(*data.values(), strict=True)])
    return path


def write_json(path, data):
    path.write_text("".join(json.dumps(row) + "\n" for row in records(data)))
    return path


def write_hdf5(path, data):
    with h5py.File(path, "w") as file:
        for name, values in data.items():
            file[name] = values
    return path


def write_npz(path, data):
    with open(path, "wb") as file:
        np.savez(file, **data)
    return path


def write_tfrecord(path, data, options=None):
    def feature(value):
        values = value if isinstance(value, list) else [value]
        if isinstance(values[0], str):
            return tf.train.Feature(bytes_list={"value": [each.encode() for each in values]})
        kind = "float_list" if isinstance(values[0], float) else "int64_list"
        return tf.train.Feature(**{kind: {"value": values}})

    with tf.io.TFRecordWriter(str(path), options) as writer:
        for row in records(data):
            features = {name: feature(value) for name, value in row.items() if value is not None}
            writer.write(tf.train.Example(features={"feature": features}).SerializeToString())
    return path


def write_tar(path, members):
    with tarfile.open(path, "w") as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return path


def write_zip(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def write_lmdb(path, items, **options):
    with lmdb.open(str(path), map_size=1 << 26, **options) as env, env.begin(write=True) as txn:
        for key, value in items.items():
            txn.put(key, value)
    return path


def write_pcap(path, packets, order="<", magic=0xA1B2C3D4):
    """`packets` are (seconds, fraction, bytes)."""
    parts = [struct.pack(f"{order}IHHiIII", magic, 2, 4, 0, 0, 65535, 1)]
    parts += [
        struct.pack(f"{order}4I", s, f, len(data), len(data)) + data for s, f, data in packets
    ]
    path.write_bytes(b"".join(parts))
    return path


def _samples(data):
    return {f"{i}.txt": text.encode() for i, text in zip(data["id"], data["s"], strict=True)}


def _write_lmdb(path, data):
    write_lmdb(path, {f"{i:04}".encode(): b"v" * i for i in data["id"]}, subdir=False, lock=False)
    return path


def _write_libsvm(path, data):
    path.write_text("".join(f"{i} 1:{x} 7:2\n" for i, x in zip(data["id"], data["x"], strict=True)))
    return path


#: By suffix, the formats that can hold `table()` as it is.
TABLES = {
    "parquet": write_parquet,
    "orc": write_orc,
    "arrow": write_arrow,
    "arrows": write_arrow_stream,
    "avro": write_avro,
    "csv": write_csv,
    "jsonl": write_json,
    "h5": write_hdf5,
    "npz": write_npz,
    "tfrecord": write_tfrecord,
}
#: Every format, each writing some part of `table()`.
EVERY = {
    **TABLES,
    "tar": lambda path, data: write_tar(path, _samples(data)),
    "zip": lambda path, data: write_zip(path, _samples(data)),
    "mdb": _write_lmdb,
    "pcap": lambda path, data: write_pcap(path, [(i, 0, b"p" * i) for i in data["id"]]),
    "libsvm": _write_libsvm,
}
