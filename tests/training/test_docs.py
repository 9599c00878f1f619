import re

import pytest
import tensorflow as tf

from tests.support.docs import run_examples
from tests.support.processes import REPOSITORY


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_shuffling(capsys):
    run_examples("docs/shuffling.md")
    shown = re.search(r"```text\n(.*?)```", (REPOSITORY / "docs/shuffling.md").read_text(), re.S)
    assert shown[1] in capsys.readouterr().out


def test_jobs(capsys):
    run_examples("docs/jobs.md")
    assert "variance" in capsys.readouterr().out


def test_training():
    losses = run_examples("docs/training.md")["history"].history["loss"]
    assert len(losses) == 3 and losses[2] < losses[0]


def test_workers():
    service = tf.data.experimental.service
    dispatcher = service.DispatchServer()
    address = dispatcher.target.removeprefix("grpc://")
    worker = service.WorkerServer(service.WorkerConfig(address, heartbeat_interval_ms=100))
    try:
        found = run_examples("docs/workers.md", replace={"dispatcher-host:5050": address})
    finally:
        worker.stop(), dispatcher.stop()
    assert len(next(iter(found["batches"]))["values"]) == 100
