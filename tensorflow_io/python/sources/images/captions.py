"""Where the letters of boxes' captions fall."""

from __future__ import annotations

import numpy as np

from tensorflow_io.python.extras import require
from tensorflow_io.python.sources import registry


@registry.function("image.captions")
def _captions(size: np.ndarray, boxes: np.ndarray, texts: np.ndarray) -> list[np.ndarray]:
    """For each pixel of each image, the number of the box whose caption covers it, or -1."""
    if np.ndim(boxes) != 3 or np.shape(texts) != boxes.shape[1:2]:
        raise ValueError(
            f"texts needs one string for each box, but has the shape {np.shape(texts)}."
        )
    pillow, draw = require("PIL.Image", "image"), require("PIL.ImageDraw", "image")
    height, width = size.tolist()
    font = require("PIL.ImageFont", "image").load_default(min(max(height // 16, 10), 32))
    numbers = np.empty((len(boxes), height, width), np.int32)
    for row, corners in enumerate(boxes.tolist()):
        canvas = pillow.new("I", (width, height), -1)
        pen = draw.Draw(canvas)
        pen.fontmode = "1"
        for number, (top, left, bottom, right) in enumerate(corners):
            if top <= bottom and left <= right and max(top, left) <= 1 and min(bottom, right) >= 0:
                corner = max(left, 0) * (width - 1) + 3, min(bottom, 1) * (height - 1) - 1
                text = " ".join(texts[number].decode(errors="replace").split())
                pen.text(corner, text, number, font, anchor="ld")
        numbers[row] = np.asarray(canvas)
    return [numbers]
