"""The kinds of input that fuzzing showed to give an error with no meaning."""

import io
import json

import fastavro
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
