"""Draws samples side by side, each with its caption."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np

from tensorflow_io.python.extras import require

SIDE, MARGIN = 192, 8
_LINE_HEIGHT, _LINES, _LETTERS = 13, 3, 32
_WAVE = (31, 119, 180)


def of_picture(pixels: np.ndarray) -> Any:
    """Values that are not 8-bit colours are stretched, unless they lie between 0 and 1."""
    pillow = require("PIL.Image", "image")
    if pixels.dtype != np.uint8:
        values = np.nan_to_num(pixels.astype(np.float32), posinf=0, neginf=0)
        low, high = min(0, float(values.min())), max(1, float(values.max()))
        pixels = np.rint((values - low) / (high - low) * 255).astype(np.uint8)
    image = pillow.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels).convert("RGB")
    scale = SIDE / max(image.size)
    size = [max(1, round(side * scale)) for side in image.size]
    return image.resize(size, pillow.Resampling.NEAREST if scale > 1 else pillow.Resampling.BOX)


def of_sound(samples: np.ndarray) -> Any:
    """Each column of pixels spans the lowest and highest sample of its stretch of time."""
    samples = np.nan_to_num(samples.astype(np.float32).reshape(len(samples), -1))
    starts = np.arange(SIDE) * len(samples) // SIDE
    half = (SIDE - 1) / 2 / max(1, np.abs(samples).max())
    tops = (SIDE - 1) / 2 - half * np.maximum.reduceat(samples.max(1), starts)
    bottoms = (SIDE - 1) / 2 - half * np.minimum.reduceat(samples.min(1), starts)
    rows = np.arange(SIDE)[:, None]
    inside = (np.floor(tops) <= rows) & (rows <= np.ceil(bottoms))
    return require("PIL.Image", "image").fromarray(
        np.where(inside[..., None], _WAVE, 240).astype(np.uint8)
    )


def grid(cells: Sequence[tuple[Any, Sequence[str]]]) -> Any:
    """Each cell is a picture, and the lines of its caption."""
    columns = math.ceil(math.sqrt(len(cells)))
    width, height = SIDE + MARGIN, SIDE + MARGIN + _LINES * _LINE_HEIGHT
    size = MARGIN + columns * width, MARGIN + math.ceil(len(cells) / columns) * height
    sheet = require("PIL.Image", "image").new("RGB", size, "white")
    pen = require("PIL.ImageDraw", "image").Draw(sheet)
    for number, (image, captions) in enumerate(cells):
        left, top = MARGIN + number % columns * width, MARGIN + number // columns * height
        sheet.paste(image, (left + (SIDE - image.width) // 2, top + (SIDE - image.height) // 2))
        lines = [line for each in captions for line in textwrap.wrap(each[:200], _LETTERS)]
        for row, line in enumerate(lines[:_LINES]):
            pen.text((left, top + SIDE + row * _LINE_HEIGHT), line, "black")
    return sheet
