"""ORC."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from tensorflow_io.python.sources.base import rows_per_block
from tensorflow_io.python.sources.columns.from_arrow import leaves_of, pyarrow
from tensorflow_io.python.sources.columns.leaves import Leaf
from tensorflow_io.python.sources.files.compression import CUT_SHORT
from tensorflow_io.python.sources.files.format import Piece, Rows, TableFile, arrow_rows
from tensorflow_io.python.sources.files.inputs import InputFile
from tensorflow_io.python.sources.formats import orc_footer

_MAX_MILLISECONDS = (1 << 63) // 10**6


class OrcFile(TableFile):
    """One piece, since pyarrow does not tell how many rows each stripe has."""

    def __init__(self, file: InputFile) -> None:
        super().__init__(file)
        with file.for_arrow() as source:
            try:
                opened = pyarrow("orc").ORCFile(source)
            except OSError as error:
                if type(error) is not OSError or file.name in str(error):
                    raise
                raise EOFError(f"its footer does not parse ({error}): {CUT_SHORT}") from error
            self._names, self.rows = opened.schema.names, opened.nrows
            self.leaves = leaves_of(opened.schema)
            self._stored_row_bytes = opened.content_length // max(1, opened.nrows)
            #: The columns with a time that pyarrow, which reads only nanoseconds, may wrap.
            self._too_far: set[str] = set()
            if any(leaf.family == "timestamp" for leaf in self.leaves):
                bounds = zip(
                    self._names, orc_footer.time_bounds(file.ranges(), opened), strict=True
                )
                self._too_far = {
                    name for name, times in bounds if any(abs(x) > _MAX_MILLISECONDS for x in times)
                }

    def read(self, piece: Piece, leaves: Sequence[Leaf], start: int) -> Iterator[Rows]:
        tops = {leaf.path[0] for leaf in leaves}
        for leaf in leaves:
            if leaf.path[0] in self._too_far:
                raise ValueError(
                    f"column {leaf.path[0]!r} has a time outside the years 1677 to 2262, which "
                    "pyarrow cannot read from ORC. Leave it out with columns=, or save the table "
                    "as Parquet."
                )
        names = [name for name in self._names if name in tops] or self._names[:1]
        # pyarrow takes a dot for a step into a struct.
        columns = None if any("." in name for name in names) else names
        with self.file.for_arrow() as source:
            opened = pyarrow("orc").ORCFile(source)
            if hasattr(opened, "iter_batches"):
                size = rows_per_block(max(self.row_bytes(leaves), self._stored_row_bytes))
                batches = opened.iter_batches(size, columns=columns)
            else:
                batches = (opened.read_stripe(i, columns) for i in range(opened.nstripes))
            yield from arrow_rows(batches, leaves)
