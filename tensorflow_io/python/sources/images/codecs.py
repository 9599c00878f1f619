"""Decodes and encodes images through imagecodecs, simplejpeg, Pillow and OpenEXR."""

from __future__ import annotations

import contextlib
import io
import re
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from tensorflow_io.python.extras import require
from tensorflow_io.python.sources import registry
from tensorflow_io.python.sources.images import headers, tiff
from tensorflow_io.python.sources.images.errors import decoding

_DTYPE_NUMBERS = {"uint32": 22, "float16": 19, "float32": 1}
_JPEG_OUTPUTS = {"Gray": "GRAY", "CMYK": "CMYK", "YCCK": "CMYK"}
# The warnings after which libjpeg paints over what is missing.
_JPEG_LOSSES = re.compile(r"premature end|instead of RST|bad \w+ code|progression", re.IGNORECASE)


def codecs() -> Any:
    return require("imagecodecs", "image")


@registry.function("image.decode")
def decode(data: bytes, index: int, dtype: bytes) -> list[np.ndarray]:
    """`[height, width, channels]` as stored. An empty `dtype` accepts any."""
    format = headers.format_of(data)
    if format not in _DECODERS:
        raise ValueError(
            f"Cannot decode the image: it starts with {data[:12]!r}, so it is none of "
            f"{', '.join(_DECODERS)} and PNM."
        )
    with _opening(format, data):
        if index < 0 or (index and format not in ("AVIF", "EXR", "GIF", "TIFF", "WebP")):
            raise ValueError(f"it has no image with the index {index}.")
        return [of_dtype(np.atleast_3d(_DECODERS[format](data, index)), dtype.decode())]


def of_dtype(image: np.ndarray, dtype: str) -> np.ndarray:
    if dtype and image.dtype.name != dtype:
        raise ValueError(
            f"it holds {image.dtype.name}, not {dtype}. Pass dtype=tf.{image.dtype.name}."
        )
    return image


@contextlib.contextmanager
def _opening(format: str, data: bytes) -> Iterator[None]:
    with decoding(f"{format} image"):
        if (found := headers.format_of(data)) != format:
            way_out = f"it is {found}. Use tfio.image.decode." if found else None
            raise ValueError(way_out or f"it starts with {data[:12]!r}, so it is not {format}.")
        if format not in ("TIFF", "EXR"):
            headers.check(format, data)
        yield


@registry.function("image.webp")
def _webp_rgba(data: bytes) -> list[np.ndarray]:
    with _opening("WebP", data):
        return [_webp(data, 0, alpha=True)]


@registry.function("image.avif")
def _avif_rgb(data: bytes) -> list[np.ndarray]:
    with _opening("AVIF", data):
        image = np.atleast_3d(_avif(data, 0))
        if image.dtype != np.uint8:
            top = (1 << headers.bits_of(data, image.itemsize)) - 1
            image = (image * np.float32(255 / top) + 0.5).astype(np.uint8)
        return [image[..., :3] if image.shape[2] > 2 else image[..., :1].repeat(3, 2)]


@registry.function("image.hdr")
def _hdr_rgb(data: bytes) -> list[np.ndarray]:
    with _opening("HDR", data):
        return [_hdr(data, 0)]


@registry.function("image.jp2")
def _jp2_unsigned(data: bytes, dtype: bytes) -> list[np.ndarray]:
    with _opening("JPEG 2000", data):
        image = np.atleast_3d(_jp2(data, 0))
        if image.dtype.kind == "i":
            image = image.view(f"u{image.itemsize}") ^ (1 << 8 * image.itemsize - 1)
        return [of_dtype(image, dtype.decode())]


@registry.function("image.tiff")
def tiff_rgba(data: bytes, index: int) -> list[np.ndarray]:
    with _opening("TIFF", data):
        return [tiff.rgba(data, index)]


@registry.function("image.tiff_info")
def tiff_info(data: bytes) -> list[np.ndarray]:
    with _opening("TIFF", data):
        return tiff.describe(io.BytesIO(data))


@registry.function("image.exr_info")
def _exr_info(data: bytes) -> list[np.ndarray]:
    parts = exr_parts(data)
    shape = len(parts), max(len(part.channels) for part in parts)
    dtypes, names = np.zeros(shape, np.int64), np.full(shape, "", object)
    for row, part in enumerate(parts):
        names[row, : len(part.channels)] = list(part.channels)
        dtypes[row, : len(part.channels)] = [_DTYPE_NUMBERS[x] for x in part.channels.values()]
    return [np.array([(part.height, part.width) for part in parts], np.int64), dtypes, names]


def exr_parts(data: bytes) -> list[headers.ExrPart]:
    with _opening("EXR", data):
        return headers.exr_parts(data)


@registry.function("image.exr")
def exr_channel(data: bytes, index: int, channel: bytes, dtype: bytes) -> list[np.ndarray]:
    with _opening("EXR", data):
        channels, name = _exr_channels(data, index), channel.decode(errors="replace")
        if name not in channels:
            raise ValueError(f"it has no channel {name!r}, but {list(channels)}.")
        return [of_dtype(channels[name], dtype.decode())]


