# ruff: noqa: F811 (fixtures are imported)
"""Several processes. TensorFlow's servers listen on every interface, hence the namespace."""

import collections
import contextlib
import io
import json
import signal
import socket

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tensorflow as tf
import yaml

import tensorflow_io as tfio
from tensorflow_io.python import cli
from tests.support import processes
from tests.support.stores import s3, s3_proxy  # noqa: F401

service = tf.data.experimental.service


@pytest.fixture
def start():
    """Starts Python processes, and ends those that are left."""
    with contextlib.ExitStack() as stack:

        def start(*arguments, **variables):
            child = stack.enter_context(processes.start_python(*arguments, **variables))
            stack.callback(child.kill)
            return child

        yield start


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def test_the_service_delivers_each_row_once_and_outlives_a_worker(start, tmp_path):
    for file in range(60):
        numbers = np.arange(file * 100, file * 100 + 100)
        pq.write_table(pa.table({"n": numbers}), tmp_path / f"{file}.parquet")
    command, port = "from tensorflow_io.python import cli; cli.main()", free_port()
    dispatcher = start(command, "dispatcher", "--port", port)
    worker = (command, "worker", "--dispatcher", f"127.0.0.1:{port}")
    workers = [start(*worker) for _ in range(3)]
    assert "no authentication" in dispatcher.stderr.readline()
    target = dispatcher.stdout.readline().strip()
    ports = [int(each.stdout.readline().removeprefix("127.0.0.1:")) for each in workers]

    def distributed(rows):
        batches = rows.map(lambda row: row["n"]).batch(20)
        return batches.apply(service.distribute(service.ShardingPolicy.DYNAMIC, target))

    for rows in (tfio.read(tmp_path), tfio.read(tmp_path).global_shuffle(1)):
        assert sorted(np.concatenate(list(distributed(rows)))) == list(range(6000))

    seen = collections.Counter()
    for step, batch in enumerate(distributed(tfio.read(tmp_path))):
        seen.update(batch.numpy().tolist())
        if step == 30:
            workers[0].kill()
        if step == 150:
            # The others have carried on, but the service ends an epoch only with all its workers.
            workers[0] = start(*worker, "--port", ports[0])
    # The service's guarantee is at most once: what the dead worker held is lost.
    assert max(seen.values()) == 1 and 5000 < len(seen) <= 6000

    for each in (*workers[1:], dispatcher):
        each.send_signal(signal.SIGTERM)
        assert each.wait(60) == 0


def test_the_service_has_each_block_read_by_one_worker(start, s3, s3_proxy):
    random, size = np.random.default_rng(0), 0
    for file in range(24):
        table = pa.table({"n": np.arange(20_000) + file * 20_000, "x": random.random(20_000)})
        pq.write_table(table, data := io.BytesIO())
        s3.put(f"dealt/{file:02}.parquet", data.getvalue())
        size += data.tell()

    for shuffled in (False, True):
        dispatcher = service.DispatchServer(service.DispatcherConfig(port=free_port()))
        address = dispatcher.target.removeprefix("grpc://")
        command = "from tensorflow_io.python import cli; cli.main()"
        workers = [start(command, "worker", "--dispatcher", address) for _ in range(2)]
        assert all(each.stdout.readline() for each in workers)
        rows = tfio.read(f"{s3.url}/dealt")
        rows = rows.global_shuffle(1) if shuffled else rows
        batches = rows.filter(lambda row: row["n"] % 2 == 0).batch(500)
        before = s3_proxy.bytes_down
        dealt = batches.apply(service.distribute(service.ShardingPolicy.DYNAMIC, dispatcher.target))
        seen = np.concatenate([batch["n"] for batch in dealt])
        assert sorted(seen) == list(range(0, 480_000, 2))
        assert (np.mean(np.diff(seen) == 2) < 0.1) == shuffled
        # Each worker reads every footer. Had each read every block too, it would be twice the size.
        assert size <= s3_proxy.bytes_down - before < 1.6 * size
        for each in workers:
            each.kill()


TRAINER = """
    import json, runpy, sys
    seen = []
    train = runpy.run_path(sys.argv[1])["train"]
    log = lambda batch: seen.extend(batch["n"].numpy().tolist())
    train(*sys.argv[2:4], int(sys.argv[4]), 500, log)
    print(json.dumps(seen))
"""


def test_two_workers_read_their_own_blocks_and_three_go_on(start, s3, s3_proxy, tmp_path):
    random, size = np.random.default_rng(0), 0
    for file in range(12):
        x = random.normal(size=(4000, 64)).astype(np.float32)
        lists = pa.FixedSizeListArray.from_arrays(x.ravel(), 64)
        table = pa.table({"n": np.arange(4000) + file * 4000, "x": lists, "y": x[:, 3] * 2})
        pq.write_table(table, data := io.BytesIO())
        s3.put(f"data/{file:02}.parquet", data.getvalue())
        size += data.tell()

    def run(count, steps):
        cluster = {"worker": [f"127.0.0.1:{free_port()}" for _ in range(count)]}
        example = processes.REPOSITORY / "examples/multi_worker.py"
        children = [
            start(
                *(TRAINER, example, f"{s3.url}/data", tmp_path, steps),
                TF_CONFIG=json.dumps({"cluster": cluster, "task": {"type": "worker", "index": n}}),
            )
            for n in range(count)
        ]
        outputs = [processes.finish(child, 400) for child in children]
        assert [child.returncode for child in children] == [0] * count, outputs
        return [n for out, _ in outputs for n in json.loads(out.splitlines()[-1])]

    first = run(2, 21)
    # Had each read everything, it would be twice the size.
    assert size <= s3_proxy.bytes_down < 1.25 * size
    seen = first + run(3, 50)
    assert np.bincount(seen).tolist() == [2] * 48_000
    weights = tf.train.load_variable(str(tmp_path), "weights/.ATTRIBUTES/VARIABLE_VALUE")
    np.testing.assert_allclose(weights, np.eye(64)[3] * 2, atol=0.01)


def test_keras_on_jax(tmp_path):
    pytest.importorskip("jax")
    x = np.random.default_rng(0).normal(size=256).astype(np.float32)
    pq.write_table(pa.table({"x": x, "y": 3 * x}), tmp_path / "a.parquet")
    code = """
        import sys, keras, tensorflow_io as tfio
        rows = tfio.read(sys.argv[1]).global_shuffle(1).map(lambda r: (r["x"][None], r["y"]))
        model = keras.Sequential([keras.Input([1]), keras.layers.Dense(1)])
        model.compile(keras.optimizers.SGD(0.1), "mse")
        model.fit(rows.batch(16), epochs=4, shuffle=False, verbose=0)
        print(keras.backend.backend(), round(model.get_weights()[0].item(), 2))
    """
    printed = processes.run_python(code, tmp_path, KERAS_BACKEND="jax", JAX_PLATFORMS="cpu")
    assert printed.split() == ["jax", "3.0"]


def test_the_manifests_run_commands_that_exist():
    commands = [
        container["command"]
        for path in (processes.REPOSITORY / "examples/kubernetes").iterdir()
        for document in yaml.safe_load_all(path.read_text())
        for container in document["spec"].get("template", {}).get("spec", {}).get("containers", ())
    ]
    parsed = {
        name: cli.tfio.get_command(None, name).make_context(name, arguments).params
        for program, name, *arguments in commands
        if program == "tfio"
    }
    assert parsed["worker"]["dispatcher"].endswith(f":{parsed['dispatcher']['port']}")
