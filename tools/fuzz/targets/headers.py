"""The parts of image and DICOM files that we read in Python before any codec does."""

from __future__ import annotations

import io
import struct
from collections.abc import Iterator

from tensorflow_io.python.sources.images import dicom, dicom_frames, directories, headers
from tools.fuzz import Target


def _parse(data: bytes) -> None:
    format = headers.format_of(data)
    if format == "TIFF":
        list(directories.pages(io.BytesIO(data)))
    elif format == "EXR":
        headers.exr_parts(data)
    elif format == "PNM":
        headers.pnm_dtype(data)
    elif format:
        headers.check(format, data)
    elif data[:1] == b"[":
        dicom.path_of(data)
    elif data[:1] == b"R":
        dicom_frames.rle(data[1:], (2, 2, 1), 2)
    else:
        dicom.check_inflated(data)


def _seeds() -> Iterator[bytes]:
    from tests.images import samples

    small = samples.picture(2, 2)
    for format in ("AVIF", "BMP", "GIF", "JPEG", "JPEG2000", "PNG", "PPM", "TIFF", "WEBP"):
        yield samples.pillow(small, format)
    yield from (samples.pillow(small, format, small[::-1]) for format in ("AVIF", "WEBP"))
    yield samples.tiff(small, small, bigtiff=True, byteorder=">", tile=(16, 16), compression="zlib")
    yield samples.exr(*[{"R": small[..., 0].astype("f2")}] * 2)
    yield samples.hdr(small.astype("f4"))
    yield samples.dicom(small[None, ..., :1], syntax=samples.uid.DeflatedExplicitVRLittleEndian)
    yield b"[0x0008,0x1115][0][PatientsName]"
    yield b"R" + struct.pack("<3I52x", 2, 64, 66) + b"\xfd\7\3abcd\0"


TARGETS = [Target("image-headers", _seeds, _parse)]
