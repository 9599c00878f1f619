"""experimental.text, the writers of text, and FASTQ."""

import gzip
import io
import re

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tensorflow_io.python.sources.files import text as chunking
from tests.records.samples import fastq
from tests.support.elements import plain

text, Invalid = tfio.experimental.text, tf.errors.InvalidArgumentError
READS = [("ACGT", "@+II"), ("", ""), ("NNA", "+!~"), ("G", "@")]
SAVED = {
    "clean": str.encode,
    "windows": lambda x: x.replace("\n", "\r\n").encode("utf-8-sig"),
    "mac": lambda x: x.replace("\n", "\r").encode(),
    "utf-16": lambda x: x.encode("utf-16"),
    "unended": lambda x: x[:-1].encode(),
    "gzip": lambda x: gzip.compress(x[:9].encode()) + gzip.compress(x[9:].encode()),
}


@pytest.mark.parametrize("saved", SAVED)
def test_text_as_people_save_it(tmp_path, saved, monkeypatch):
    (path := tmp_path / "reads").write_bytes(SAVED[saved](fastq(READS)))
    assert [x.decode() for x in text.read_text(path).numpy()] == fastq(READS).splitlines()
    got = tf.function(tfio.genome.read_fastq)(tf.constant(str(path)))
    want = [(bases.encode(), marks.encode()) for bases, marks in READS]
    assert list(zip(got.sequences.numpy(), got.raw_quality.numpy(), strict=True)) == want
    for size in (1, 7, 16):
        monkeypatch.setattr(chunking, "BLOCK_BYTES", size)
        assert list(tfio.IODataset.from_fastq(path).as_numpy_iterator()) == want


def test_wrapped_fastq_with_blank_lines(tmp_path):
    (path := tmp_path / "a.fq").write_text("\n@a\nAC\nGT\n+a\n@I\n+I\n\n@b\nA\n+\nI\n\n\n")
    assert [x.numpy().tolist() for x in tfio.genome.read_fastq(path)] == [
        [b"ACGT", b"A"],
        [b"@I+I", b"I"],
    ]


@pytest.mark.parametrize(
    "tail", [">b\nAC\n", "@b\nAC\n+\nI", "@b\nAC\n", "@b\nAC\n+\nIII\n", "@b\nAC\n@c\nA\n+\nI\n"]
)
def test_bad_fastq_names_the_line(tmp_path, tail):
    (path := tmp_path / "a.fq").write_text(fastq(READS[:1]) + tail)
    with pytest.raises(Invalid, match=r"a\.fq: line 5 "):
        tfio.genome.read_fastq(path)


def test_onehot_and_probabilities():
    got = tf.function(tfio.genome.sequences_to_onehot)(tf.constant(["TGa", "", "CA"]))
    assert got.to_list() == [
        [[0, 0, 0, 1], [0, 0, 1, 0], [1] * 4],
        [],
        [[0, 1, 0, 0], [1, 0, 0, 0]],
    ]
    chances = tfio.genome.phred_sequences_to_probability(["!+", "I"])
    assert chances.shape.as_list() == [2, None, 1]
    np.testing.assert_allclose(chances.flat_values, [[1], [0.1], [1e-4]], 1e-6)


def test_ranges_of_bytes_partition_the_lines(tmp_path):
    (path := tmp_path / "a.txt").write_bytes(data := b"aa\r\nbbbbbbb\n\nc\nlast")
    for source in ({"filename": path}, {"filename": "", "memory": data}):
        for step in (1, 4, 50):
            parts = [text.read_text(**source, offset=at, length=step) for at in range(0, 30, step)]
            assert tf.concat(parts, 0).numpy().tolist() == data.splitlines()
    with pytest.raises(tf.errors.NotFoundError, match="absent"):
        text.read_text(tmp_path / "absent")


@pytest.mark.parametrize(
    "pattern", [r"(a|ab)(c)?", r"(?i)[(]?(?P<x>A+?)(?:b|\()(.*)", "(.?)" * 12, "ab"]
)
def test_re2_groups(pattern):
    words = ["ab", "abc", "(aa(z", "x", "abcdefghijkl", ""]
    got = text.re2_full_match(np.reshape(words, (2, 3)), pattern)
    found, count = [re.fullmatch(pattern, word) for word in words], re.compile(pattern).groups
    assert got.output.numpy().ravel().tolist() == list(map(bool, found))
    assert got.groups.shape == (2, 3, count)
    want = [x.encode() for each in found for x in (each.groups("") if each else [""] * count)]
    assert got.groups.numpy().ravel().tolist() == want


def test_libsvm():
    from sklearn.datasets import load_svmlight_file

    lines = ["+1 qid:3 0:1.5 4:-2e-1 # note", "-1", "0.0\t2:7\r", "3 1:1 "]
    want, labels = load_svmlight_file(io.BytesIO("\n".join(lines).encode()), zero_based=True)
    parsed = tf.data.Dataset.from_tensors([lines[:2], lines[2:]]).map(
        lambda x: text.decode_libsvm(x, 5, tf.float64)
    )
    assert parsed.element_spec[0].shape == (2, 2, 5)
    got = plain(parsed.get_single_element())
    np.testing.assert_array_equal(got[0].reshape(4, 5), want.toarray())
    np.testing.assert_array_equal(got[1].ravel(), labels)
    assert tf.sparse.to_dense(text.decode_libsvm("1 2:3 0:1", 3)[0]).numpy().tolist() == [1, 0, 3]
    for bad in ("", "0.5 1:1", "1 5:1", "1 -1:1", "1 1:x", "1 1", "1 1:1 1:2"):
        with pytest.raises(Invalid, match="LIBSVM line"):
            text.decode_libsvm([bad], 5)


def test_output_sequence(tmp_path):
    sequence = text.TextOutputSequence(path := tmp_path / "out.txt")
    for index, item in ((2, "é"), (0, tf.constant("a")), (4, "later"), (1, b"b")):
        sequence.setitem(index, item)
    assert path.read_bytes() == "a\nb\né\n".encode()
    with pytest.raises(ValueError, match="set already"):
        sequence.setitem(1, "again")


def test_to_file(tmp_path):
    path, to_file = tmp_path / "out", tfio.experimental.IODataset.to_file
    dataset = tf.data.Dataset.range(5).map(tf.as_string).batch(2)
    for write in (to_file, tf.function(to_file)):
        path.write_text("stale")
        assert write(dataset, str(path)).numpy().tolist() == [5]
        assert path.read_text() == "01234"
    with pytest.raises(Invalid):
        to_file(dataset.map(lambda x: tf.ensure_shape(x[::-1], [2])), path)
    assert path.read_text() == "01234"


def test_layer_writes_each_example_and_passes_it_on(tmp_path):
    layer = tfio.experimental.IOLayer.text(path := tmp_path / "out.csv")
    model = tf.keras.Sequential([tf.keras.Input([2]), tfio.experimental.IOLayer(), layer])
    inputs = np.array([[1, 2.5], [3, 4], [5, 6]], np.float32)
    np.testing.assert_array_equal(model.predict(inputs, batch_size=2, verbose=0), inputs)
    layer.sync()
    assert path.read_text() == "1.000000,2.500000\n3.000000,4.000000\n5.000000,6.000000\n"
