"""`tfio.image.dicom_tags`: the number of each DICOM tag, by its keyword."""

from __future__ import annotations

import functools
import re

import numpy as np

from tensorflow_io.python.extras import require

# Older keywords were the standard's names run together. Most differ from today's only in case, or
# by a possessive, as in PatientsName. These are the rest.
_RENAMED = {
    "ExposureinAs": "ExposureInuAs",
    "ExposureTimeinS": "ExposureTimeInuS",
    "FrameNumbersofInterestFOI": "FrameNumbersOfInterest",
    "RadiusAlongtheWedge": "RadiusAlongWedge",
    "Version": "DICOSVersion",
    "ViewOrientationModifier": "ViewOrientationModifierCodeSequence",
    "XRayTubeCurrentinA": "XRayTubeCurrentInuA",
}
_OWNER = re.compile(
    "(Creator|Enterer|Manufacturer|Mother|Patient|Performer|Person|Physician)s(?=[A-Z])"
)


def _keywords() -> dict[str, int]:
    return require("pydicom.datadict", "dicom").keyword_dict


@functools.cache
def _lowered() -> dict[str, int]:
    return {keyword.lower(): tag for keyword, tag in _keywords().items() if keyword}


def tag_of(name: str) -> int | None:
    if name and name in _keywords():
        return _keywords()[name]
    spellings = name, _RENAMED.get(name, name), _OWNER.sub(r"\1", name)
    return next((_lowered()[x.lower()] for x in spellings if x.lower() in _lowered()), None)


class _Tags:
    """Each attribute is an `np.uint32`, with the tag's group in its high half."""

    def __getattr__(self, name: str) -> np.uint32:
        if name.startswith("_") or (tag := tag_of(name)) is None:
            raise AttributeError(f"DICOM has no tag with the keyword {name!r}.")
        return np.uint32(tag)

    def __dir__(self) -> list[str]:
        return [keyword for keyword in _keywords() if keyword]


dicom_tags = _Tags()
