"""The training programs of examples/, through SIGKILL."""

import ast
import itertools
import os
import re
import runpy
import signal
import sys
import traceback

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

from examples import sample_data
from tensorflow_io.python.ops.training.loop import Loop
from tests.support import processes

EXAMPLES = processes.REPOSITORY / "examples"


def clicks(folder, random):
    sample_data.clicks(folder / "clicks.parquet")
    return [folder / "clicks.parquet", "--epochs", 2]


def corpora(folder, random):
    for step in (1, 2, 3):
        firsts, lengths = random.integers(1, 60, 200), random.integers(1, 60, 200)
        texts = [first + step * np.arange(n) for first, n in zip(firsts, lengths, strict=True)]
        pq.write_table(pa.table({"tokens": texts}), folder / f"{step}.parquet")
    return [*(folder / f"{step}.parquet" for step in (1, 2, 3)), "--steps", 100]


def sales(folder, random):
    day, store = np.divmod(np.arange(6000), 20)
    sold = random.poisson((1 + store) * (20 + 10 * np.sin(day * 2 * np.pi / 7)))
    pq.write_table(pa.table({"store": store, "sales": sold}), folder / "sales.parquet")
    return [folder / "sales.parquet", "--epochs", 2]


def photos(folder, random):
    for number in range(600):
        pixels = random.integers(0, 160, (60, 80, 3), np.uint8)
        pixels[..., number % 3] += 60
        (own := folder / "photos" / "rgb"[number % 3]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(own / f"{number}.jpg")
    return [folder / "photos", "--epochs", 4]


def supervise(name, folder, *arguments):
    """Forks before TensorFlow starts any thread, since an import takes seconds."""
    for run, last_step in [("unbroken", None), ("broken", 27), ("broken", 55), ("broken", None)]:
        if not (child := os.fork()):
            try:
                sys.argv = [name, *arguments[:-2], f"{folder}/{run}", *arguments[-2:]]
                np.savez(f"{folder}/{run}.npz", *live(name, last_step).get_weights())
            except BaseException:
                traceback.print_exc()
                os._exit(1)
            sys.stdout.flush()
            os._exit(0)
        assert os.waitpid(child, 0)[1] == (signal.SIGKILL if last_step else 0)


def live(name, last_step):
    steps, train = itertools.count(1), Loop._train

    def train_or_die(*arguments):
        if next(steps) == last_step:
            os.kill(os.getpid(), signal.SIGKILL)
        return train(*arguments)

    Loop._train = train_or_die
    return runpy.run_path(EXAMPLES / f"{name}.py")["main"]()


@pytest.mark.parametrize(
    ("name", "data", "score", "low", "high"),
    [
        ("click_model", clicks, "val_auc", 0.75, 1),
        ("language_model", corpora, "loss", 0, 2),
        ("forecast", sales, "val_loss", 0, 0.15),
        ("image_classifier", photos, "val_acc", 0.95, 1.01),
    ],
)
def test_it_learns_and_ends_with_the_same_weights(tmp_path, name, data, score, low, high):
    code = "import sys; from tests.training.test_examples import *; supervise(*sys.argv[1:])"
    arguments = data(tmp_path, np.random.default_rng(0))
    printed = processes.run_python(code, name, tmp_path, *arguments, timeout=300)
    broken, unbroken = (np.load(tmp_path / f"{run}.npz") for run in ("broken", "unbroken"))
    np.testing.assert_equal(dict(broken), dict(unbroken))
    assert low < float(re.findall(rf" {score}: ([\d.]+)", printed)[-1]) < high

    functions = ast.parse((EXAMPLES / f"{name}.py").read_text()).body
    (pipeline,) = (each for each in functions if getattr(each, "name", "") == "pipeline")
    assert pipeline.end_lineno - pipeline.lineno < 10
