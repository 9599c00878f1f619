"""`stats`: what each column holds, found in one pass."""

from __future__ import annotations

import collections
import dataclasses
import json
import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from tensorflow_io.python.ops.pipeline import columns, keys
from tensorflow_io.python.ops.pipeline.reader import Reader
from tensorflow_io.python.ops.readers import provenance
from tensorflow_io.python.ops.runtime.internals import nest
from tensorflow_io.python.plan import positions, shuffling
from tensorflow_io.python.plan.graph import Step
from tensorflow_io.python.plan.grouping import Batch
from tensorflow_io.python.plan.sources import GlobalShuffle, Source
from tensorflow_io.python.plan.steps import Prefetch
from tensorflow_io.python.sources.columns.nulls import MASK_SUFFIX

# Longer values are documents or files rather than words.
_MAX_WORD_BYTES = 1024
# Values are counted exactly up to this many times the limit. Then the rarer half is forgotten.
_SPARE_WORDS = 4


@dataclasses.dataclass(frozen=True)
class ColumnStats:
    """One column. Nulls and NaN count only in `nulls`.

    Attributes:
        count: The rows without a null.
        nulls: The rows with one.
        minimum: Of numbers. A column of fixed shape has one for each place on its last axis.
        maximum: As `minimum`.
        mean: As `minimum`.
        variance: As `minimum`. It divides by the count, as Keras does.
        vocabulary: Of text, integers and bools: the values, most frequent first.
        frequencies: How often each of those occurs.
        is_complete: Whether the vocabulary has every value.
    """

    count: int
    nulls: int
    minimum: Any = None
    maximum: Any = None
    mean: Any = None
    variance: Any = None
    vocabulary: list[Any] | None = None
    frequencies: list[int] | None = None
    is_complete: bool = True


class Stats(Mapping[str, ColumnStats]):
    """The `ColumnStats` by name. It prints as a table."""

    def __init__(self, by_name: Mapping[str, ColumnStats]) -> None:
        self._by_name = by_name

    def __getitem__(self, name: str | int) -> ColumnStats:
        if str(name) not in self._by_name:
            raise KeyError(f"There is no column {name!r}. The columns are {list(self)!r:.2000}.")
        return self._by_name[str(name)]

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_name)

    def __len__(self) -> int:
        return len(self._by_name)

    def __repr__(self) -> str:
        numbers = ("count", "nulls", "minimum", "maximum", "mean", "variance")
        rows = [["column", *numbers, "vocabulary"]]
        for name, each in self.items():
            words = ""
            if each.vocabulary is not None:
                first = json.dumps(each.vocabulary[:3], ensure_ascii=False, default=repr)[1:-1]
                words = f"{len(each.vocabulary)}{'+' * (not each.is_complete)}: {first:.48}"
            rows.append([name, *(_text(getattr(each, x)) for x in numbers), words])
        rows = [["".join(c if c.isprintable() else "?" for c in x) for x in row] for row in rows]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _text(value: Any) -> str:
    if np.ndim(value):
        return f"[{', '.join(map(_text, value[:2]))}{', ...' * (len(value) > 2)}]"
    return "" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)


