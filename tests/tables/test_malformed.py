"""The kinds of input that fuzzing showed to give an error with no meaning."""

import io
import json
import re
import struct
import zlib

import fastavro
import h5py
import numpy as np
import pyarrow as pa
import pytest
import tensorflow as tf

import tensorflow_io as tfio


def refusal(tmp_path, name, data, **options):
    (path := tmp_path / name).write_bytes(data)
    with pytest.raises((tf.errors.InvalidArgumentError, tf.errors.DataLossError)) as caught:
        list(tfio.read(str(path), **options))
    assert str(path) in caught.value.message
    return caught.value.message


def avro_with(metadata):
    fastavro.schemaless_writer(file := io.BytesIO(), {"type": "map", "values": "string"}, metadata)
    return b"Obj\1" + file.getvalue() + bytes(16)


@pytest.mark.parametrize(
    ("schema", "key"),
    [
        ({}, "type"),
        (7, "type"),
        ({"type": "array"}, "items"),
        ("record", "name"),
        (["null", {"type": "map", "values": None}], "values"),
        ({"type": "enum", "symbols": []}, "name"),
        ({"type": "fixed", "name": "F", "size": 1, "namespace": 1}, "namespace"),
        ({"type": "record", "name": "R"}, "fields"),
        ({"type": "record", "name": "R", "fields": [{"name": "a"}]}, "type"),
        ({"type": "record", "name": "R", "fields": ["a"]}, "name"),
        ({"type": "bytes", "logicalType": "decimal"}, "precision"),
    ],
)
def test_an_avro_schema_that_lacks_a_part(tmp_path, schema, key):
    message = refusal(tmp_path, "a.avro", avro_with({"avro.schema": json.dumps(schema)}))
    assert f"its schema is not valid Avro: {key!r} is missing" in message
    good = avro_with({"avro.schema": '"long"'})
    assert "schema= is not valid" in refusal(tmp_path, "b.avro", good, schema=json.dumps(schema))


@pytest.mark.parametrize("metadata", [{}, {"avro.schema": "{"}, {"avro.schema": "[" * 100_000}])
def test_an_avro_header_with_no_schema(tmp_path, metadata):
    assert "holds no schema" in refusal(tmp_path, "a.avro", avro_with(metadata))


def test_an_arrow_footer_with_any_offset_out_of_range(tmp_path):
    table = pa.table({"a": [1, 2]})
    with pa.ipc.new_file(file := io.BytesIO(), table.schema) as writer:
        writer.write_table(table, 1)
    data, refused = file.getvalue(), 0
    footer = len(data) - 10 - int.from_bytes(data[-10:-6], "little")
    for at in range(footer, len(data) - 10, 4):
        (path := tmp_path / f"{at}.arrow").write_bytes(data[:at] + b"\0\0\0\x14" + data[at + 4 :])
        try:
            rows = [tf.nest.flatten(row)[0].numpy() for row in tfio.read(str(path))]
        except (tf.errors.OpError, NotImplementedError) as error:
            assert str(path) in str(error) and "unpack" not in str(error)
            refused += 1
        else:
            assert rows == [1, 2], at
    assert refused > 5


@pytest.mark.parametrize("line", ["1 qid:{} 1:1", "1 qid:1 {}:1", "{} 1:1", "1 1:-{}9", "1 1:1e30"])
def test_a_libsvm_integer_beyond_int64(tmp_path, line):
    (path := tmp_path / "a.svm").write_text(f"1 qid:1 1:1\n{line.format(1 << 63)}\n")
    with pytest.raises((ValueError, tf.errors.InvalidArgumentError), match=r"line 2 .*fit int64"):
        list(tfio.experimental.IODataset.from_libsvm(path, 4, dtype=tf.int64))


TEXT, SHORTS = h5py.string_dtype(), h5py.vlen_dtype("i2")
RECORD = np.dtype([("n", "u1"), ("a", TEXT), ("m", "f4"), ("b", TEXT, (2,))], align=True)


