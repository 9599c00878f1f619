"""A folder of DICOM slices as one volume."""

from __future__ import annotations

import contextlib
import dataclasses
import warnings
from typing import Any

import numpy as np

from tensorflow_io.python import storage
from tensorflow_io.python.sources import locations, registry, specs
from tensorflow_io.python.sources.errors import blaming
from tensorflow_io.python.sources.images import dicom, headers
from tensorflow_io.python.sources.images import dicom_elements as elements
from tensorflow_io.python.sources.images.dicom_frames import has_pixels
from tensorflow_io.python.sources.images.dicom_values import group_item, true_values
from tensorflow_io.python.sources.images.errors import decoding

# In millimetres, and as a share of the usual gap.
_SAME_PLACE, _UNEVEN = 1e-4, 0.1


@dataclasses.dataclass(frozen=True)
class _Slice:
    name: str
    pixels: np.ndarray
    number: float | None
    position: Any
    orientation: Any
    spacing: Any


@registry.function("dicom.volume")
def volume(urls: Any, series: bytes, dtype: bytes) -> list[np.ndarray]:
    urls = specs.map_text(locations.reveal, specs.as_json_data(urls))
    name = storage.redact(urls if isinstance(urls, str) else urls[0])
    slices: list[_Slice] = []
    found: dict[str, None] = {}
    with contextlib.closing(storage.fetch_objects(storage.expand(urls))) as fetched:
        for url, contents in fetched:
            data, shown = bytes(contents), storage.redact(url)
            if not dicom.is_dicom(data) and not shown.lower().endswith((".dcm", ".dicom", ".ima")):
                continue
            with blaming(shown), decoding("DICOM file"):
                dataset = dicom.read(data, True)
                kind = dataset.file_meta.get("MediaStorageSOPClassUID")
                # Reports and directories lie among the slices. An image with no pixels is damaged.
                if not has_pixels(dataset) and kind and "Image Storage" not in kind.name:
                    continue
                found[uid := str(dataset.get("SeriesInstanceUID", ""))] = None
                if uid == (series.decode() or next(iter(found))):
                    slices += _slices(shown, dataset, np.dtype(dtype.decode()))
                    headers.check_pixels(len(slices) * slices[0].pixels[..., 0].size)
    if not found:
        raise FileNotFoundError(f"There is no DICOM image in {name}.")
    if not slices or (len(found) > 1 and not series):
        raise ValueError(f"{name} holds the series {list(found)}. Choose one with series=.")
    for each in slices:
        if each.pixels.shape != slices[0].pixels.shape:
            raise ValueError(f"{each.name} and {slices[0].name} differ in size, so make no volume.")
    slices, gap = _ordered(slices, name)
    spacing = np.array([gap, *(slices[0].spacing or (np.nan, np.nan))], np.float64)
    return [np.stack([each.pixels for each in slices]), spacing]


def _slices(name: str, dataset: Any, dtype: np.dtype) -> list[_Slice]:
    def numbers(frame: int, group: str, keyword: str, count: int) -> list[float] | None:
        item = group_item(dataset, frame, group)
        is_given = np.shape(item.get(keyword)) == (count,)
        return elements.numbers(item, keyword, count) if is_given else None

    frames = true_values(dataset, dtype, lossy=False)
    number = elements.number(dataset, "InstanceNumber")
    # The frames of a plain multi-frame file have one position between them.
    placed = len(frames) == 1 or "PerFrameFunctionalGroupsSequence" in dataset
    return [
        _Slice(
            name,
            pixels,
            None if number is None else int(number) + frame / len(frames),
            numbers(frame, "PlanePositionSequence", "ImagePositionPatient", 3) if placed else None,
            numbers(frame, "PlaneOrientationSequence", "ImageOrientationPatient", 6),
            numbers(frame, "PixelMeasuresSequence", "PixelSpacing", 2),
        )
        for frame, pixels in enumerate(frames)
    ]


def _ordered(slices: list[_Slice], name: str) -> tuple[list[_Slice], float]:
    """Sorted along the normal of their plane, and the gap between them; or else by number."""
    if len(slices) == 1:
        return slices, np.nan
    placed = all(each.position and each.orientation for each in slices)
    if placed:
        axes = np.array([each.orientation for each in slices])
        if (turned := abs(axes - axes[0]).max(1) > 1e-2).any():
            raise ValueError(
                f"{slices[turned.argmax()].name} and {slices[0].name} are not parallel. Leave out "
                "the one that is a localizer."
            )
        places = np.array([each.position for each in slices]) @ np.cross(axes[0, :3], axes[0, 3:])
    elif all(each.number is not None for each in slices):
        places = np.array([each.number for each in slices])
    else:
        raise ValueError(f"The slices in {name} have neither positions nor numbers to order them.")
    order = places.argsort()
    gaps, slices = np.diff(places[order]), [slices[index] for index in order]
    if gaps.min() < _SAME_PLACE:
        one, other = slices[gaps.argmin() : gaps.argmin() + 2]
        raise ValueError(f"{one.name} and {other.name} are in the same place. Leave one out.")
    if placed and abs(gaps - np.median(gaps)).max() > _UNEVEN * np.median(gaps):
        warnings.warn(
            f"The slices in {name} are from {gaps.min():.4g} to {gaps.max():.4g} mm apart. Check "
            "that none is missing.",
            stacklevel=1,
        )
    return slices, float(np.median(gaps)) if placed else np.nan
