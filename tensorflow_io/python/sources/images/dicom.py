"""DICOM files, and the text of their elements."""

from __future__ import annotations

import io
import re
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from tensorflow_io.python.extras import require
from tensorflow_io.python.sources import registry
from tensorflow_io.python.sources.base import Strings
from tensorflow_io.python.sources.images.dicom_tags import tag_of
from tensorflow_io.python.sources.images.errors import decoding
from tensorflow_io.python.sources.images.headers import CUT_SHORT
from tensorflow_io.python.sources.media.containers import check_size

_PIXEL_GROUP = 0x7FE00000
_UNDEFINED_LENGTH = 0xFFFFFFFF
_DEFLATED = b"1.2.840.10008.1.2.1.99"
_TAG = r"(?:0x)?([0-9a-f]{1,4}) *, *(?:0x)?([0-9a-f]{1,4})"
_FREE_TEXT = {"LT", "ST", "UR", "UT"}
_TEXT = {"AE", "AS", "CS", "DA", "DS", "DT", "IS", "LO", "PN", "SH", "TM", "UC", "UI"}
_WORDS = {"OW": "<u2", "OL": "<u4", "OF": "<f4", "OD": "<f8", "OV": "<u8"}


def is_dicom(data: bytes) -> bool:
    """Some files lack the preamble, and start with an element of group 2 or 8."""
    return data[128:132] == b"DICM" or (
        data[:2] in (b"\2\0", b"\x08\0", b"\0\x08") and len(data) > 8
    )


def read(data: bytes, pixels: bool, tags: Sequence[int] | None = None) -> Any:
    """A pydicom Dataset; given `tags`, of those elements only."""
    if not is_dicom(data):
        raise ValueError(f"it is not DICOM, but starts with {data[:12]!r}.")
    check_inflated(data)
    pydicom, file = require("pydicom", "dicom"), io.BytesIO(data)
    dataset = pydicom.dcmread(file, stop_before_pixels=not pixels, force=True, specific_tags=tags)
    # pydicom takes the end of the file for the end of whatever it was reading or skipping.
    short = (
        len(x.value or b"") < x.length < _UNDEFINED_LENGTH for x in dataset.values() if x.is_raw
    )
    if file.tell() > len(data) or any(short) or not (dataset or dataset.file_meta):
        raise ValueError(CUT_SHORT)
    return dataset


def check_inflated(data: bytes) -> None:
    """pydicom inflates a deflated file with no limit."""
    # Find the end of the meta group, whose elements are explicit and little-endian.
    at = 132 if data[128:132] == b"DICM" else 0
    while data[at : at + 2] == b"\2\0":
        long = data[at + 4 : at + 6] in (b"OB", b"UN", b"UR", b"OW", b"UT")
        size = int.from_bytes(data[at + 8 : at + 12] if long else data[at + 6 : at + 8], "little")
        at += size + (12 if long else 8)
    if _DEFLATED not in data[:at]:
        return
    state, rest, size = zlib.decompressobj(-zlib.MAX_WBITS), data[at:], 0
    while rest and not state.eof:
        try:
            size += len(state.decompress(rest, 1 << 24))
        except zlib.error:
            raise ValueError(CUT_SHORT) from None
        check_size(size, "The inflated DICOM file")
        rest = state.unconsumed_tail


@registry.function("dicom.data")
def texts(data: bytes, tags: Any) -> list[Strings]:
    wanted = np.asarray(tags, object)
    paths = [path_of(tag) for tag in wanted.ravel().tolist()]
    firsts = [path[0] for path in paths]
    # The type of some elements depends on others: private ones on their creator, for one.
    simple = all(len(path) == 1 and not path[0] >> 16 & 1 for path in paths)
    chosen = [*firsts, 0x00280100, 0x00280103] if simple else None
    with decoding("DICOM file"):
        dataset = read(data, max(firsts, default=0) >= _PIXEL_GROUP, chosen)
        return [Strings.of([_text_at(dataset, path) for path in paths], wanted.shape)]


def path_of(tag: int | bytes) -> list[int]:
    """Tags, with the index of an item between each two."""
    if isinstance(tag, int):
        return [tag]
    text = tag.decode(errors="replace").strip()
    steps = re.split(r"\] *\[", text[1:-1]) if text[:1] + text[-1:] in ("[]", "()") else [text]
    path = []
    for place, step in enumerate(map(str.strip, steps)):
        if place % 2:
            path.append(int(step) if re.fullmatch("[0-9]{1,9}", step) else None)
        else:
            found = re.fullmatch(_TAG, step, re.I)
            path.append(int(found[1], 16) << 16 | int(found[2], 16) if found else tag_of(step))
    if None in path or len(path) % 2 == 0:
        raise ValueError(
            f"{text!r} is not a DICOM tag. Write '0x0020,0x000e', a keyword, or a path such as "
            "'[0x0008,0x1115][0][0x0008,0x1155]'."
        )
    return [step or 0 for step in path]


def _text_at(dataset: Any, path: list[int]) -> bytes:
    dataset = dataset.file_meta if path[0] >> 16 == 2 else dataset
    for tag, index in zip(path[:-1:2], path[1::2], strict=True):
        if tag not in dataset or dataset[tag].VR != "SQ" or index >= len(dataset[tag].value):
            return b""
        dataset = dataset[tag].value[index]
    if (tag := path[-1]) not in dataset:
        return b""
    raw, known = dataset.get_item(tag), require("pydicom.datadict", "dicom").DicomDictionary
    kind = raw.VR or known.get(tag, [None])[0]
    # Text stays in the file's own character set.
    if raw.is_raw and kind in _FREE_TEXT:
        return (raw.value or b"").rstrip(b" \0")
    if raw.is_raw and kind in _TEXT:
        return b"\\".join(each.strip(b" \0") for each in (raw.value or b"").split(b"\\"))
    return _formatted(dataset[tag]).encode()


def _formatted(element: Any) -> str:
    kind, value = element.VR[-2:], element.value
    if kind == "SQ":
        raise ValueError(f"{element.tag} is a sequence. Give the path to a tag inside it.")
    if element.is_empty:
        return ""
    values = value if element.VM > 1 else [value]
    if isinstance(value, bytes):
        if kind not in _WORDS:
            return value.hex("\\")
        values = np.frombuffer(value, _WORDS[kind]).tolist()
    if kind == "AT":
        return "\\".join(f"({tag.group:04x},{tag.element:04x})" for tag in values)
    form = {"OW": "{:04x}", "FL": "{:.9g}", "OF": "{:.9g}"}
    if kind in ("FD", "OD"):
        return "\\".join(repr(each).removesuffix(".0") for each in values)
    return "\\".join(map(form.get(kind, "{!s}").format, values))
