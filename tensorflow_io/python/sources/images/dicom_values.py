"""What DICOM's stored samples mean: true values, and display values."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np

from tensorflow_io.python.extras import require
from tensorflow_io.python.sources import registry
from tensorflow_io.python.sources.images import dicom
from tensorflow_io.python.sources.images import dicom_elements as elements
from tensorflow_io.python.sources.images.dicom_frames import frames_of, table_bits
from tensorflow_io.python.sources.images.errors import decoding

# X-ray angiography and fluoroscopy. Their modality table undoes a logarithm, so is not shown.
_SHOWN_AS_STORED = {f"1.2.840.10008.5.1.4.1.1.12.{number}" for number in (1, 2, 3)}
_OVERLAYS = range(0x6000, 0x6020, 2)
# Making an object of each other element would take as long as decoding the pixels.
_IMAGE_TAGS = [
    0x00080016,
    *(group << 16 | x for group in _OVERLAYS for x in (0x10, 0x11, 0x15, 0x40, 0x50, 0x51, 0x3000)),
    *(0x00280000 + each for each in (2, 4, 6, 8, 0x10, 0x11, 0x100, 0x101, 0x103, 0x1052, 0x1053)),
    *(0x00281000 + kind + color for kind in (0x100, 0x200, 0x220) for color in (1, 2, 3)),
    *(0x00283000, 0x20500020, 0x52009229, 0x52009230, 0x7FE00008, 0x7FE00009, 0x7FE00010),
]


@registry.function("dicom.image")
def image(data: bytes, dtype: bytes, scale: bytes, on_error: bytes) -> list[np.ndarray]:
    wanted, lossy = np.dtype(dtype.decode()), on_error == b"lossy"
    try:
        with decoding("DICOM file"):
            dataset = dicom.read(data, True, _IMAGE_TAGS)
            if scale == b"preserve" and wanted.kind != "u":
                return [true_values(dataset, wanted, lossy)]
            return [_display_values(dataset, wanted, scale == b"auto", lossy)]
    except ValueError as error:
        if on_error == b"strict":
            raise
        message = f"{error} It was skipped, and the tensor is empty; on_error='strict' raises."
        warnings.warn(message, stacklevel=1)
        return [np.zeros((0, 0, 0, 0), wanted)]


def true_values(dataset: Any, dtype: np.dtype, lossy: bool) -> np.ndarray:
    """Stored values through the modality transform: Hounsfield units, for CT."""
    values, bits = frames_of(dataset)
    if values.shape[3] == 1 and elements.items(dataset, "ModalityLUTSequence"):
        values = require("pydicom.pixels", "dicom").apply_modality_lut(values, dataset)
    elif values.shape[3] == 1:
        lines = np.array([_rescale(dataset, frame) for frame in range(len(values))])
        if (lines != (1, 0)).any():
            # float32 is twice as fast, and exact for the whole numbers of nearly every CT.
            exact = bits <= 16 and (lines % 1 == 0).all() and (abs(lines) <= (128, 1 << 22)).all()
            slopes, intercepts = lines.T[..., None, None, None].astype("f4" if exact else "f8")
            values = values * slopes
            values += intercepts
    if np.can_cast(values.dtype, dtype):
        return values.astype(dtype, copy=False)
    limits: Any = np.finfo(dtype) if dtype.kind == "f" else np.iinfo(dtype)
    whole = np.rint(values) if dtype.kind != "f" and values.dtype.kind == "f" else values
    low, high = whole.min().item(), whole.max().item()
    if not lossy and (
        low < float(limits.min)
        or high > float(limits.max)
        or (whole is not values and (whole != values).any())
    ):
        raise ValueError(
            f"{dtype} cannot hold its values, which run from {values.min()} to {values.max()}. "
            "Pass dtype=tf.float32."
        )
    return (whole.astype(np.float64).clip(limits.min, limits.max) if lossy else whole).astype(dtype)


def group_item(dataset: Any, frame: int, name: str) -> Any:
    """Where a frame's settings are: enhanced files keep them in functional groups."""
    for groups, index in (
        ("PerFrameFunctionalGroupsSequence", frame),
        ("SharedFunctionalGroupsSequence", 0),
    ):
        items = elements.items(dataset, groups)
        if index < len(items) and (found := elements.items(items[index], name)):
            return found[0]
    return dataset


def _rescale(dataset: Any, frame: int) -> tuple[float, float]:
    item = group_item(dataset, frame, "PixelValueTransformationSequence")
    slope, intercept = _line(item)
    return slope or 1, intercept or 0


def _line(item: Any) -> tuple[float | None, float | None]:
    slope, intercept = (elements.number(item, key) for key in ("RescaleSlope", "RescaleIntercept"))
    # Beyond this, a sample of 64 bits could become infinite.
    if max(abs(slope or 0), abs(intercept or 0)) > 1e280:
        raise ValueError(f"its RescaleSlope {slope} or RescaleIntercept {intercept} is damaged.")
    return slope, intercept


