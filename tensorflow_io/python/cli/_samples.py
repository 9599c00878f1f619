"""What `inspect` and `verify` know of files that are no tables: media, reads and loose arrays."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tensorflow_io.python import storage
from tensorflow_io.python.cli import _tables
from tensorflow_io.python.sources import locations
from tensorflow_io.python.sources.errors import blaming
from tensorflow_io.python.sources.files import detection, opening
from tensorflow_io.python.sources.files.inputs import InputFile
from tensorflow_io.python.sources.images import headers

SUFFIXES = {
    "image": ".avif .bmp .exr .gif .hdr .jp2 .jpeg .jpg .pbm .pgm .png .ppm .tif .tiff .webp",
    "sound": ".aac .aif .aiff .au .flac .m4a .mp3 .oga .ogg .opus .wav",
    "video": ".avi .m4v .mkv .mov .mp4 .mpeg .mpg .webm",
    "DICOM": ".dcm .dicom",
    "FASTQ": ".fastq .fq",
}
_KIND_BY_SUFFIX = {suffix: kind for kind, text in SUFFIXES.items() for suffix in text.split()}
_SIGNATURES = {
    "DICOM": rb".{128}DICM",
    "sound": rb"(RIFF|RF64).{4}WAVE|fLaC[\0\x80]|OggS\0|ID3[\2-\4]\0",
    "video": rb".{4}ftyp|\x1a\x45\xdf\xa3|RIFF.{4}AVI ",
    "FASTQ": rb"@[^\n]*\n[A-Za-z.]+\r?\n\+",
}
_FILES_ASKED = 16


def find(urls: Sequence[str], reading: Mapping[str, Any]) -> list[InputFile] | None:
    """The files, if they are mostly of these kinds. None if they are to be read as a table."""
    if any(value for name, value in reading.items() if name != "skip_bad_files"):
        return None
    try:
        entries = storage.expand([locations.normalize(url) for url in urls])
    except (OSError, ValueError):
        # Opening the table gives the error, or finds files by a layout's own rules.
        return None
    files = [InputFile(each.url, each.size, each.version) for each in entries]
    kinds = [kind_of(file) for file in files[:: max(1, len(files) // _FILES_ASKED)]]
    # A table may have a picture for its README, and each picture may have a file for its label.
    tables = sum(detection.by_suffix(x.suffix) not in (None, "csv", "json", "hdf5") for x in files)
    return files if 3 * sum(map(bool, kinds)) >= len(kinds) > 0 == tables else None


def kind_of(file: InputFile) -> str | None:
    if kind := _KIND_BY_SUFFIX.get(file.suffix):
        return kind
    named = detection.by_suffix(file.suffix)
    with contextlib.suppress(*opening.DAMAGE):
        if named == "hdf5":
            arrays = _hdf5(file).datasets.values()
            return "HDF5" if len({each.shape[0] for each in arrays if each.shape}) > 1 else None
        if named is None and b"\0" in file.head and headers.format_of(file.head):
            return "image"
        if named is None:
            return next((k for k, x in _SIGNATURES.items() if re.match(x, file.head, re.S)), None)
    return None


def describe(file: InputFile, kind: str, decodes_all: bool) -> list[str]:
    """A line for each stream or array of a file. Raises ValueError, naming it, if it is damaged."""
    try:
        with blaming(file.name):
            return _DESCRIBERS[kind](file, decodes_all)
    except (EOFError, NotImplementedError, MemoryError) as error:
        raise ValueError(str(error)) from error


def _image(file: InputFile, decodes_all: bool) -> list[str]:
    from tensorflow_io.python.sources.images import codecs, files, pictures

    data = files.contents(file)
    format = headers.format_of(data)
    if format == "PNM":
        pixels = pictures.picture(data, 0, 3, b"uint16")[0]
        return [f"PNM, {pixels.shape[0]} high, {pixels.shape[1]} wide"]
    pages = len(files.pages_of(file)) if format == "TIFF" else 1
    for page in reversed(range(pages if decodes_all else 1)):
        pixels = codecs.decode(data, page, b"")[0]
    return [f"{format}, {_tensor(pixels)}" + f", {pages} pages" * (pages > 1)]


def _dicom(file: InputFile, decodes_all: bool) -> list[str]:
    from tensorflow_io.python.sources.images import dicom, dicom_values, files

    data = files.contents(file)
    elements = dicom.read(data, pixels=False)
    modality = elements.get("Modality") or "no modality"
    if "Rows" not in elements:
        return [f"{modality}, no image"]
    pixels = dicom_values.image(data, b"float32", b"preserve", b"strict")[0]
    return [f"{modality}, {list(pixels.shape)}, from {pixels.min():g} to {pixels.max():g}"]


def _media(file: InputFile, decodes_all: bool) -> list[str]:
    from tensorflow_io.python.sources.media import containers, ffmpeg_audio, streams

    media, lines = containers.Media.at(file.url), []
    with media.open("audio" if kind_of(file) == "sound" else "video") as container:
        found = containers.streams_of(container).items()
        codecs = {name: each.codec_context and each.codec_context.name for name, each in found}
        length = f", {container.duration / 1e6:.2f} s" if container.duration else ""
    if not codecs:
        raise ValueError("it holds neither sound nor video. Check that it is the right file.")
    for name, codec in codecs.items():
        pieces: Any = ()
        if name.startswith("a"):
            sound = ffmpeg_audio.AudioStream(media, name)
            plural = "s" * (sound.channels > 1)
            facts, pieces = f"{sound.rate} Hz, {sound.channels} channel{plural}", sound.pieces()
        elif name.startswith("v"):
            video = streams.VideoStream(media, name)
            facts, pieces = f"frames of {list(video.fields[0].shape or ())}", video.frames()
        else:
            facts = "subtitles"
        for _ in pieces if decodes_all else ():
            pass
        lines.append(f"{name} {codec}, {facts}{length}")
    return lines


def _fastq(file: InputFile, decodes_all: bool) -> list[str]:
    from tensorflow_io.python.sources.formats.fastq import Fastq

    count, longest = 0, 0
    for sequences, _ in Fastq(storage.glob_escape(file.url)).runs(0):
        if count and not decodes_all:
            return [f"over {count} reads, the first of up to {longest} bases"]
        count, longest = count + len(sequences), max(longest, *map(len, sequences))
    return [f"{count} reads of up to {longest} bases"]


def _arrays(file: InputFile, decodes_all: bool) -> list[str]:
    opened, lines = _hdf5(file), []
    for path in opened.readable:
        name = "/" + "/".join(path)
        reading = _tables.arguments("hdf5", (), ()) | {"options": {"datasets": [name]}}
        table = _tables.open_with([file.url], reading)
        for _ in _tables.batches(table) if decodes_all else ():
            pass
        dtypes = ", ".join(leaf.dtype for _, leaf in table.columns)
        lines.append(f"{name} {dtypes} {list(opened.datasets[path].shape)}")
    return lines


def _hdf5(file: InputFile) -> Any:
    with blaming(file.name):
        return opening.open_shared(file, "hdf5", {})


def _tensor(values: Any) -> str:
    return f"{values.dtype} {list(values.shape)}"


_DESCRIBERS: dict[str, Callable[[InputFile, bool], list[str]]] = {
    "image": _image,
    "sound": _media,
    "video": _media,
    "DICOM": _dicom,
    "FASTQ": _fastq,
    "HDF5": _arrays,
}
