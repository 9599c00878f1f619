"""The calls of Avro, JSON, text and genomes."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import tensorflow as tf

from tools.differential import Call, resolve

AVRO, MESSAGES, TEXT = (f"experimental.{x}." for x in ("columnar", "serialization", "text"))
Fixed, Spec = tf.io.FixedLenFeature, tf.TensorSpec
_LISTS = "`parse_avro` of arrays"
_PARTIES = ["party.avro", "party-2.avro"]
_ROWS = tf.data.Dataset.from_tensor_slices({"n": [[1, 2], [3, 4]], "s": ["a", "b"]})
_JSON = '{"a": [1, 2], "b": {"c": 1.5, "d": "é"}, "e": [[true], [false]]}'
_SPECS = {
    "a": Spec([None], tf.int32),
    "b": {"c": Spec([], tf.float64), "d": Spec([], tf.string)},
    "e": Spec([2, 1], tf.bool),
}


def _text(name: str) -> str:
    return Path(name).read_text()


def _parse(path: str, feature: Any, **options: Any) -> Call:
    def run(f: Any) -> Any:
        records = next(iter(resolve(AVRO + "AvroRecordDataset")("party.avro").batch(3)))
        is_lists = isinstance(feature, tf.DType)
        wanted = resolve(AVRO + "VarLenFeatureWithRank")(feature) if is_lists else feature
        return f(records, _text("party.avsc"), {path: wanted})

    return Call(AVRO + "parse_avro", run, f"{path} {type(feature).__name__}", **options)


def _is_op_error(f: Any) -> bool:
    try:
        f([tf.io.read_file("message")], _text("message.avsc"), {"unknown": Fixed([], tf.int64)})
    except tf.errors.InvalidArgumentError:
        return True
    return False


def _written(write: Any) -> Any:
    """What `write` gives, and what it makes of a file that is there already."""
    Path("out").write_text("before\n")
    return [write("out"), _text("out")]


def _sequence(name: str) -> None:
    sequence = resolve(TEXT + "TextOutputSequence")(name)
    for index in (1, 0, 2):
        sequence.setitem(index, f"line {index}")


def _layer(name: str) -> Any:
    layer = resolve("experimental.IOLayer.text")(name)
    result = layer(tf.constant([[1, 2.5], [3, 4]]))
    layer.sync()
    return result


def _saved(f: Any) -> Any:
    f(_ROWS, "saved", "saved.yaml")
    return [_text("saved.yaml"), list(map(_example, tf.data.TFRecordDataset("saved")))]


def _example(record: tf.Tensor) -> Any:
    return tf.io.parse_single_example(
        record, {"n": Fixed([2], tf.int64), "s": Fixed([], tf.string)}
    )


def _loaded(f: Any) -> Any:
    example = tf.train.Example()
    example.features.feature["n"].int64_list.value.extend([1, 2])
    with tf.io.TFRecordWriter("made") as writer:
        writer.write(example.SerializeToString())
    Path("made.yaml").write_text("n:\n  dtype: 3\n  shape: [2]\n")
    return f("made", "made.yaml")


CALLS = [
    Call(AVRO + "AvroRecordDataset", lambda f: [f(_PARTIES), f(_PARTIES, None, 2, block_length=2)]),
    Call(AVRO + "VarLenFeatureWithRank", lambda f: f(tf.int32).rank),
    *(
        Call(
            f"{AVRO}VarLenFeatureWithRank.{x}",
            lambda f: f.fget(resolve(AVRO + "VarLenFeatureWithRank")(tf.int32, 2)),
        )
        for x in ("dtype", "rank")
    ),
    Call(
        AVRO + "make_avro_record_dataset",
        lambda f: f(
            "party*.avro", {"id": Fixed([], tf.int64)}, 4, _text("party.avsc"), None, 1, False
        ),
    ),
    Call(AVRO + "parse_avro", _is_op_error, "error"),
    _parse("id", Fixed([], tf.int64)),
    _parse("age", Fixed([], tf.int32, -1)),
    _parse("rooms['k']", Fixed([], tf.int32)),
    _parse("guests[0].name", Fixed([], tf.string)),
    _parse("guests[*].seat", Fixed([3], tf.int64, [7, 8, 9]), differs=_LISTS),
    _parse("guests[*].weight", tf.float32, differs=_LISTS),
    _parse("guests[name='a'].seat", tf.int64, differs=_LISTS),
    _parse("guests", tf.io.SparseFeature("seat", "weight", tf.float32, 5), differs=_LISTS),
    Call(MESSAGES + "decode_json", lambda f: f(_JSON, _SPECS)),
    Call(MESSAGES + "decode_avro", lambda f: f(tf.io.read_file("message"), _text("message.avsc"))),
    Call(
        MESSAGES + "decode_avro",
        lambda f: f([tf.io.read_file("message")] * 2, _text("message.avsc")),
        "vector",
    ),
    Call(
        MESSAGES + "encode_avro",
        lambda f: f({"n": tf.constant(5, tf.int64), "s": "é", "x": 1.5}, _text("message.avsc")),
        differs="`encode_avro`",
    ),
    Call(
        MESSAGES + "decode_avro",
        lambda f: f(tf.io.read_file("message"), _text("nested.avsc")),
        "nested",
        differs="A nested record",
    ),
    Call(MESSAGES + "save_dataset", _saved),
    Call(MESSAGES + "load_dataset", _loaded),
    Call(TEXT + "read_text", lambda f: [f("a.txt"), f("a.txt", offset=2, length=8)]),
    Call(TEXT + "re2_full_match", lambda f: f([["ab", "x"], ["a", "abc"]], "(a)(b)?")),
    Call(TEXT + "decode_libsvm", lambda f: f(["1 3:2 1:4.5", "0 0:1"], 5)),
    Call(TEXT + "TextOutputSequence", lambda f: _written(lambda name: type(f(name)).__name__)),
    Call(TEXT + "TextOutputSequence.setitem", lambda _: _written(_sequence)),
    Call(
        "experimental.IODataset.to_file",
        lambda f: _written(lambda x: f(_ROWS.map(lambda row: row["s"]).batch(1), x)),
    ),
    Call("experimental.IOLayer", lambda f: f()(tf.eye(2))),
    Call("experimental.IOLayer.call", lambda f: f(resolve("experimental.IOLayer")(), tf.eye(2))),
    Call("experimental.IOLayer.text", lambda _: _written(_layer)[1], "file"),
    Call("experimental.IOLayer.text", lambda _: _written(_layer)[0], differs="`IOLayer.text`"),
    Call("genome.read_fastq", lambda f: f("a.fq"), differs="`read_fastq`"),
    Call("genome.sequences_to_onehot", lambda f: f(tf.constant(["ACGT", "Na"]))),
    Call("genome.phred_sequences_to_probability", lambda f: f(tf.constant(["!+", "I"])), "", 1e-7),
]
