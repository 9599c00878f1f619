"""JSON objects: one on each line, one after another, or in one array."""

from __future__ import annotations

import codecs
import contextlib
import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from tensorflow_io.python.sources.columns.cells import Cells, splits_of
from tensorflow_io.python.sources.columns.from_arrow import cells_of, pyarrow
from tensorflow_io.python.sources.columns.leaves import Leaf, Path
from tensorflow_io.python.sources.files.format import Rows
from tensorflow_io.python.sources.files.inputs import InputFile
from tensorflow_io.python.sources.files.scanned import ScannedFile, borrowed
from tensorflow_io.python.sources.files.text import BadLine
from tensorflow_io.python.sources.formats.json_records import Outline

MAX_KEYS = 10_000
# Every object gets a cell for every key, so keys that are data would need rows * rows of them.
_MAX_CELLS = 1 << 25
_SPACE = b" \t\r\n\x1a"
_INT64_END = 1 << 63
_AS_RECORDS = "Save one object for each row; in pandas, with orient='records'."


class JsonFile(ScannedFile):
    def __init__(
        self, file: InputFile, encoding: str | None = None, infer_rows: int | None = None
    ) -> None:
        super().__init__(file, encoding)
        with self.text.stream() as stream:
            start = stream.read(1 << 16)
        opening = re.match(rb"(?:%b)?\s*(\[)?" % codecs.BOM_UTF8, start)
        assert opening
        self._in_array = bool(opening[1])
        self.scan(opening.end(), infer_rows)
        if self.rows == 0 and not self._in_array:
            raise ValueError("the file holds no JSON. Download or write it again.")
        paths = [leaf.path for leaf in self.leaves]
        numbered = all(path[1:] and path[1].isdecimal() for path in paths)
        if self.rows == 1 and not self._in_array and paths[1:] and numbered:
            raise ValueError(f"it holds columns of numbered values, not rows. {_AS_RECORDS}")

    def cut(self, data: bytes, final: bool) -> int:
        outline = Outline(data)
        if not final:
            return int(outline.ends[-1]) if outline.ends.size else 0
        if self._in_array and outline.closer is None:
            end = int(outline.ends[-1]) if outline.ends.size else 0
            message = "is where the array stops being whole: the file is cut short or damaged."
            raise BadLine(data, end, message)
        return len(data)

    def parse(self, data: bytes, wanted: Sequence[Leaf] | None) -> Rows:
        outline = Outline(data)
        lines = self._as_lines(data, outline)
        rows = len(outline.ends)
        if not rows:
            return 0, {}
        texts = {leaf.path for leaf in wanted or () if leaf.is_text}
        if outline.distinct_keys() * outline.objects <= _MAX_CELLS:
            with contextlib.suppress(pyarrow().ArrowException, UnicodeError):
                table = _read_with_arrow(lines)
                batch = cells_of(table)
                if len(table) == rows and all(_is_exact(each, texts) for each in batch.values()):
                    return rows, batch
        spans = zip(outline.starts.tolist(), outline.ends.tolist(), strict=True)
        records = [_load(data, start, end) for start, end in spans]
        array = _array(records, (), texts)
        if not pyarrow().types.is_struct(array.type):
            raise ValueError(f"its objects have too many different keys to be rows. {_AS_RECORDS}")
        return rows, cells_of(pyarrow().RecordBatch.from_struct_array(array))

    def _as_lines(self, data: bytes, outline: Outline) -> bytes:
        """Checks what lies between the records, and blanks an array's punctuation."""
        codes, gaps = np.frombuffer(data, np.uint8), outline.gaps()
        marks = gaps[~np.isin(codes[gaps], list(_SPACE))]
        allowed = np.zeros(len(marks), bool)
        if self._in_array:
            closer = len(data) if outline.closer is None else outline.closer
            allowed = (codes[marks] == ord(",")) & (marks < closer)
            allowed |= (marks == closer) & (codes[marks] == ord("]"))
        wrong = [*marks[~allowed][:1], *outline.starts[codes[outline.starts] != ord("{")][:1]]
        if wrong:
            start = int(min(wrong))
            if data[start] == ord("{"):
                _load(data, start, len(data))
            raise BadLine(
                data,
                start,
                f"has {data[start : start + 20].decode(errors='replace')!r} where a row should "
                "start. Each row is one JSON object.",
            )
        lines = codes.copy()
        lines[gaps] = ord("\n")
        return lines.tobytes()