def _display_values(dataset: Any, dtype: np.dtype, stretch: bool, lossy: bool) -> np.ndarray:
    frames, bits = frames_of(dataset)
    if frames.dtype.kind == "f" or bits > 32:
        raise ValueError(
            "its pixels have no display values. Pass a float dtype, and scale='preserve'."
        )
    # With few bits, it is cheaper to work out each possible value once.
    tabled = frames.itemsize <= 2 and frames.size > 1 << bits
    low = -(1 << bits - 1) if frames.dtype.kind == "i" else 0
    values = np.roll(np.arange(low, low + (1 << bits)), low) if tabled else frames.astype(np.int64)
    high, depth, room = low + (1 << bits) - 1, bits, 8 * dtype.itemsize
    inverse = False
    if frames.shape[3] == 1:
        values, low, high, depth = _modality(dataset, values, low, high, bits)
        usual = "INVERSE" if dataset.get("PhotometricInterpretation") == "MONOCHROME1" else ""
        inverse = (dataset.get("PresentationLUTShape") or usual) == "INVERSE"
    if depth > room and not lossy:
        if bits > room:
            raise ValueError(
                f"its {bits} bits do not fit {dtype}. Pass a wider dtype, or on_error='lossy'."
            )
        # Only the rescaling made it wider, so no value is lost.
        depth = room
    first, last = ((1 << depth) - 1, 0) if inverse else (0, (1 << depth) - 1)
    shown: Any = (first + (values - low) * ((last - first + 1) / (high - low + 1))).astype(
        np.uint64
    )
    overlaid = _overlays(dataset, frames.shape)
    if overlaid is not None:
        shown, tabled = shown.take(frames, mode="wrap") if tabled else shown, False
        shown[overlaid] = (1 << depth) - 1
    if dtype.kind == "f":
        shown = shown / ((1 << depth) - 1)
    elif stretch:
        shown = (
            shown << np.uint64(room - depth) if room > depth else shown >> np.uint64(depth - room)
        )
        shown = shown ^ np.uint64((dtype.kind == "i") << room - 1)
    else:
        shown = shown.clip(0, np.iinfo(dtype).max)
    shown = shown.astype(dtype)
    return shown.take(frames, mode="wrap") if tabled else shown


def _overlays(dataset: Any, shape: tuple[int, ...]) -> np.ndarray | None:
    """The pixels under the annotations that are drawn over a grey image."""
    groups = [group for group in _OVERLAYS if group << 16 | 0x3000 in dataset]
    groups = [group for group in groups if elements.text(dataset, group << 16 | 0x40) == "G"]
    if not groups or shape[3] != 1:
        return None
    covered = np.zeros(shape[:3], bool)
    for group in groups:
        rows, columns, count, first = (
            elements.whole(dataset, group << 16 | tag, 1) or 1 for tag in (0x10, 0x11, 0x15, 0x51)
        )
        packed = elements.binary(dataset, group << 16 | 0x3000)
        if min(rows, columns, count) < 0 or 8 * len(packed) < count * rows * columns:
            raise ValueError("an overlay does not have the size that it claims.")
        bits = np.unpackbits(np.frombuffer(packed, "u1"), bitorder="little")
        planes = bits[: count * rows * columns].reshape(count, rows, columns)
        corner = [first, *elements.numbers(dataset, group << 16 | 0x50, 2)]
        origin = np.clip(np.array(corner, float), -(1 << 31), 1 << 31).astype(np.int64) - 1
        places = np.argwhere(planes) + origin
        covered[tuple(places[((places >= 0) & (places < shape[:3])).all(1)].T)] = True
    return covered


def _modality(dataset: Any, values: np.ndarray, low: int, high: int, bits: int) -> tuple[Any, ...]:
    """The values after the modality transform, the range that they can have, and its bits."""
    if elements.text(dataset, "SOPClassUID") in _SHOWN_AS_STORED:
        return values, low, high, bits
    if tables := elements.items(dataset, "ModalityLUTSequence"):
        depth = table_bits(tables[0], "LUTDescriptor")
        values = require("pydicom.pixels", "dicom").apply_modality_lut(values, dataset)
        return values.astype(np.int64), 0, (1 << depth) - 1, depth
    slope, intercept = _line(group_item(dataset, 1 << 31, "PixelValueTransformationSequence"))
    if slope is None or intercept is None:
        return values, low, high, bits
    slope = slope or 1
    least, most = sorted((low * slope + intercept, high * slope + intercept))
    if least >= 0:
        depth = int(most).bit_length()
    else:
        depth = 1 + max(int(-least) - 1, int(abs(most))).bit_length()
    values = np.trunc(values * slope + intercept).clip(least, most)
    return values, least, most, min(max(depth, 1), 32)
