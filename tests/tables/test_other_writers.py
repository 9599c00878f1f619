"""Parquet and Arrow files that are unusual, yet that pyarrow opens."""

import base64
import decimal
import struct

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tests.tables.helpers import pa, pq, read, write_arrow, write_parquet

encryption = pytest.importorskip("pyarrow.parquet.encryption")


def write_encrypted(path, plaintext_footer):
    class Keys(encryption.KmsClient):
        def wrap_key(self, key, name):
            return base64.b64encode(key)

    config = encryption.EncryptionConfiguration(
        "f", column_keys={"k": ["pay", "s.x"]}, plaintext_footer=plaintext_footer
    )
    factory = encryption.CryptoFactory(lambda _: Keys())
    properties = factory.file_encryption_properties(encryption.KmsConnectionConfig(), config)
    data = {"id": [1, 2], "pay": [3.0, 4.0], "s": [{"x": 1, "y": 5}, {"x": 2, "y": 6}]}
    return write_parquet(path, data, encryption_properties=properties, row_group_size=1)


def test_encrypted_columns(tmp_path):
    path = write_encrypted(tmp_path / "a.parquet", True)
    assert read(path, columns=["id", "s.y"], filter="id > 1") == {"id": [2], "s.y": [6]}
    for options in (
        {},
        {"columns": ["s"]},
        {"columns": {"pay": tf.float64}},
        {"columns": ["id"], "filter": "pay > 1"},
        {"columns": ["id"], "filter": "pay > 1", "dtypes": {"pay": tf.float32}},
    ):
        with pytest.raises(ValueError, match=r"a\.parquet.*is encrypted.*columns="):
            tfio.read(path, **options)


def test_encrypted_footer(tmp_path):
    with pytest.raises(ValueError, match=r"a\.parquet.*footer is encrypted.*pyarrow"):
        tfio.read(write_encrypted(tmp_path / "a.parquet", False))


def test_a_footer_that_counts_no_rows(tmp_path):
    path = write_parquet(tmp_path / "a.parquet", {"id": list(range(20))})
    whole = path.read_bytes()
    # In Thrift, the count is an int64 field that the list of row groups follows.
    path.write_bytes(whole.replace(b"\x16\x28\x19", b"\x16\x00\x19"))
    assert pq.read_metadata(path).num_rows == 0
    assert (len(tfio.read(path)), read(path)) == (20, {"id": list(range(20))})
    path.write_bytes(whole.replace(b"\x16\x28\x19", b"\x16\x2a\x19"))
    with pytest.raises(tf.errors.OpError, match="do not add up"):
        tfio.read(path)


@pytest.mark.parametrize("name", ["a.arrows", "a.stream"])
def test_a_stream_with_the_framing_of_arrow_0_14(tmp_path, name):
    options = {"use_legacy_format": True, "metadata_version": pa.ipc.MetadataVersion.V4}
    path = write_arrow(tmp_path / name, {"id": [1, 2]}, pa.ipc.new_stream, **options)
    assert read(path) == {"id": [1, 2]}


@pytest.mark.parametrize("new", [pa.ipc.new_file, pa.ipc.new_stream])
def test_values_that_only_fail_a_strict_validation(tmp_path, new):
    latin = pa.array([b"caf\xe9"]).view(pa.string())
    data = {
        "wide": pa.array([decimal.Decimal("128.10")]).view(pa.decimal128(3, 2)),
        "noon": pa.array([43_200_000]).view(pa.date64()),
        "late": pa.array([86_400], pa.int32()).view(pa.time32("s")),
        "list": pa.ListArray.from_arrays([0, 1], latin),
        "word": pa.DictionaryArray.from_arrays([0], latin),
        "map": pa.MapArray.from_arrays([0, 1], latin, pa.array([1])),
        "struct": pa.StructArray.from_arrays([latin], ["s"]),
    }
    text = "caf\udce9"
    assert read(write_arrow(tmp_path / "a.arrow", data, new)) == {
        "wide": [128.1],
        "noon": [43_200_000],
        "late": [86_400],
        "list": [[text]],
        "word": [text],
        "map": {"key": [[text]], "value": [[1]]},
        "struct": {"s": [text]},
    }


@pytest.mark.parametrize(
    "array",
    [
        pa.array(["x" * 77, "y" * 22]),
        pa.array([{"s": "x" * 77}, {"s": "y" * 22}]),
        pa.array([[1] * 77, [2] * 22]),
        pa.DictionaryArray.from_arrays(np.array([0, 77, 99], "i4"), [str(i) for i in range(100)]),
    ],
    ids=lambda array: str(array.type),
)
def test_bad_offsets_are_still_refused(tmp_path, array):
    path = write_arrow(tmp_path / "a.arrow", {"a": array})
    good, bad = struct.pack("<3i", 0, 77, 99), struct.pack("<3i", 0, 1 << 30, 99)
    path.write_bytes(path.read_bytes().replace(good, bad))
    with pytest.raises(tf.errors.OpError, match=r"a\.arrow.*bounds"):
        read(path)
