import io
import json

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tests.decoding.conftest import number_of, numbered
from tests.streams.test_kafka import from_kafka
from tests.support.elements import assert_same, rows_of
from tests.support.http_server import HttpServer

COLUMNS = {
    "n": tf.int64,
    "at": {"xy": tf.TensorSpec([2], tf.float32)},
    "tags": tf.TensorSpec([None], tf.string),
}
SCHEMA = {
    "type": "record",
    "name": "row",
    "fields": [
        {"name": "n", "type": "long"},
        {"name": "x", "type": ["null", "double"], "default": None},
        {"name": "when", "type": {"type": "long", "logicalType": "timestamp-millis"}, "default": 0},
    ],
}


def read(cluster, values, **options):
    topic = cluster.new_topic()
    cluster.fill(topic, values)
    return from_kafka(topic, servers=cluster.servers, **options)


def record(n, **changes):
    return json.dumps(
        {"n": n, "at": {"xy": [n, 0.5]}, "tags": ["é"] * n, **changes}, indent=1
    ).encode()


def test_json_to_typed_columns(cluster):
    dataset = read(
        cluster, [record(0), record(1, extra=True), record(2)], format="json", columns=COLUMNS
    )
    want = {
        "n": [0, 1, 2],
        "at": {"xy": [[0, 0.5], [1, 0.5], [2, 0.5]]},
        "tags": [[], ["é"], ["é"] * 2],
    }
    assert_same(rows_of(dataset.batch(5)), [(want, ["0", "1", "2"])])
    assert dataset.element_spec.message["at"]["xy"] == COLUMNS["at"]["xy"]
    assert [row.message["tags"].shape[0] for row in dataset] == [0, 1, 2]


BAD = {
    "cut short": record(1)[:-3],
    "not utf-8": b'{"n": "\xff"}',
    "a list": b"[1]",
    "two objects": b'{"n": 1} {"n": 2}',
    "text for a number": b'{"n": "one"}',
    "a fraction for an integer": b'{"n": 1.5}',
    "too large": b'{"n": 99999999999999999999}',
    "a wrong length": record(1, at={"xy": [1]}),
    "nested without end": b"[" * 100_000,
}


@pytest.mark.parametrize("case", BAD)
def test_a_bad_message_is_an_error_with_its_position_every_time(cluster, case):
    iterator = iter(read(cluster, [record(0), BAD[case]], format="json", columns=COLUMNS).batch(1))
    next(iterator)
    for _ in range(2):
        with pytest.raises(
            tf.errors.InvalidArgumentError, match=r"message at t\w+:0 1 is not the json"
        ):
            next(iterator)


@pytest.mark.parametrize("drop_remainder", [False, True])
def test_bad_messages_can_be_skipped_and_counted(cluster, drop_remainder):
    values = [record(0), *BAD.values(), record(1), record(2), b"x", record(3)]
    dataset = read(cluster, values, format="json", columns=COLUMNS, on_bad_message="skip")
    batches = list(dataset.batch(2, drop_remainder))
    assert np.concatenate([batch.message["n"] for batch in batches]).tolist() == [0, 1, 2, 3]
    assert batches[-1].key[-1] == b"13" and all(len(batch.key) for batch in batches)
    assert dataset.skipped_messages == len(BAD) + 1


def test_nulls_and_tombstones_follow_the_rules_of_tables(cluster):
    options = {"format": "json", "columns": {"n": tf.int32, "x": tf.float32}, "fill": {"n": -1}}
    (batch,) = read(cluster, [b'{"n": 1}', None, b'{"n": null, "x": 2}'], **options).batch(9)
    assert_same(batch.message, {"n": [1, -1, -1], "x": [np.nan, np.nan, 2]})


def avro(value, schema=SCHEMA):
    out = io.BytesIO()
    pytest.importorskip("fastavro").schemaless_writer(out, schema, value)
    return out.getvalue()


