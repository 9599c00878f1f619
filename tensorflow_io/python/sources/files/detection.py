"""The formats, and how a file's content and name tell which it is."""

from __future__ import annotations

import dataclasses
import importlib
import inspect
import re
from typing import Any

from tensorflow_io.python.sources.files.inputs import InputFile, open_zip


@dataclasses.dataclass(frozen=True)
class Format:
    #: "module:class" in sources/formats.
    reader: str
    suffixes: str
    #: Matches the start of every such file.
    magic: bytes | None = None


# SavedModels hold these names and the readers' option names, so none may change.
FORMATS = {
    "parquet": Format("parquet:ParquetFile", ".parquet .parq .pq", rb"PAR[1E]"),
    "arrow": Format(
        "arrow:ArrowFile",
        ".arrow .arrows .feather .ipc",
        # Before Arrow 0.15 a stream had no mark: a length, then the start of a FlatBuffers table.
        rb"ARROW1|FEA1|\xff\xff\xff\xff|.{3}\0[\x10\x14]\0\0\0(\0\0){0,3}[\n\x0c]\0.\0",
    ),
    "orc": Format("orc:OrcFile", ".orc", rb"ORC"),
    "avro": Format("avro:AvroFile", ".avro", rb"Obj\x01"),
    "hdf5": Format(
        "hdf5:Hdf5File", ".h5 .hdf5 .he5 .hdf", rb"(|.{512}|.{1024}|.{2048})\x89HDF\r\n\x1a\n"
    ),
    "numpy": Format("numpy:NumpyFile", ".npy .npz", rb"\x93NUMPY"),
    "lmdb": Format("lmdb:LmdbFile", ".mdb .lmdb", rb"(.{16}|.{24})\xde\xc0\xef\xbe"),
    "pcap": Format(
        "pcap:PcapFile",
        ".pcap .pcapng .cap",
        rb"(\xd4\xc3|\x4d\x3c)\xb2\xa1|\xa1\xb2(\xc3\xd4|\x3c\x4d)|\n\r\r\n.{4}(M<\+\x1a|\x1a\+<M)",
    ),
    "tar": Format("archives:TarFile", ".tar .tgz", rb".{257}ustar[\0 ]"),
    "zip": Format("archives:ZipFile", ".zip", rb"PK(\x03\x04|\x05\x06)"),
    "tfrecord": Format("tfrecord:TFRecordFile", ".tfrecord .tfrecords .tfrec"),
    "array_record": Format(
        "array_record:ArrayRecordFile",
        ".array_record .arrayrecord .array-record",
        rb"\x83\xaf\x70\xd1\x0d\x88\x4a\x3f\0{8}\x40\0{7}",
    ),
    "csv": Format("csv:CsvFile", ".csv .tsv .tab .psv"),
    "json": Format("json:JsonFile", ".json .jsonl .ndjson"),
    "libsvm": Format("libsvm:LibsvmFile", ".libsvm .svm .svmlight"),
    # Nothing in a file tells these two, so they are read only when asked for.
    "text": Format("text:TextFile", ""),
    "raw": Format("raw:RawFile", ""),
    "tfds": Format("tfds:TfdsFile", ""),
}
_ALIASES = {"webdataset": "tar", "h5": "hdf5"}
_BY_SUFFIX = {suffix: name for name, each in FORMATS.items() for suffix in each.suffixes.split()}
# These may begin with something else: a block of the user's own, or an older kind of header.
_MAGIC_OPTIONAL = ("hdf5", "tar", "zip", "numpy")
_SHARD_NUMBER = re.compile(r"(?<=record)-\d+-of-\d+$")
_CONTROL = re.compile(rb"[\0-\x08\x0e-\x19]")
_JSON = re.compile(r'\s*(\{\s*["}]|\[\s*[\[{\]"])')
_LIBSVM = re.compile(r"(\s*#.*)*(\s*[-+.\de]+[ \t]*\r?\n)*\s*[-+.\de]+[ \t]+(qid|\d+):[-+.\d]")


def canonical(name: str) -> str:
    """A format's own name, given that or a suffix."""
    key = str(name).lower().lstrip(".")
    found = key if key in FORMATS else _ALIASES.get(key) or _BY_SUFFIX.get(f".{key}")
    if found is None:
        raise ValueError(f"There is no format {name!r}. The formats are {', '.join(FORMATS)}.")
    return found


def by_suffix(suffix: str) -> str | None:
    return _BY_SUFFIX.get(_SHARD_NUMBER.sub("", suffix))


def reader_of(name: str) -> Any:
    module, _, member = FORMATS[name].reader.partition(":")
    return getattr(
        importlib.import_module(f"tensorflow_io.python.sources.formats.{module}"), member
    )


def options_of(name: str) -> list[str]:
    return list(inspect.signature(reader_of(name).__init__).parameters)[2:]


def detect(file: InputFile) -> str:
    head, named = _head(file), by_suffix(file.suffix)
    found = _by_magic(head)
    if found == "zip" and named != "zip":
        with open_zip(file.ranges()) as archive:
            names = archive.namelist()
        if named == "numpy" or (names and all(name.endswith(".npy") for name in names)):
            return "numpy"
    if found:
        return found
    if reader_of("tfrecord").begins(head):
        return "tfrecord"
    if named:
        return named
    from tensorflow_io.python.sources.files.text import Text

    try:
        text = Text(file, None).start()
    except ValueError:
        raise ValueError(
            f"its format is none of {', '.join(FORMATS)}. Check that it is the right file and "
            "whole, or pass format=."
        ) from None
    return "json" if _JSON.match(text) else "libsvm" if _LIBSVM.match(text) else "csv"


def check(file: InputFile, name: str) -> None:
    """Refuses a file that is plainly not of this format, more clearly than its parser would."""
    if name == "tfrecord" and file.size and not file.head:
        return  # A compressed stream of no records.
    if name in ("raw", "tfds") or (
        name == "text" and (not file.head or file.suffix in (".html", ".htm"))
    ):
        return  # Numbers can spell any signature, and text may be empty or a page's source.
    head = _head(file)
    found, magic = _by_magic(head), FORMATS[name].magic
    refuse_placeholder(head)
    if found and found != name and (found, name) != ("zip", "numpy"):
        raise ValueError(f"it is a {found} file, not {name}. tfio.read tells the format itself.")
    if magic and name not in _MAGIC_OPTIONAL and not re.match(magic, head, re.S):
        raise ValueError(f"it is not a {name} file. Check that it is the right file, and whole.")


def refuse_placeholder(head: bytes) -> None:
    """Refuses what a failed download leaves in a file's place."""
    if head.startswith(b"version https://git-lfs"):
        raise ValueError("it is a Git LFS pointer, not the data. Run `git lfs pull`.")
    if re.match(rb"\s*<(!doctype html|html)", head, re.I):
        raise ValueError("it is a web page, not the data. Use the address of the raw file.")


def described_by(head: bytes, suffix: str) -> str | None:
    """The format of a signature that is no accident: a long one, or one that the name bears out."""
    found = _by_magic(head)
    return found if found in ("numpy", "hdf5", by_suffix(suffix)) else None


def _head(file: InputFile) -> bytes:
    if not file.head:
        raise ValueError(
            "the file is empty. Download or write it again, or pass on_bad_file='skip' to go on "
            "without it."
        )
    return file.head


def _by_magic(head: bytes) -> str | None:
    # A header row may well begin with "ORC" or "PAR1".
    if not _CONTROL.search(head):
        return None
    return next((n for n, f in FORMATS.items() if f.magic and re.match(f.magic, head, re.S)), None)
