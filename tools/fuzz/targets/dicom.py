"""Whole DICOM files, from their elements to their pixels. The first byte chooses the call."""

from __future__ import annotations

import functools
from collections.abc import Iterator

import numpy as np

from tensorflow_io.python.sources.images import dicom, dicom_values
from tools.fuzz import Target

_TAGS = [b"PatientName", b"Rows", b"PixelData", b"[ModalityLUTSequence][0][LUTData]"]
_CALLS = [
    functools.partial(dicom_values.image, dtype=dtype, scale=scale, on_error=b"strict")
    for dtype, scale in ((b"uint16", b"preserve"), (b"int32", b"preserve"), (b"float32", b"auto"))
] + [functools.partial(dicom.texts, tags=_TAGS)]


def _parse(data: bytes) -> None:
    if data:
        _CALLS[data[0] % len(_CALLS)](data[1:])


def _files() -> Iterator[bytes]:
    from tests.images import samples

    uid, item, rgb = samples.uid, samples.item, np.stack([samples.picture(2, 2)] * 2)
    grey, line = rgb[..., :1].astype("i2"), {"RescaleSlope": 2, "RescaleIntercept": -9}
    yield samples.dicom(grey, 12, syntax=uid.ImplicitVRLittleEndian, PatientName="A^B", **line)
    yield samples.dicom(rgb, color="YBR_FULL", syntax=uid.JPEGBaseline8Bit)
    for syntax in (uid.RLELossless, uid.JPEGLSLossless, uid.JPEG2000Lossless):
        yield samples.dicom(grey, 12, syntax=syntax)
    groups = [item(PixelValueTransformationSequence=[item(**line)])]
    yield samples.dicom(grey, 12, "MONOCHROME1", SharedFunctionalGroupsSequence=groups)
    table = item(LUTDescriptor=[2, 0, 16], LUTData=b"\1\0\2\0")
    yield samples.dicom(rgb[..., :1], ModalityLUTSequence=[table])
    yield samples.palette_dicom(rgb[..., :1], np.ones((256, 3), np.uint16))
    yield samples.overlaid_dicom(rgb[..., :1])


def _seeds() -> Iterator[bytes]:
    return (bytes([call]) + file for file in _files() for call in range(len(_CALLS)))


TARGETS = [Target("dicom", _seeds, _parse)]