def _exr_channels(data: bytes, index: int) -> dict[str, np.ndarray]:
    parts = headers.exr_parts(data)
    if not 0 <= index < len(parts):
        raise ValueError(f"it has {len(parts)} parts, and none with the index {index}.")
    # The library reads every part.
    headers.check_pixels(sum(x.height * x.width * -(-len(x.channels) // 4) for x in parts))
    file = require("OpenEXR", "image").File(io.BytesIO(data), separate_channels=True)
    # It leaves out a part that it cannot read.
    if len(file.parts) != len(parts):
        raise ValueError(headers.CUT_SHORT)
    return {name: channel.pixels for name, channel in file.parts[index].channels.items()}


def _exr(data: bytes, index: int) -> np.ndarray:
    channels = _exr_channels(data, index)
    first = [name for name in "RGBYA" if name in channels]
    planes = [channels[name] for name in first + sorted(set(channels) - set(first))]
    if len({plane.shape for plane in planes}) > 1:
        raise ValueError("its channels differ in size. Read each with decode_exr.")
    return np.stack(planes, -1)


def _webp(data: bytes, index: int, alpha: bool = False) -> np.ndarray:
    # imagecodecs gives a frame of an animation without the canvas that it is drawn on.
    if data[12:16] == b"VP8X" and data[20] & 2:
        return _frame(require("PIL.WebPImagePlugin", "image").WebPImageFile, data, index, alpha)
    if index:
        raise ValueError(f"it has no frame {index}.")
    return codecs().webp_decode(data, hasalpha=alpha or None)


def _avif(data: bytes, index: int) -> np.ndarray:
    # One thread, since a parallel map keeps the cores busy.
    try:
        return codecs().avif_decode(data, index, numthreads=1)
    except IndexError:
        raise ValueError(f"it has no frame {index}.") from None


def _hdr(data: bytes, index: int) -> np.ndarray:
    return codecs().rgbe_decode(data)


def _jpeg(data: bytes, index: int) -> np.ndarray:
    image = _jpeg_samples(data)
    if image.shape[2:] != (4,) or (frame := headers.jpeg_frame(data)).is_lossless:
        return image
    # Adobe's programs store CMYK with zero for full ink, and libjpeg gives it so, from YCCK too.
    # Other formats have zero for no ink.
    if not frame.has_adobe_marker:
        warnings.warn(
            "A CMYK JPEG has no Adobe marker to say which way round its inks are stored. They were "
            "read as Pillow and FFmpeg read them. If it looks like a negative, use 255 - image.",
            stacklevel=1,
        )
    return (1 << frame.bits) - 1 - image


def _jpeg_samples(data: bytes) -> np.ndarray:
    """Only simplejpeg tells of libjpeg's warnings. It stops at the first, harmless or not."""
    strict = require("simplejpeg", "image")
    try:
        stored = strict.decode_jpeg_header(data)[2]
        return strict.decode_jpeg(data, _JPEG_OUTPUTS.get(stored, "RGB"))
    except (ValueError, LookupError) as error:
        if _JPEG_LOSSES.search(str(error)):
            raise ValueError(headers.CUT_SHORT) from None
    # Stray bytes between segments, more than 8 bits, or a rare subsampling.
    return codecs().jpeg8_decode(data)


def _jp2(data: bytes, index: int) -> np.ndarray:
    return codecs().jpeg2k_decode(data, planar=False, numthreads=1)


def _frame(kind: Any, data: bytes, index: int, alpha: bool = False) -> np.ndarray:
    with kind(io.BytesIO(data)) as image:
        try:
            image.seek(index)
        except EOFError:
            raise ValueError(f"it has no frame {index}, or is cut short.") from None
        headers.check_pixels(image.width * image.height)
        if alpha or image.has_transparency_data:
            return np.asarray(image.convert("RGBA"))
        return np.asarray(image.convert("L" if image.mode in ("1", "L") else "RGB"))


def _pillow(name: str) -> Callable[[bytes, int], np.ndarray]:
    def decoder(data: bytes, index: int) -> np.ndarray:
        plugin = require(f"PIL.{name}ImagePlugin", "image")
        return _frame(getattr(plugin, f"{name}ImageFile"), data, index)

    return decoder


_DECODERS: dict[str, Callable[[bytes, int], np.ndarray]] = {
    "AVIF": _avif,
    "BMP": _pillow("Bmp"),
    "EXR": _exr,
    "GIF": _pillow("Gif"),
    "HDR": _hdr,
    "JPEG": _jpeg,
    "JPEG 2000": _jp2,
    "PNG": lambda data, _: codecs().png_decode(data),
    "TIFF": tiff.decode,
    "WebP": _webp,
}


@registry.function("image.encode_bmp")
def _encode_bmp(image: np.ndarray) -> list[bytes]:
    _check_rgb(image, "encode_bmp", "[height, width, 3]")
    require("PIL.Image", "image").fromarray(image).save(file := io.BytesIO(), "BMP")
    return [file.getvalue()]


@registry.function("image.encode_gif")
def _encode_gif(frames: np.ndarray) -> list[bytes]:
    _check_rgb(frames, "encode_gif", "[frames, height, width, 3]")
    if max(frames.shape[1:3]) > 0xFFFF:
        raise ValueError(f"A GIF has at most 65535 pixels a side, not {frames.shape[1:3]}.")
    pillow, gif = require("PIL.Image", "image"), require("PIL.GifImagePlugin", "image")
    images = [pillow.fromarray(frame).quantize(256) for frame in frames]
    # Frame by frame, since `save` would merge those that are equal.
    pieces, _ = gif.getheader(images[0].copy(), info={"loop": 0, "optimize": False})
    for image in images:
        pieces += gif.getdata(image, include_color_table=True, duration=100)
    return [b"".join([*pieces, b";"])]


def _check_rgb(image: Any, function: str, shape: str) -> None:
    if np.ndim(image) != shape.count(",") + 1 or image.shape[-1] != 3 or not image.size:
        raise ValueError(f"{function} needs the shape {shape}, not {list(np.shape(image))}.")
