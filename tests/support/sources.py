"""A source that tests can shape and watch."""

import collections
import threading

import numpy as np

import tensorflow_io as tfio
from tensorflow_io.python.ops.readers.rows import open_rows
from tensorflow_io.python.sources import registry
from tensorflow_io.python.sources.base import Field, Ragged, Source, Strings

#: How often each (tag, part, first row) has been decoded.
decoded = collections.Counter()
release = threading.Event()


@registry.source("test.numbers")
class Numbers(Source):
    """Row n is (n, a 2 x 3 matrix, "n" n % 30 times, n % 4 numbers). It can only read forward."""

    name = "numbers.test"
    fields = (
        Field("n", "int64"),
        Field("matrix", "float32", (2, 3)),
        Field("text", "string"),
        Field("list", "int32", ragged_rank=1),
    )

    def __init__(self, parts, block, counted=True, row_bytes=64, tag="", fault=None, claims=None):
        self.parts, self.block_rows, self.row_bytes = parts, block, row_bytes
        self.part_rows = claims or (parts if counted else [None] * len(parts))
        self.tag, self.fault = tag, fault

    def read(self, part, start):
        first = sum(self.parts[:part])
        for row in range(0, self.parts[part], self.block_rows):
            decoded[self.tag, part, row] += 1
            if row and self.fault == "stall":
                print("stalled", flush=True)
                release.wait()
            elif row and self.fault:
                raise {"index": IndexError, "denied": PermissionError}[self.fault]("bad ünïcode %s")
            numbers = first + np.arange(row, min(row + self.block_rows, self.parts[part]))
            matrix, text, lists = columns(numbers)
            splits = np.cumsum([0, *map(len, lists)])
            values = np.array([value for items in lists for value in items], np.int32)
            yield numbers, matrix, Strings.of(text), Ragged([splits], values)


def columns(numbers):
    matrix = np.sin(numbers[:, None] * 6 + np.arange(6)).reshape(-1, 2, 3).astype(np.float32)
    text = [f"{n}" * (n % 30) for n in numbers]
    return matrix, text, [list(range(n, n + n % 4)) for n in numbers]


def numbers(parts, block, keep=4, **options):
    """A dataset of the first `keep` columns."""
    rows = open_rows("test.numbers", {"parts": parts, "block": block, **options})
    return tfio.IODataset(rows, lambda parts: tuple(parts[:keep]))
