"""`tensorboard --logdir s3://...`, which imports tensorflow_io by itself."""

import contextlib
import io
import json
import re
import subprocess
import sys
import time
import urllib.request

import pytest

from tests.support import processes


def events(*steps):
    """An event file with a scalar at each step, made by TensorBoard's own classes."""
    event = pytest.importorskip("tensorboard.compat.proto.event_pb2").Event
    writer = pytest.importorskip("tensorboard.summary.writer.record_writer").RecordWriter
    records = writer(file := io.BytesIO())
    records.write(event(wall_time=1, file_version="brain.Event:2").SerializeToString())
    for step in steps:
        summary = {"value": [{"tag": "loss", "simple_value": step / 2}]}
        records.write(event(wall_time=1, step=step, summary=summary).SerializeToString())
    return file.getvalue()


def test_tensorboard_shows_runs_and_follows_them(s3, tmp_path):
    s3.put("logs/a/train/events.out.tfevents.1", events(1))
    command = [sys.executable, "-m", "tensorboard.main", "--logdir", f"{s3.url}/logs"]
    command += ["--host", "127.0.0.1", "--port", "0", "--reload_interval", "1"]
    log = tmp_path / "log"

    def wait_for(run, expected):
        deadline, shown = time.monotonic() + 90, None
        while shown != expected:
            assert board.poll() is None and time.monotonic() < deadline, (shown, log.read_text())
            time.sleep(0.2)
            if address := re.search(r"http://127.0.0.1:\d+", log.read_text()):
                url = f"{address[0]}/data/plugin/scalars/scalars?tag=loss&run={run}"
                with contextlib.suppress(OSError), urllib.request.urlopen(url) as answer:
                    shown = [point[1:] for point in json.load(answer)]

    with log.open("w") as file:
        board = subprocess.Popen(command, env=processes.child_environment(), stderr=file)
    try:
        wait_for("a/train", [[1, 0.5]])
        s3.put("logs/b/events.out.tfevents.1", events(4))
        s3.put("logs/a/train/events.out.tfevents.1", events(1, 2))
        wait_for("b", [[4, 2.0]])
        wait_for("a/train", [[1, 0.5], [2, 1.0]])
    finally:
        board.kill()
        board.wait()
