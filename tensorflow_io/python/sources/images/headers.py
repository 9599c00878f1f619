"""What an image's header claims, so that its size is checked before a codec allocates for it."""

from __future__ import annotations

import contextlib
import dataclasses
import os
import re
import struct
from collections.abc import Iterator

CUT_SHORT = "it is cut short or damaged. Download or copy it again."

_MAGIC = {
    "WebP": rb"RIFF....WEBP",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "PNG": rb"\x89PNG",
    "JPEG": rb"\xff\xd8\xff",
    "JPEG 2000": rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51",
    "AVIF": rb"....ftyp(....){0,16}?avi[fs]",
    "EXR": rb"v/1\x01",
    "HDR": rb"#\?",
    "GIF": rb"GIF8[79]a",
    "BMP": rb"BM",
    "PNM": rb"P[1-6][\s#]",
}
_PATTERNS = {name: re.compile(magic, re.S) for name, magic in _MAGIC.items()}
_JPEG_MARKER = re.compile(rb"\xff[^\0\xff]")
# The start of a frame, in each JPEG process and in JPEG-LS.
_JPEG_FRAMES = {*range(0xC0, 0xD0), 0xF7} - {0xC4, 0xC8, 0xCC}
_JPEG_SCAN, _JPEG_APP14 = 0xDA, 0xEE
# JPEG 2000: a marker, and the numbers of two colour spaces.
_CODING_STYLE, _SYCC, _CMYK = 0x52, b"\0\0\0\x12", b"\0\0\0\x0c"
_EXR_DTYPES = ("uint32", "float16", "float32")
_EXR_DEEP, _EXR_MULTIPART = 0x800, 0x1000


def format_of(data: bytes) -> str:
    """Empty for one that we do not know."""
    return next((name for name, magic in _PATTERNS.items() if magic.match(data)), "")


def max_pixels() -> int:
    text = os.environ.get("TFIO_MAX_IMAGE_PIXELS") or str(1 << 28)
    if not text.isdecimal() or int(text) >= 1 << 56:
        raise ValueError(f"TFIO_MAX_IMAGE_PIXELS must be a number of pixels, not {text!r}.")
    return int(text)


