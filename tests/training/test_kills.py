# ruff: noqa: F811 (fixtures are imported)
"""tfio.fit through SIGKILL."""

import json
import os
import pathlib
import random
import signal
import threading
import time
import traceback
import uuid

import keras
import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tensorflow_io.python.ops.runs import checkpoints
from tests.streams.conftest import cluster  # noqa: F401
from tests.support import idx, processes, training
from tests.support.services import kinesis, numbered  # noqa: F401
from tests.support.training import Counter

# Where each life ends: a function, and at which of its calls.
DEATHS = [
    ("timer", 4),
    ("zipfile._ZipWriteFile.write", 12),
    ("checkpoints.make_durable", 3),
    ("timer", 9),
    ("checkpoints.storage.remove", 2),
]


def survive(job, folder, *arguments):
    code = "import sys; from tests.training.test_kills import supervise; supervise(*sys.argv[1:])"
    processes.run_python(code, job.__name__, folder, *arguments, timeout=560)
    return json.loads((folder / "weights").read_text())


def supervise(job, folder, *arguments):
    # Forked before TensorFlow starts any thread: an import takes seconds.
    for life, death in enumerate([*DEATHS, None]):
        if not (child := os.fork()):
            try:
                live(globals()[job](life, *arguments), pathlib.Path(folder), death)
            except BaseException:
                traceback.print_exc()
                os._exit(1)
            os._exit(0)
        assert os.waitpid(child, 0)[1] == (signal.SIGKILL if death else 0), death


def live(job, folder, death):
    import zipfile

    (model, dataset, options), (where, calls) = job, death or (None, 0)
    count = iter(range(1, 1 << 30))

    def die():
        os.kill(os.getpid(), signal.SIGKILL)

    def after_step(batch, logs):
        if where == "timer" and next(count) == calls:
            threading.Timer(random.Random(calls).uniform(0, 0.01), die).start()
        time.sleep(0.002)

    if where not in ("timer", None):
        owner, _, name = where.rpartition(".")
        owner = eval(owner, {"zipfile": zipfile, "checkpoints": checkpoints})
        real = getattr(owner, name)
        setattr(owner, name, lambda *args: die() if next(count) == calls else real(*args))
    callbacks = [keras.callbacks.LambdaCallback(on_train_batch_end=after_step)]
    run = {"checkpoint_dir": folder / "run", "save_every_steps": 3, "callbacks": callbacks}
    tfio.fit(model, dataset, verbose=0, **run, **options)
    (folder / "weights").write_text(json.dumps([each.tolist() for each in model.get_weights()]))


def digits(life, folder):
    model = training.model(seed=life)
    dataset = tfio.IODataset.from_mnist(f"{folder}/x", f"{folder}/y").shuffle(40)
    return model, dataset.map(lambda x, y: (x / 2, y)).batch(8).prefetch(4), {"epochs": 5}


def test_the_weights_are_those_of_an_unbroken_run(tmp_path):
    x, y = training.arrays(100)
    idx.write(tmp_path / "x", x), idx.write(tmp_path / "y", y.astype(np.uint8))
    weights = survive(digits, tmp_path, tmp_path)
    model, dataset, options = digits(0, tmp_path)
    training.unbroken(model, dataset, **options)
    assert weights == [each.tolist() for each in model.get_weights()]
    assert len(os.listdir(tmp_path / "run")) == 3


def as_numbers(dataset):
    def number(*record):
        return tf.strings.to_number(tf.nest.flatten(record)[0], tf.int64)

    return dataset.batch(50).map(number).prefetch(8)


def from_kafka(life, topic, servers, group):
    settings = [f"group.id={group}"]
    dataset = tfio.IODataset.from_kafka(topic, None, servers=servers, configuration=settings)
    return Counter(4000), as_numbers(dataset), {}


def from_kinesis(life, name):
    dataset = tfio.IODataset.from_kinesis(name, follow=False).map(lambda record: record.data)
    return Counter(4000), as_numbers(dataset), {}


def test_each_kafka_record_counts_once(cluster, tmp_path):
    topic, group = cluster.new_topic(), uuid.uuid4().hex
    cluster.fill(topic, numbered(4000), 4)
    assert survive(from_kafka, tmp_path, topic, cluster.servers, group)[0] == [1] * 4000
    assert cluster.committed(topic, group, 4) == [1000] * 4


def test_each_kinesis_record_counts_once(kinesis, tmp_path):
    stream = kinesis(2)
    for key in range(8):
        stream.put(numbered(500, key * 500), key=str(key))
    assert survive(from_kinesis, tmp_path, stream.name)[0] == [1] * 4000


def test_a_group_commits_only_what_is_saved(cluster, tmp_path):
    topic, group = cluster.new_topic(), uuid.uuid4().hex
    cluster.fill(topic, numbered(1000))
    settings = ["session.timeout.ms=1500", "heartbeat.interval.ms=200"]
    settings += ["auto.offset.reset=earliest"]

    def fit(**options):
        stream = tfio.experimental.streaming.KafkaGroupIODataset(
            [topic], group, cluster.servers, 0, 2000, settings
        )
        model, run = Counter(1000), {"checkpoint_dir": tmp_path, "save_every_steps": 4}
        noisy = as_numbers(stream).map(lambda n: n + tf.random.uniform([], 0, 1, tf.int64))
        tfio.fit(model, noisy, epochs=9, steps_per_epoch=9, verbose=0, **run, **options)
        return model

    with pytest.raises(training.Killed):
        fit(callbacks=[training.Kill(7)])
    assert cluster.committed(topic, group) == [200]
    assert fit().seen.numpy().tolist() == [1] * 1000
    assert cluster.committed(topic, group) == [1000]


def test_a_stream_that_ends_between_epochs_reports_no_empty_one(cluster, tmp_path):
    cluster.fill(topic := cluster.new_topic(), numbered(200))
    stream = as_numbers(tfio.IODataset.from_kafka(topic, 0, servers=cluster.servers))
    run = {"checkpoint_dir": tmp_path, "save_every_steps": 4, "epochs": 9, "steps_per_epoch": 2}
    history = tfio.fit(Counter(200), stream, verbose=0, **run)
    assert (history.epoch, history.history) == ([0, 1], {"rows": [100, 200]})


def test_streams_that_cannot_be_resumed_are_refused(cluster, tmp_path):
    topic = cluster.new_topic()
    cluster.fill(topic, numbered(10))
    stream = tfio.IODataset.from_kafka(topic, 0, servers=cluster.servers)
    pulsar = tfio.experimental.streaming.PulsarIODataset("pulsar://127.0.0.1:1", "t", "s", 100)
    for dataset, epochs, message in [
        (stream.repeat(), 1, "hides which records were trained on"),
        (stream.batch(2).unbatch(), 1, "trained on twice"),
        (stream.take(5), 1, "max_records"),
        (stream, 2, "give steps_per_epoch"),
        (pulsar, 1, "cannot go back to a saved position"),
    ]:
        with pytest.raises(ValueError, match=message):
            tfio.fit(
                Counter(9), dataset, checkpoint_dir=tmp_path, save_every_steps=1, epochs=epochs
            )