def _read_with_arrow(lines: bytes) -> Any:
    pa, reader = pyarrow(), pyarrow("json")
    options = reader.ReadOptions(use_threads=False, block_size=len(lines) + 1)

    def read(schema: Any) -> Any:
        parsing = reader.ParseOptions(explicit_schema=schema, newlines_in_values=True)
        return reader.read_json(borrowed(lines), options, parsing)

    def as_written(kind: Any) -> Any:
        if pa.types.is_struct(kind):
            return pa.struct([(field.name, as_written(field.type)) for field in kind])
        if pa.types.is_list(kind):
            return pa.list_(as_written(kind.value_type))
        return pa.string() if pa.types.is_timestamp(kind) else kind

    table = read(None)
    # Arrow turns text that looks like a time into one, and offers no way to stop it.
    schema = pa.schema([(field.name, as_written(field.type)) for field in table.schema])
    table = table if schema == table.schema else read(schema)
    table.validate(full=True)
    return table


def _is_exact(cells: Cells, texts: set[Path]) -> bool:
    path = cells.leaf.path
    if any(path[: n + 1] in texts for n in range(len(path))):
        return path in texts and (cells.leaf.is_text or cells.leaf.kind == "null")
    # Arrow rounds an integer that is too large to a float.
    return cells.leaf.kind != "float64" or not (np.abs(cells.values) >= _INT64_END).any()


def _load(data: bytes, start: int, end: int) -> Any:
    try:
        return json.loads(data[start:end])
    except json.JSONDecodeError as error:
        place = start + len(error.doc[: error.pos].rstrip().encode())
        message = f"is not valid JSON ({error.msg}). Mend it, or copy the file again if it was cut."
        raise BadLine(data, place, message) from None


def _array(values: list[Any], path: Path, texts: set[Path]) -> Any:
    """The slow way, which takes NaN and keeps as JSON text whatever has no one type."""
    pa = pyarrow()
    kinds = set(map(type, values)) - {type(None)}
    nulls = pa.array([value is None for value in values], pa.bool_())
    if kinds == {list}:
        offsets = pa.array(splits_of([len(value or ()) for value in values]))
        items = _array([item for value in values for item in value or ()], path, texts)
        return pa.LargeListArray.from_arrays(offsets, items, mask=nulls)
    if kinds == {dict} and path not in texts:
        keys = list(dict.fromkeys(key for value in values for key in value or ()))
        if not keys:
            return pa.array(values, pa.struct([]))
        if len(keys) <= MAX_KEYS and len(keys) * len(values) <= _MAX_CELLS:
            fields = [
                _array([value.get(key) if value else None for value in values], (*path, key), texts)
                for key in keys
            ]
            return pa.StructArray.from_arrays(fields, keys, mask=nulls)
    elif not kinds:
        return pa.nulls(len(values))
    elif path not in texts and (kinds == {bool} or kinds <= {int, float}):
        with contextlib.suppress(OverflowError, pa.ArrowException):
            return pa.array(values, pa.float64() if float in kinds else None)
    return pa.array(_as_text(values), pa.string())


def _as_text(values: Iterable[Any]) -> list[bytes | None]:
    texts = (
        value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for value in values
    )
    # JSON can spell half of a surrogate pair, which UTF-8 cannot.
    return [None if text is None else text.encode(errors="backslashreplace") for text in texts]