def check_pixels(pixels: int, channels: int = 1) -> None:
    """Each four channels count as a pixel."""
    if pixels < 1 or channels < 1:
        raise ValueError("it claims to have no pixels, so it is damaged.")
    if (claimed := pixels * -(-channels // 4)) > max_pixels():
        raise ValueError(
            f"it claims {claimed} pixels, and the limit is {max_pixels()}. If that is right, "
            "raise TFIO_MAX_IMAGE_PIXELS."
        )


def check(format: str, data: bytes) -> tuple[int, int]:
    """The height and width, once they have passed the limit."""
    with _parsing():
        height, width, channels = _SIZES[format](data)
    check_pixels(max(height, 0) * max(width, 0), channels)
    return height, width


@contextlib.contextmanager
def _parsing() -> Iterator[None]:
    try:
        yield
    except (struct.error, LookupError):
        raise ValueError(CUT_SHORT) from None


def _webp(data: bytes) -> tuple[int, int, int]:
    if len(data) < 8 + struct.unpack_from("<I", data, 4)[0]:
        raise ValueError(CUT_SHORT)
    if data[12:16] == b"VP8X":
        width, height = (int.from_bytes(data[at : at + 3], "little") + 1 for at in (24, 27))
    elif data[12:16] == b"VP8L":
        (bits,) = struct.unpack_from("<I", data, 21)
        width, height = (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
    else:
        width, height = (size & 0x3FFF for size in struct.unpack_from("<HH", data, 26))
    return height, width, 4


def _png(data: bytes) -> tuple[int, int, int]:
    width, height = struct.unpack_from(">II", data, 16)
    return height, width, 4


@dataclasses.dataclass(frozen=True)
class JpegFrame:
    bits: int
    height: int
    width: int
    channels: int
    is_lossless: bool
    has_adobe_marker: bool


def jpeg_frame(data: bytes) -> JpegFrame:
    """What the segments before the first scan say."""
    at, size, is_lossless, is_adobe = 2, None, False, False
    while marker := _JPEG_MARKER.search(data, at):
        code, at = marker[0][1], marker.end()
        if code in _JPEG_FRAMES and size is None:
            size, is_lossless = struct.unpack_from(">BHHB", data, at + 2), code & 3 == 3
        is_adobe |= code == _JPEG_APP14 and data.startswith(b"Adobe", at + 2)
        # libjpeg would paint what is missing grey.
        if code == _JPEG_SCAN and size and data.rfind(b"\xff\xd9") > at:
            bits, height, width, channels = size
            return JpegFrame(bits, height, width, channels, is_lossless, is_adobe)
        if not 0xD0 <= code <= 0xD9 and code != 1:
            at += struct.unpack_from(">H", data, at)[0]
    raise ValueError(CUT_SHORT)


def _jpeg(data: bytes) -> tuple[int, int, int]:
    frame = jpeg_frame(data)
    return frame.height, frame.width, frame.channels


def _boxes(data: bytes, at: int, end: int) -> Iterator[tuple[bytes, int, int]]:
    """The name of each ISO box, and where its contents start and end."""
    while at + 8 <= end:
        (size, name), start = struct.unpack_from(">I4s", data, at), at + 8
        if size == 1:
            (size,), start = struct.unpack_from(">Q", data, start), start + 8
        stop = at + size if size else end
        if stop < start:
            raise ValueError(CUT_SHORT)
        yield name, start, min(stop, end)
        at = stop


def _inside(data: bytes, *path: bytes) -> list[int]:
    spans = [(0, len(data))]
    for wanted in path:
        # `meta` starts with a version and flags.
        boxes = (box for span in spans for box in _boxes(data, *span))
        spans = [
            (start + 4 * (name == b"meta"), end) for name, start, end in boxes if name == wanted
        ]
    return [start for start, _ in spans]


def _codestream(data: bytes) -> int:
    return 0 if data[0] == 0xFF else _inside(data, b"jp2c")[0]


def jpeg2000_becomes_rgb(data: bytes) -> bool:
    """Whether OpenJPEG converts the three channels itself, or gives them as they were stored."""
    with _parsing():
        start = _codestream(data)
        colors = _inside(data, b"jp2h", b"colr") if start else []
        is_sycc = any(data[at] == 1 and data[at + 3 : at + 7] == _SYCC for at in colors[:1])
        is_subsampled = data[start + 46] != 1
        at = start + 2
        while data[at + 1] != _CODING_STYLE:
            at += 2 + struct.unpack_from(">H", data, at + 2)[0]
        is_transformed = data[at + 8] != 0
    return is_sycc or is_subsampled or is_transformed


def bits_of(data: bytes, item_bytes: int) -> int:
    """How many bits of each decoded sample are in use."""
    format = format_of(data)
    if format == "JPEG":
        return jpeg_frame(data).bits
    if format == "JPEG 2000":
        return data[_codestream(data) + 42] % 128 + 1
    if format == "AVIF" and item_bytes > 1:
        # Bit 5 of the configuration's third byte tells 12 bits from 10.
        return 12 if data[data.index(b"av1C") + 6] & 0x20 else 10
    return 8 * item_bytes


def has_inks(data: bytes) -> bool:
    """Whether four channels are CMYK, and not RGBA."""
    if format_of(data) == "JPEG 2000" and _codestream(data):
        colors = _inside(data, b"jp2h", b"colr")[:1]
        return any(data[at] == 1 and data[at + 3 : at + 7] == _CMYK for at in colors)
    return format_of(data) == "JPEG"


def _jpeg2000(data: bytes) -> tuple[int, int, int]:
    at = _codestream(data)
    right, bottom, left, top, across, down, _, _, channels = struct.unpack_from(
        ">8IH", data, at + 8
    )
    if data[at : at + 4] != b"\xff\x4f\xff\x51" or not across or not down:
        raise ValueError(CUT_SHORT)
    return bottom - top, right - left, channels


def _avif(data: bytes) -> tuple[int, int, int]:
    starts = _inside(data, b"meta", b"iprp", b"ipco", b"ispe")
    sizes = [struct.unpack_from(">II", data, start + 4) for start in starts]
    for start in _inside(data, b"moov", b"trak", b"tkhd"):
        sizes.append(struct.unpack_from(">H2xH", data, start + (88 if data[start] else 76)))
    width, height = sorted(sizes, key=lambda size: size[0] * size[1])[-1]
    return height, width, 4


def _hdr(data: bytes) -> tuple[int, int, int]:
    if not (found := re.search(rb"\n\r?\n[-+][XY] +(\d{1,10}) +[-+][XY] +(\d{1,10})\s", data)):
        raise ValueError(CUT_SHORT)
    return int(found[1]), int(found[2]), 3


def _gif(data: bytes) -> tuple[int, int, int]:
    width, height = struct.unpack_from("<HH", data, 6)
    return height, width, 4


def _bmp(data: bytes) -> tuple[int, int, int]:
    is_os2 = struct.unpack_from("<I", data, 14) == (12,)
    width, height = struct.unpack_from("<HH" if is_os2 else "<ii", data, 18)
    return abs(height), width, 4


_SIZES = {"WebP": _webp, "PNG": _png, "JPEG": _jpeg, "JPEG 2000": _jpeg2000, "AVIF": _avif}
_SIZES |= {"HDR": _hdr, "GIF": _gif, "BMP": _bmp}


@dataclasses.dataclass(frozen=True)
class ExrPart:
    height: int
    width: int
    #: The dtype of each, in the file's order.
    channels: dict[str, str]


def exr_parts(data: bytes) -> list[ExrPart]:
    """A header is a run of (name, type, size, value), ended by an empty name. So is the list."""
    parts: list[ExrPart] = []
    at = 8
    with _parsing():
        (flags,) = struct.unpack_from("<I", data, 4)
        while not parts or (flags & _EXR_MULTIPART and data[at]):
            attributes = {}
            while data[at]:
                name, at = _word(data, at)
                _, at = _word(data, at)
                (size,) = struct.unpack_from("<I", data, at)
                if name in attributes:
                    raise ValueError(CUT_SHORT)
                attributes[name], at = data[at + 4 : at + 4 + size], at + 4 + size
            if flags & _EXR_DEEP or attributes.get("type", b"").startswith(b"deep"):
                raise ValueError("it holds deep data, which no tensor can. Flatten it first.")
            left, top, right, bottom = struct.unpack("<4i", attributes["dataWindow"])
            size = max(bottom - top + 1, 0), max(right - left + 1, 0)
            parts.append(ExrPart(*size, _exr_channels(attributes["channels"])))
            at += 1
    return parts


def _exr_channels(data: bytes) -> dict[str, str]:
    channels, at = {}, 0
    while data[at]:
        name, at = _word(data, at)
        channels[name], at = _EXR_DTYPES[struct.unpack_from("<I", data, at)[0]], at + 16
    return channels


def _word(data: bytes, at: int) -> tuple[str, int]:
    if (end := data.find(b"\0", at, at + 256)) < 0:
        raise ValueError(CUT_SHORT)
    return data[at:end].decode(errors="replace"), end + 1


def pnm_dtype(data: bytes) -> str:
    found = re.match(rb"P[2356](?:(?:\s|#[^\r\n]*[\r\n])+0*([1-9]\d{0,9})){3}", data)
    return "uint16" if found and int(found[1]) > 255 else "uint8"
