"""TensorFlow's file API over the stores that have real folders."""

import pytest

from tests.storage.backends import BACKENDS


@pytest.mark.parametrize("kind", ["hdfs", "mlflow", "volume"])
def test_files_records_and_checkpoints(kind, monkeypatch, tmp_path):
    tf = pytest.importorskip("tensorflow")
    bucket = BACKENDS[kind](monkeypatch, tmp_path)
    top = bucket.url.replace("dbfs:/d", "dbfs://d")

    tf.io.write_file(f"{top}/d/a", b"text")
    tf.io.gfile.rename(f"{top}/d/a", f"{top}/d/b")
    assert tf.io.gfile.glob(f"{top}/d/*") == [f"{top}/d/b"]
    assert tf.io.read_file(f"{top}/d/b").numpy() == bucket.get("d/b") == b"text"

    records = [bytes([number]) * 9000 for number in range(200)]
    with tf.io.TFRecordWriter(f"{top}/r.tfrecord") as writer:
        for record in records:
            writer.write(record)
    assert list(tf.data.TFRecordDataset(f"{top}/r.tfrecord").as_numpy_iterator()) == records

    tf.train.Checkpoint(v=tf.Variable([1.0, 2.0])).save(f"{top}/c/ckpt")
    restored = tf.Variable([0.0, 0.0])
    tf.train.Checkpoint(v=restored).restore(tf.train.latest_checkpoint(f"{top}/c"))
    assert restored.numpy().tolist() == [1, 2]
    tf.io.gfile.rmtree(f"{top}/c")
    assert set(bucket.keys()) - {"d/.tfio-folder"} == {"d/b", "r.tfrecord"}
