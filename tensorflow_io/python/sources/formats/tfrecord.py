"""TFRecord files, of `tf.train.Example` messages or of any bytes.

record:  length u64, checksum of the length u32, data, checksum of the data u32
"""

from __future__ import annotations

import functools
import itertools
import struct
from collections.abc import Generator, Iterator, Sequence
from typing import Any

import numpy as np

from tensorflow_io.python.extras import require
from tensorflow_io.python.sources.base import Strings
from tensorflow_io.python.sources.columns.casts import conform
from tensorflow_io.python.sources.columns.cells import Cells, batch_of, splits_of
from tensorflow_io.python.sources.columns.leaves import Leaf
from tensorflow_io.python.sources.files.compression import CUT_SHORT
from tensorflow_io.python.sources.files.format import Piece, Rows
from tensorflow_io.python.sources.files.inputs import InputFile
from tensorflow_io.python.sources.files.sampled import SampledFile

_RECORD = Leaf(("record",), "binary")
KINDS = {"bytes_list": "binary", "float_list": "float32", "int64_list": "int64"}


@functools.cache
def _crc32c() -> Any:
    return require("google_crc32c", "tfrecord").value


def checksum(data: bytes) -> bytes:
    crc = _crc32c()(data)
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


@functools.cache
def example_class() -> Any:
    """tf.train.Example, without TensorFlow."""
    descriptors = require("google.protobuf.descriptor_pb2", "tfrecord")
    types = descriptors.FieldDescriptorProto
    file = descriptors.FileDescriptorProto(name="example.proto", syntax="proto3")
    feature = file.message_type.add(name="Feature")
    feature.oneof_decl.add(name="kind")
    items = (types.TYPE_BYTES, types.TYPE_FLOAT, types.TYPE_INT64)
    for number, (name, item) in enumerate(zip(KINDS, items, strict=True), 1):
        values = file.message_type.add(name=name.title())
        values.field.add(name="value", number=1, type=item, label=types.LABEL_REPEATED)
        feature.field.add(name=name, number=number, type_name=values.name, oneof_index=0)
    # On the wire a map is a list of entries, which is faster to walk and keeps its order.
    entry = file.message_type.add(name="Entry")
    entry.field.add(name="key", number=1, type=types.TYPE_STRING)
    entry.field.add(name="value", number=2, type_name="Feature")
    features = file.message_type.add(name="Features")
    features.field.add(name="feature", number=1, type_name="Entry", label=types.LABEL_REPEATED)
    example = file.message_type.add(name="Example")
    example.field.add(name="features", number=1, type_name="Features")
    example.field.add(name="feature_lists", number=2, type=types.TYPE_BYTES)
    pool = require("google.protobuf.descriptor_pool", "tfrecord").DescriptorPool()
    pool.AddSerializedFile(file.SerializeToString())
    factory = require("google.protobuf.message_factory", "tfrecord")
    return factory.GetMessageClass(pool.FindMessageTypeByName("Example"))


class TFRecordFile(SampledFile):
    """`parse=False` gives each record's bytes; by default, so do records that are no Examples."""

    untyped = True

    def __init__(
        self, file: InputFile, parse: bool | None = None, infer_rows: int | None = None
    ) -> None:
        super().__init__(file)
        if file.head and not self.begins(file.head):
            raise ValueError("it is not a TFRecord file. Check that it is the right file.")
        self._parsing = parse
        self.sample(infer_rows)
        if self._parsing is False:
            self.leaves = [_RECORD]

    @staticmethod
    def begins(head: bytes) -> bool:
        return head[4:8] == bytes(4) and head[8:12] == checksum(head[:8])

    def records(self, tops: set[str] | None) -> Generator[tuple[Any, int], None, None]:
        with self.file.stream() as stream:
            while header := stream.next_or_end(12):
                place = stream.tell() - 12
                if header[8:] == checksum(header[:8]):
                    data = stream.exactly(int.from_bytes(header[:8], "little"))
                    if stream.exactly(4) == checksum(data):
                        yield data, len(data)
                        continue
                raise EOFError(f"the record at byte {place} fails its checksum: {CUT_SHORT}")

    def starts(self) -> Iterator[int]:
        ends = itertools.accumulate(16 + size for _, size in self.records(None))
        return (start for start, _ in itertools.pairwise(itertools.chain([0], ends)))

    def parse(self, records: list[bytes], tops: set[str] | None) -> Rows:
        if self._parsing is None:
            first = _example(records[0])
            self._parsing = bool(first and first.features.feature)
        if not self._parsing:
            return len(records), batch_of([Cells(_RECORD, Strings.of(records))])

        found: dict[str, dict[int, Any]] = {}
        for row, record in enumerate(records):
            if (example := _example(record)) is None:
                raise ValueError("a record is not a tf.train.Example. Pass parse=False.")
            for entry in example.features.feature:
                found.setdefault(entry.key, {})[row] = entry.value
        columns = [
            _column(name, found[name] if tops is None or name in tops else {}, len(records))
            for name in sorted(found)
        ]
        return len(records), batch_of(columns)

    def read(self, piece: Piece, leaves: Sequence[Leaf], start: int) -> Iterator[Rows]:
        singles = [leaf for leaf in leaves if not leaf.levels]
        for rows, batch in super().read(piece, leaves, start):
            for leaf in singles:
                if (cells := batch.get(leaf.path)) is not None and cells.splits:
                    raise ValueError(
                        f"column {leaf.name!r} had one value in each row that was sampled, but "
                        "later holds a list. Pass a larger infer_rows=, or give it the shape "
                        "[None] in columns=."
                    )
            yield rows, batch


def _example(record: bytes) -> Any:
    try:
        example = example_class().FromString(record)
    except require("google.protobuf.message", "tfrecord").DecodeError:
        return None
    return None if example.feature_lists else example


def _column(name: str, features: dict[int, Any], rows: int) -> Cells:
    lengths, nulls = np.zeros(rows, np.int64), np.ones(rows, bool)
    kinds, items = set(), []  # type: ignore[var-annotated]
    for row, feature in features.items():
        if kind := feature.WhichOneof("kind"):
            values = getattr(feature, kind).value
            kinds.add(KINDS[kind])
            items += values[:]
            lengths[row], nulls[row] = len(values), False
    if len(kinds) > 1:
        raise ValueError(f"column {name!r} holds {sorted(kinds)}. Pass parse=False.")
    if not kinds:
        return Cells.nulls(Leaf((name,), "null"), rows)
    leaf = Leaf((name,), kinds.pop(), (None,))
    values = Strings.of(items) if leaf.is_text else np.array(items, leaf.kind)
    cells = Cells(leaf, values, [splits_of(lengths)], None, nulls if nulls.any() else None)
    if (lengths[~nulls] != 1).any():
        return cells
    return conform({leaf.path: cells}, leaf.but(levels=()), rows)
