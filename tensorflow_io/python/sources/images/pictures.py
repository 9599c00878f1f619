"""Any image as a viewer shows it: upright, and with the channels and dtype that are asked for."""

from __future__ import annotations

import io
from typing import Any

import numpy as np

from tensorflow_io.python.extras import require
from tensorflow_io.python.sources import registry
from tensorflow_io.python.sources.images import codecs, directories, headers, tiff
from tensorflow_io.python.sources.images.errors import decoding

WHITES = {"uint8": 255, "uint16": 65535, "float32": 1}

_ORIENTATION = 274
# What a file of each format holds if it may be turned. Asking Pillow takes far longer than looking.
_TURNED = {"JPEG": b"Exif", "PNG": b"eXIf", "WebP": b"EXIF", "AVIF": b"ipco"}
_PLUGINS = {"JPEG": "Jpeg", "PNG": "Png", "WebP": "WebP", "AVIF": "Avif"}
_WHITE_IS_ZERO, _GREY, _RGB, _PALETTE, _INKS = 0, 1, 2, 3, 5
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


@registry.function("image.picture")
def picture(data: bytes, index: int, channels: int, dtype: bytes) -> list[np.ndarray]:
    format = headers.format_of(data)
    read = {"TIFF": _tiff, "PNM": _pnm}.get(format, _other)
    image, white, orientation = read(data, index)
    if image.dtype.kind not in "uf" or image.dtype == np.uint32 or image.shape[2] > 4:
        raise ValueError(
            f"The {format} image has {image.shape[2]} channels of {image.dtype}, which do not say "
            "how it looks. Use tfio.image.decode without channels=."
        )
    image = _with_channels(image, channels, white)
    return [_upright(_scaled(image, white, dtype.decode()), orientation)]


def _other(data: bytes, index: int) -> tuple[np.ndarray, float, int]:
    (image,), format = codecs.decode(data, index, b""), headers.format_of(data)
    with decoding(f"{format} image"):
        white = (1 << headers.bits_of(data, image.itemsize)) - 1 if image.dtype.kind == "u" else 1
        if image.shape[2] == 4 and headers.has_inks(data):
            image = _from_inks(image, white)
        if format not in _TURNED or _TURNED[format] not in data:
            return image, white, 1
        plugin = require(f"PIL.{_PLUGINS[format]}ImagePlugin", "image")
        opened = getattr(plugin, f"{_PLUGINS[format]}ImageFile")(io.BytesIO(data))
        return image, white, opened.getexif().get(_ORIENTATION, 1)


def _pnm(data: bytes, index: int) -> tuple[np.ndarray, float, int]:
    with decoding("PNM image"):
        if index:
            raise ValueError(f"it has no image with the index {index}.")
        opened = require("PIL.PpmImagePlugin", "image").PpmImageFile(io.BytesIO(data))
        headers.check_pixels(opened.width * opened.height)
        if opened.mode == "I":
            return np.asarray(opened, np.uint16)[..., None], 65535, 1
        return np.atleast_3d(opened.convert("L") if opened.mode == "1" else opened), 255, 1


def _tiff(data: bytes, index: int) -> tuple[np.ndarray, float, int]:
    with decoding("TIFF image"):
        page = directories.page(io.BytesIO(data), index)
        model = _RGB if page.is_jpeg and page.photometric == 6 else page.photometric
        if model not in (_WHITE_IS_ZERO, _GREY, _RGB, _PALETTE, _INKS):
            if page.orientation > 4:
                raise ValueError("it is turned, and in a rare colour model. Save it as RGB.")
            return tiff.rgba(data, index), 255, 1
        image = tiff.stored(data, index)
        white = 255 if model == _PALETTE else (1 << page.bits) - 1 if image.dtype.kind == "u" else 1
        if model == _INKS:
            image = _from_inks(image, white)
        elif model == _WHITE_IS_ZERO:
            image[..., 0] = white - image[..., 0]
        return image, white, page.orientation


def _from_inks(inks: np.ndarray, white: float) -> np.ndarray:
    light = white - inks.astype(np.float32)
    return _rounded(light[..., :3] * (light[..., 3:4] / white), inks.dtype)


def _with_channels(image: np.ndarray, channels: int, white: float) -> np.ndarray:
    """Alpha is dropped, or added as opaque."""
    if image.shape[2] == channels:
        return image
    colors = image[..., : 3 if image.shape[2] > 2 else 1]
    if channels == 1:
        return colors if colors.shape[2] == 1 else _rounded(colors @ _LUMA, image.dtype)[..., None]
    result = np.empty((*image.shape[:2], channels), image.dtype)
    result[..., :3] = colors
    result[..., 3:] = white if image.shape[2] % 2 else image[..., -1:]
    return result


def _scaled(image: np.ndarray, white: float, dtype: str) -> np.ndarray:
    if (image.dtype.name, white) == (dtype, WHITES[dtype]):
        return image
    values = image.astype(np.float32) * np.float32(WHITES[dtype] / white)
    if dtype == "float32":
        return values
    return _rounded(np.nan_to_num(values).clip(0, WHITES[dtype]), np.dtype(dtype))


def _rounded(values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    return (values + 0.5 * (dtype.kind == "u")).astype(dtype)


def _upright(image: np.ndarray, orientation: Any) -> np.ndarray:
    image = image[::-1] if orientation in (3, 4, 6, 7) else image
    image = image[:, ::-1] if orientation in (2, 3, 7, 8) else image
    return image.swapaxes(0, 1) if orientation in (5, 6, 7, 8) else image