@pytest.mark.parametrize("layout", ["contiguous", "user block", "chunks", "gzip"])
@pytest.mark.parametrize("row", [1, 19])
@pytest.mark.parametrize(
    ("dtype", "shape", "value"),
    [
        (TEXT, (20,), "x" * 77),
        (TEXT, (20, 3), ["a", "b", "x" * 77]),
        (SHORTS, (20,), np.full(77, -1, "i2")),
        (RECORD, (20,), np.array((255, "a", -1, ["b", "x" * 77]), RECORD)),
    ],
    ids=["text", "grid of text", "ragged", "record"],
)
def test_an_hdf5_value_that_claims_gigabytes(tmp_path, layout, row, dtype, shape, value):
    options = {"chunks": (6, 2)[: len(shape)]} if layout in ("chunks", "gzip") else {}
    options["compression"] = "gzip" if layout == "gzip" else None
    path = tmp_path / "good.h5"
    with h5py.File(path, "w", userblock_size=512 * (layout == "user block")) as root:
        root.create_dataset("x", shape, dtype, **options)[row] = value
    found = [np.ravel(each).tolist() for each in tf.nest.flatten(list(tfio.read(path))[row])]
    assert any(each == [-1] * 77 or each[-1] == b"x" * 77 for each in found)

    heap = path.read_bytes().index(b"GCOL") - 512 * (layout == "user block")
    good, bad = (struct.pack("<IQ", length, heap) for length in (77, 0x7FFFFFFF))
    if layout == "gzip":
        with h5py.File(path, "r+") as root:
            corner = (row - row % 6, 2)[: len(shape)]
            skipped, chunk = root["x"].id.read_direct_chunk(corner)
            chunk = zlib.compress(zlib.decompress(chunk).replace(good, bad))
            root["x"].id.write_direct_chunk(corner, chunk, skipped)
    (path := tmp_path / "bad.h5").write_bytes(
        (tmp_path / "good.h5").read_bytes().replace(good, bad)
    )
    with pytest.raises((ValueError, tf.errors.InvalidArgumentError), match=r"bad\.h5.*/x claims"):
        list(tfio.read(path))


@pytest.mark.parametrize("chunks", [None, (2,)])
def test_hdf5_values_with_neither_data_nor_a_fill_value(tmp_path, chunks):
    with h5py.File(file := io.BytesIO(), "w") as root:
        root.create_dataset("x", (3,), RECORD, chunks=chunks)
    (path := tmp_path / "good.h5").write_bytes(file.getvalue())
    assert [row["x"]["a"] for row in tfio.read(path)] == [b""] * 3
    # The fill value's message ends with when to fill, of which 1 is never.
    data, count = re.subn(rb"(\x05\0\x08\0\x01\0\0\0\x02.)\0", b"\\1\1", file.getvalue())
    assert count == 1
    (path := tmp_path / "bad.h5").write_bytes(data)
    with pytest.raises(ValueError, match=r"bad\.h5.*never written"):
        tfio.read(path)


@pytest.mark.parametrize("dtype", [TEXT, RECORD], ids=["text", "record"])
@pytest.mark.parametrize("bits", [2, 7, 0x24])
def test_an_hdf5_type_that_is_neither_string_nor_sequence(tmp_path, dtype, bits):
    with h5py.File(file := io.BytesIO(), "w") as root:
        root.create_dataset("x", (3,), dtype)
    data = file.getvalue().replace(b"\x19\1\1\0\x10", b"\x19%c\1\0\x10" % bits)
    (path := tmp_path / "a.h5").write_bytes(data)
    with pytest.raises(ValueError, match=r"a\.h5.*damaged"):
        tfio.read(path)


@pytest.mark.parametrize("text", [".1j < a <= 2", "a == ...", "a in {[1]}"])
def test_a_filter_with_a_value_that_no_column_holds(tmp_path, text):
    (path := tmp_path / "a.csv").write_text("a\n1\n")
    with pytest.raises(ValueError, match=rf"filter '{re.escape(text)}' is not understood"):
        tfio.read(path, filter=text)