def test_bare_avro(cluster):
    values = [avro({"n": 1, "x": 0.5, "when": 2**62}), avro({"n": 2, "x": None, "when": 5})]
    options = {"format": "avro", "schema": json.dumps(SCHEMA), "on_bad_message": "skip"}
    dataset = read(cluster, [*values, values[0][:3], values[0] + b"x"], **options)
    (batch,) = dataset.batch(9)
    assert_same(batch.message, {"n": [1, 2], "x": [0.5, np.nan], "when": [2**62, 5]})
    assert dataset.skipped_messages == 2


def test_avro_framed_by_the_schema_registrys_own_client(cluster):
    registry = pytest.importorskip("confluent_kafka.schema_registry")
    from confluent_kafka import serialization
    from confluent_kafka.schema_registry.avro import AvroSerializer

    client = registry.SchemaRegistryClient.new_client({"url": "mock://decoding"})
    context = serialization.SerializationContext("topic", serialization.MessageField.VALUE)
    older = {
        **SCHEMA,
        "fields": [{"name": "dropped", "type": "string"}, {"name": "n", "type": "int"}],
    }
    values = [
        AvroSerializer(client, json.dumps(SCHEMA))({"n": 1, "x": 2.0, "when": 3}, context),
        AvroSerializer(client, json.dumps(older))({"dropped": "a", "n": 4}, context),
    ]
    (row,) = read(cluster, values[:1], format="avro", schema=SCHEMA, schema_registry=True)
    assert_same(row.message, {"n": 1, "x": 2.0, "when": 3})

    pages = {
        f"schemas/ids/{int.from_bytes(value[1:5], 'big')}": json.dumps(
            {"schema": json.dumps(schema)}
        ).encode()
        for value, schema in zip(values, (SCHEMA, older), strict=True)
    }
    with HttpServer(pages) as server:
        url = server.root.replace("//", "//me:hunter2@")
        dataset = read(cluster, values * 2, format="avro", schema=SCHEMA, schema_registry=url)
        (batch,) = dataset.batch(9)
        assert len(server.requests) == 2
    assert_same(batch.message, {"n": [1, 4] * 2, "x": [2, np.nan] * 2, "when": [3, 0] * 2})
    assert b"hunter2" not in dataset._as_serialized_graph().numpy()


@pytest.mark.parametrize(
    "options", [{"format": "xml"}, {"format": "json"}, {"format": "avro"}, {"columns": COLUMNS}]
)
def test_incomplete_options(options):
    with pytest.raises(ValueError, match="format="):
        from_kafka("t", servers="127.0.0.1:1", **options)


def test_a_column_of_size_zero(cluster):
    columns = {**COLUMNS, "none": tf.TensorSpec([0], tf.float32)}
    dataset = read(cluster, [record(n, none=[]) for n in range(3)], format="json", columns=columns)
    assert dataset.element_spec.message["none"] == columns["none"]
    rows = [(int(row["n"]), len(row["tags"]), row["none"].shape) for row, _ in dataset]
    assert rows == [(n, n, [0]) for n in range(3)]


def test_pictures_in_messages(cluster):
    values = [b"junk" if n == 3 else numbered(n) for n in range(9)]
    codec = tfio.image.Image((24, 32))
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"Kafka .*:0.* at 3: .*Cannot decode"):
        list(read(cluster, values, decode=codec).batch(4))
    options = {"decode": {"message": codec}, "on_bad_sample": "skip", "metadata": True}
    dataset = read(cluster, values, **options).batch(4)
    iterator, resumed = iter(dataset), iter(dataset)
    with pytest.warns(UserWarning, match="at 3"):
        assert number_of(next(iterator)["message"]) == [0, 1, 2, 4]
    resumed.set_state(iterator.get_state())
    assert [number_of(each["message"]) for each in resumed] == [[5, 6, 7, 8]]
    assert dataset.skipped_samples == 1


def test_paths_of_pictures_in_json(cluster, tmp_path):
    (tmp_path / "a.jpg").write_bytes(numbered(7))
    values = [json.dumps({"photo": str(tmp_path / "a.jpg")}).encode()] * 2
    options = {"format": "json", "columns": {"photo": tf.string}}
    codec = tfio.image.Image((24, 32))
    dataset = read(cluster, values, **options, decode={"photo": codec})
    assert [number_of(each.message["photo"]) for each in dataset] == [7, 7]
