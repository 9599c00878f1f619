"""Draws the pictures of the tutorials, from the data that they make. Needs matplotlib.

python -m tools.plot_tutorials
"""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np

import tensorflow_io as tfio
from tests.support.docs import run_examples

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"


def tutorial(name: str, blocks: int) -> dict[str, Any]:
    """The variables after the first blocks of a tutorial."""
    return run_examples(f"docs/tutorials/{name}.md", blocks=blocks, times=1)


def panels(count: int, height: float = 2.6) -> tuple[Any, Any]:
    return plt.subplots(1, count, figsize=(8, height), layout="constrained", sharey=True)


def clicks() -> Any:
    batch, clicked = next(tutorial("table", 1)["rows"].batch(10_000).as_numpy_iterator())
    figure, axes = panels(1)
    is_keen = np.isin(batch["city"], [b"city 0", b"city 1", b"city 2"])
    for label, chosen in [("Cities 0 to 2", is_keen), ("The other cities", ~is_keen)]:
        decades = range(20, 80, 10)
        shares = [clicked[chosen & (batch["age"] // 10 * 10 == x)].mean() for x in decades]
        axes.plot([f"{x} to {x + 9}" for x in decades], shares, "o-", label=label)
    axes.set(xlabel="Age", ylabel="Share of rows with a click")
    axes.legend()
    return figure


def words() -> Any:
    found = tutorial("speech", 2)
    mels, labels = next(found["test"].batch(64).map(found["to_mels"]).as_numpy_iterator())
    figure, axes = panels(3)
    for number, name in enumerate(found["clips"].class_names):
        axes[number].imshow(mels[labels == number][0, ..., 0].T, origin="lower", aspect="auto")
        axes[number].set(title=name, xlabel="Frame")
    axes[0].set(ylabel="Mel band")
    return figure


def packing() -> Any:
    rows = next(tutorial("language", 2)["rows"].batch(3).as_numpy_iterator())
    numbers = json.loads(Path("tokenizer.json").read_text())["model"]["vocab"]
    names, shown = {number: word for word, number in numbers.items()}, 14
    figure, axes = panels(1, 1.6)
    axes.imshow(rows["segment_ids"][:, :shown], "Pastel1", aspect="auto", vmin=1, vmax=9)
    for (row, place), token in np.ndenumerate(rows["tokens"][:, :shown]):
        axes.text(place, row, names[token], ha="center", va="center", fontsize=8)
    axes.set(xlabel="Place in the row", ylabel="Row", yticks=range(3))
    return figure


def drift() -> Any:
    found = tutorial("kafka", 2)
    batches = list(found["batches"](20_000).as_numpy_iterator())
    figure, axes = panels(2, 3)
    for each, title, chosen in zip(
        axes, ["First", "Last"], [batches[:4], batches[-4:]], strict=True
    ):
        points, labels = map(np.concatenate, zip(*chosen, strict=True))
        each.scatter(*points.T, 8, labels, cmap="coolwarm")
        each.set(title=f"{title} 400 events")
    return figure


def phantom() -> Any:
    figure, axes = panels(8, 1.3)
    for each, (pixels, label) in zip(axes, tutorial("dicom", 2)["train"], strict=False):
        each.imshow(pixels[..., 0], "gray", vmin=0, vmax=1)
        each.set(title="spot" if label else "clear", xticks=[], yticks=[])
    return figure


def homes() -> Any:
    tutorial("../quickstart", 1)
    table = next(tfio.read("homes.csv").batch(2000).as_numpy_iterator())
    figure, axes = panels(1)
    figure.colorbar(axes.scatter(table["area"], table["price"], 5, table["age"]), label="Age")
    axes.set(xlabel="Area", ylabel="Price, in thousands")
    return figure


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        stack.callback(os.chdir, os.getcwd())
        os.chdir(folder)
        for name, picture in [("mnist", "digits.png"), ("photos", "fruit.png")]:
            tutorial(name, 1)
            shutil.copy(picture, IMAGES)
        for draw in (clicks, words, packing, drift, phantom, homes):
            draw().savefig(IMAGES / f"{draw.__name__}.png", dpi=100, metadata={"Software": None})


if __name__ == "__main__":
    main()
