"""The stored samples of a DICOM image. imagecodecs decodes them, since it frees the GIL."""

from __future__ import annotations

import struct
from typing import Any

import numpy as np

from tensorflow_io.python.extras import require
from tensorflow_io.python.sources.images import dicom_elements as elements
from tensorflow_io.python.sources.images import headers
from tensorflow_io.python.sources.images.codecs import codecs

_RLE = "1.2.840.10008.1.2.5"
_JPEG_LS = ("1.2.840.10008.1.2.4.80", "1.2.840.10008.1.2.4.81")
_LOSSY_JPEG = ("1.2.840.10008.1.2.4.50", "1.2.840.10008.1.2.4.51")
_PIXELS = {
    "PixelData": 0x7FE00010,
    "FloatPixelData": 0x7FE00008,
    "DoubleFloatPixelData": 0x7FE00009,
}


def has_pixels(dataset: Any) -> bool:
    return any(tag in dataset for tag in _PIXELS.values())


def frames_of(dataset: Any) -> tuple[np.ndarray, int]:
    """`[frames, height, width, 1 or 3]`, with colour as RGB; and how many bits a sample has."""
    if not has_pixels(dataset):
        raise ValueError("it has no pixels: it is no image, or it is cut short.")
    count = elements.whole(dataset, "NumberOfFrames", 1) or 1
    channels = elements.whole(dataset, "SamplesPerPixel", 1) or 1
    shape = elements.whole(dataset, "Rows"), elements.whole(dataset, "Columns"), channels
    headers.check_pixels(count * shape[0] * shape[1], channels)
    room = elements.whole(dataset, "BitsAllocated")
    bits = elements.whole(dataset, "BitsStored", room) or room
    if channels not in (1, 3) or not 0 < bits <= room <= 64:
        raise ValueError(f"it claims {channels} samples of {bits} bits in {room} for each pixel.")
    pixels, syntax = require("pydicom.pixels", "dicom"), _syntax(dataset)
    color = elements.text(dataset, "PhotometricInterpretation")
    is_ybr = color.startswith("YBR_FULL")
    if syntax.is_compressed:
        frames, is_ybr = _decompressed(dataset, syntax, (count, *shape), bits, room, is_ybr)
    else:
        options = {"raw": True, "allow_excess_frames": False, "view_only": False}
        frames = pixels.get_decoder(syntax).as_array(dataset, **options)[0].reshape(count, *shape)
    if color == "PALETTE COLOR":
        colors = pixels.apply_color_lut(frames[..., 0], dataset)[..., :3]
        depth = table_bits(dataset, "RedPaletteColorLookupTableDescriptor")
        return colors, min(depth, 8 * colors.itemsize)
    return (pixels.convert_color_space(frames, "YBR_FULL", "RGB") if is_ybr else frames), bits


def table_bits(dataset: Any, descriptor: str) -> int:
    """How many bits an entry of a lookup table has."""
    if (bits := int(elements.numbers(dataset, descriptor, 3)[2])) < 1:
        raise ValueError(f"its {descriptor} claims entries of {bits} bits.")
    return min(bits, 16)


def _syntax(dataset: Any) -> Any:
    uid = require("pydicom.uid", "dicom")
    if syntax := elements.text(dataset.file_meta, "TransferSyntaxUID"):
        return uid.UID(syntax)
    is_little = dataset.original_encoding[1]
    return uid.ExplicitVRLittleEndian if is_little else uid.ExplicitVRBigEndian


def _decompressed(
    dataset: Any, syntax: Any, shape: tuple[int, ...], bits: int, room: int, is_ybr: bool
) -> tuple[np.ndarray, bool]:
    size = next(x for x in (1, 2, 4, 8) if room <= 8 * x)
    frames = np.empty(shape, f"u{size}")
    encoded = require("pydicom.encaps", "dicom").generate_frames
    pieces = list(encoded(elements.binary(dataset, "PixelData"), number_of_frames=len(frames)))
    if len(pieces) < len(frames):
        raise ValueError(headers.CUT_SHORT)
    for frame, data in zip(frames, pieces, strict=False):
        if syntax == _RLE:
            frame[...] = rle(data, frame.shape, size)
            continue
        if (format := headers.format_of(data)) not in ("JPEG", "JPEG 2000"):
            raise ValueError(
                f"its pixels are damaged, or in a form we do not read ({syntax.name})."
            )
        if headers.check(format, data) != frame.shape[:2]:
            raise ValueError("a frame does not have the size that Rows and Columns give.")
        picture = _picture(data, format, syntax, frame.shape[2], is_ybr)
        if picture.itemsize > size and abs(picture.astype(np.int64)).max() >> 8 * size:
            raise ValueError("a frame has wider samples than BitsAllocated gives.")
        frame[...] = picture.reshape(frame.shape)
    # The codecs know nothing of the unused high bits, and JPEG nothing of signs.
    if elements.whole(dataset, "PixelRepresentation", 0):
        frames = frames.view(f"i{size}")
    if unused := 8 * size - bits:
        frames <<= unused
        frames >>= unused
    if is_ybr and shape[3] == 3 and syntax != _RLE and format == "JPEG 2000":
        return frames, not headers.jpeg2000_becomes_rgb(pieces[0])
    return frames, is_ybr and syntax not in _LOSSY_JPEG


def _picture(data: bytes, format: str, syntax: str, channels: int, is_ybr: bool) -> np.ndarray:
    if format == "JPEG 2000":
        return codecs().jpeg2k_decode(data, planar=False, numthreads=1)
    if syntax in _JPEG_LS:
        return codecs().jpegls_decode(data)
    if channels == 1:
        return codecs().jpeg8_decode(data)
    # The dataset names the colour space, unless the stream is JFIF, which is always YCbCr.
    is_ycc = syntax in _LOSSY_JPEG and (is_ybr or data[6:11] == b"JFIF\0")
    return codecs().jpeg8_decode(data, colorspace="YCbCr" if is_ycc else "RGB", outcolorspace="RGB")


def rle(data: bytes, shape: tuple[int, ...], size: int) -> np.ndarray:
    """One PackBits segment for each byte of each sample, the most significant first."""
    count, *starts = struct.unpack("<16I", data[:64].ljust(64, b"\0"))
    if count != shape[2] * size or count > len(starts):
        raise ValueError(headers.CUT_SHORT)
    pixels, ends = shape[0] * shape[1], [*starts[1:count], len(data)]
    planes = np.empty((*shape, size), np.uint8)
    for number, (start, end) in enumerate(zip(starts[:count], ends, strict=True)):
        # A segment is padded to an even length, which can add a byte.
        room = bytearray(pixels + 128)
        try:
            plane = codecs().packbits_decode(data[start:end], out=room)
        except RuntimeError:
            raise ValueError(headers.CUT_SHORT) from None
        if len(plane) < pixels:
            raise ValueError(headers.CUT_SHORT)
        planes[..., number // size, size - 1 - number % size] = np.frombuffer(
            plane, np.uint8, pixels
        ).reshape(shape[:2])
    return planes.view(f"<u{size}")[..., 0]
