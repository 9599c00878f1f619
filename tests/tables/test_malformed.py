"""The kinds of input that fuzzing showed to give an error with no meaning."""

import io
import json

import fastavro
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