class _Tally:
    """Adds up one column, a batch at a time."""

    def __init__(self, spec: Any, limit: int) -> None:
        self._limit, self._dtype = limit, spec.dtype
        is_fixed = isinstance(spec, tf.TensorSpec) and spec.shape.is_fully_defined()
        self._is_vector = is_fixed and spec.shape.rank > 0
        self._width = spec.shape[-1] if self._is_vector else 1
        self._rows = self._nulls = 0
        self._count, self._mean, self._squares = (np.zeros(self._width) for _ in range(3))
        self._ends: Any = None
        has_words = spec.dtype in (tf.string, tf.bool) or spec.dtype.is_integer
        self._words: Any = collections.Counter() if has_words else None
        self._is_complete = True

    def add(self, column: Any, mask: Any) -> None:
        rows, is_list = column.shape[0], isinstance(column, tf.RaggedTensor)
        values = tf.reshape(column.flat_values if is_list else column, [-1])
        gaps = np.zeros(len(values), bool) if mask is None or is_list else mask.numpy().ravel()
        if self._dtype.is_floating:
            gaps = gaps | tf.math.is_nan(values).numpy()
        if is_list:
            marked = column.with_flat_values(gaps.reshape(column.flat_values.shape))
            null_rows = tf.reduce_any(marked, [*range(1, marked.shape.rank)]).numpy()
            null_rows = null_rows | (False if mask is None else mask.numpy())
            if mask is not None:
                # A mask says only which lists have a null, so those are left out whole.
                values = tf.reshape(tf.gather(column, tf.where(~mask)[:, 0]).flat_values, [-1])
                gaps = np.isnan(values) if self._dtype.is_floating else np.zeros(len(values), bool)
        else:
            null_rows = gaps.reshape(rows, -1).any(1)
        self._rows, self._nulls = self._rows + rows, self._nulls + int(null_rows.sum())
        if self._words is not None:
            self._add_words(tf.boolean_mask(values, ~gaps) if gaps.any() else values)
        if self._dtype != tf.string and not self._dtype.is_complex and not gaps.all():
            self._add_numbers(*(x.reshape(-1, self._width) for x in (values.numpy(), gaps)))

    def _add_words(self, values: tf.Tensor) -> None:
        if self._dtype != tf.string:
            words, counts = np.unique(values.numpy(), return_counts=True)
        elif tf.reduce_any(tf.strings.length(values) > _MAX_WORD_BYTES):
            self._words = None
            return
        else:
            words, _, counts = (each.numpy() for each in tf.unique_with_counts(values))
        self._words.update(dict(zip(words.tolist(), counts.tolist(), strict=True)))
        if len(self._words) > _SPARE_WORDS * self._limit:
            kept = self._words.most_common(_SPARE_WORDS // 2 * self._limit)
            self._words, self._is_complete = collections.Counter(dict(kept)), False

    def _add_numbers(self, values: np.ndarray, gaps: np.ndarray) -> None:
        """Merges means and squared deviations, which unlike sums of squares lose no digits."""
        values = values.astype(np.float64) if self._dtype.is_floating else values
        masked = np.ma.masked_array(values, gaps if gaps.any() else np.ma.nomask)
        ends = np.ma.stack([masked.min(0), masked.max(0)])
        ends = ends if self._ends is None else np.ma.concatenate([ends, self._ends])
        self._ends = np.ma.stack([ends.min(0), ends.max(0)])
        count, kept = len(values) - gaps.sum(0), ~gaps
        with np.errstate(invalid="ignore", over="ignore"):
            mean = np.sum(values, 0, np.float64, where=kept) / np.maximum(count, 1)
            squares = np.sum((values - mean) ** 2, 0, where=kept)
            shift, share = mean - self._mean, count / np.maximum(self._count + count, 1)
            self._squares += squares + shift**2 * share * self._count
            self._mean += shift * share
        self._count += count

    def result(self) -> ColumnStats:
        found: dict[str, Any] = {}
        if self._ends is not None:
            count = np.where(self._count > 0, self._count, math.nan)
            numbers = [*self._ends, self._mean + 0 * count, self._squares / count]
            for name, each in zip(("minimum", "maximum", "mean", "variance"), numbers, strict=True):
                found[name] = each.tolist() if self._is_vector else each.tolist()[0]
        if self._words is not None:
            ranked = sorted(self._words.items(), key=lambda pair: (-pair[1], pair[0]))
            found["vocabulary"] = [_word(word) for word, _ in ranked[: self._limit]]
            found["frequencies"] = [count for _, count in ranked[: self._limit]]
            found["is_complete"] = self._is_complete and len(ranked) <= self._limit
        return ColumnStats(self._rows - self._nulls, self._nulls, **found)


def _word(value: Any) -> Any:
    try:
        return value.decode() if isinstance(value, bytes) else value
    except UnicodeDecodeError:
        return value


def stats(last: Step, limit: int) -> Stats:
    while isinstance(last, Batch | Prefetch) and not getattr(last, "padding", None):
        last = last.input
    if positions.is_endless(last) or last.is_live:
        raise ValueError(
            "stats reads a dataset to its end, so put it before repeat, on bounded data."
        )
    names, specs = columns.names_of(last), nest.flatten(last.spec)
    if wrong := [x for x, y in zip(names, specs, strict=True) if not _can_tally(y)]:
        raise ValueError(f"stats cannot add up {wrong[0]!r}. Leave it out in a map.")
    fields = columns.fields_of(last)
    watched = _watched(shuffling.afresh(last)) if any(x is not None for x in fields) else None
    tallies = [_Tally(spec, limit) for spec in specs]
    for batch in columns.read_through(watched or shuffling.afresh(last), "stats", "ragged_batch"):
        masks: dict[int | None, Any] = batch[0] if watched else {}
        leaves = nest.flatten(batch[1] if watched else batch)
        for tally, column, field in zip(tallies, leaves, fields, strict=True):
            tally.add(column, masks.get(field))
    found = dict(zip(names, (tally.result() for tally in tallies), strict=True))
    # A dict of columns is flattened in the order of its sorted keys, not in that of the table.
    places = dict(zip(names, (math.inf if x is None else x for x in fields), strict=True))
    return Stats({name: found[name] for name in sorted(names, key=places.__getitem__)})


def _can_tally(spec: Any) -> bool:
    return isinstance(spec, tf.TensorSpec | tf.RaggedTensorSpec) and spec.shape.rank is not None


def _watched(step: Any) -> Step | None:
    """The same elements, each beside a mask of each field's nulls; None if there can be none."""
    if not isinstance(step, Source):
        inner = _watched(step.input)
        if inner and isinstance(step, GlobalShuffle):
            return dataclasses.replace(step, inputs=(inner,), spec=inner.spec)
        return inner and keys.carrying(step, inner)
    reader: Any = step.reader
    if (rows := provenance.with_watched_nulls(reader.rows)) is None:
        return None
    count = len(reader.rows.fields)
    names = [field.name for field in reader.rows.fields]
    owners = [names.index(x.name.removesuffix(MASK_SUFFIX)) for x in rows.fields[count:]]

    def assemble(parts: list[Any]) -> Any:
        end = count + len(owners)
        masks = dict(zip(owners, parts[count:end], strict=True))
        return masks, reader.assemble([*parts[:count], *parts[end:]])

    made = Reader.of(rows, assemble, reader.names_rows)
    made = dataclasses.replace(made, selection=reader.selection)
    return dataclasses.replace(step, reader=made, spec=made.spec)
