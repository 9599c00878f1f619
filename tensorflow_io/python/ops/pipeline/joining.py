"""Flows that are made of several: `concatenate` and `zip`."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.pipeline import marks, stages
from tensorflow_io.python.ops.pipeline.flow import Build, Start, rows_in, staged
from tensorflow_io.python.ops.pipeline.forms import Chunks, Flow
from tensorflow_io.python.ops.runtime import internals
from tensorflow_io.python.ops.runtime.internals import Dataset, nest

_ZIPPED_ROWS = 1024


def concatenate(step: Any, flows: Sequence[Flow]) -> Flow:
    settled = [flow.settled() for flow in flows]
    chunks = [flow for flow in settled if isinstance(flow, Chunks)]
    if len(chunks) == len(flows) and all(x.batch_spec == chunks[0].batch_spec for x in chunks):
        build = _one_after_another([x.groups.flat() for x in chunks], chunks, many=True)
        first = chunks[0].but(size=max(each.size for each in chunks)).with_flat(build)
        return joined(first, chunks, step).noting(step, "runs on chunks of rows")
    rows = [flow.elements() for flow in settled]
    build = _one_after_another([each.build for each in rows], rows, many=False)
    first_rows = rows[0].but(build=build)
    return joined(first_rows, rows, step).noting(step, "runs on each element")


def zipped(step: Any, flows: Sequence[Flow]) -> Flow:
    # Chunks of one size would make a stream wait for records that the program does not need yet.
    settled = [flow.elements() if step.is_live else flow.settled() for flow in flows]
    chunks = [flow for flow in settled if isinstance(flow, Chunks)]
    mode = flows[0].mode

    def together(builds: Sequence[Build]) -> Build:
        def build(start: Start) -> Dataset:
            datasets = (each(start.of(f"input {side}")) for side, each in enumerate(builds))
            return internals.stock_zip(tuple(datasets), None)

        return build

    def both(inner: Sequence[Any]) -> Any:
        return {f"input {side}": each for side, each in enumerate(inner) if each}

    if len(chunks) == len(flows):
        size = min(_ZIPPED_ROWS, *(each.size for each in chunks))
        groups = [each.held_groups(size, False) for each in chunks]
        if all(
            each.is_flat and not x._needs_stock_stages
            for each, x in zip(groups, chunks, strict=True)
        ):

            def cut(elements: Any) -> Any:
                rows = functools.reduce(tf.minimum, map(rows_in, elements))
                flat = tuple(tensor for element in elements for tensor in element[0])
                chunk = flat, both([element[1] for element in elements])
                return nest.map_structure(lambda each: each[:rows], chunk)

            spec = _nested(step, [each.batch_spec for each in chunks])
            build = staged(together([each.build for each in groups]), stages.Mapping(cut))
            first = chunks[0].but(size=size, batch_spec=spec).with_flat(build)
            return joined(first, chunks, step).noting(step, "runs on chunks of rows")

    rows = [flow.elements() for flow in settled]

    def pair(elements: Any) -> Any:
        return tuple(x for element in elements for x in element[0]), both([x[1] for x in elements])

    def relabel(dataset: Dataset) -> Dataset:
        return stages.as_spec(dataset, pair(dataset.element_spec))

    stage = stages.Mapping(pair) if mode.marked or mode.origins else relabel
    build = staged(together([each.build for each in rows]), stage)
    first_rows = rows[0].but(build=build)
    return joined(first_rows, rows, step).noting(step, "runs on each element")


def _nested(step: Any, parts: Sequence[Any]) -> Any:
    return nest.pack_sequence_as(step.spec, [x for part in parts for x in nest.flatten(part)])


def joined(first: Flow, flows: Sequence[Flow], step: Any) -> Flow:
    sizes = [flow.element_bytes for flow in flows]
    return first.but(
        held=step.spec,
        waiting=(),
        notes={key: note for flow in flows for key, note in flow.notes.items()},
        element_bytes=None if None in sizes else max(size or 0 for size in sizes),
        runs_ahead=any(flow.runs_ahead for flow in flows),
        sessions={key: number for flow in flows for key, number in flow.sessions.items()},
        is_live=step.is_live,
    )


def _one_after_another(builds: Sequence[Build], flows: Sequence[Flow], many: bool) -> Build:
    """All elements need marks of one form, so theirs has a place for each form among the inputs."""
    mode = flows[0].mode
    sessions = {key: number for flow in flows for key, number in flow.sessions.items()}
    tags: dict[int, stages.Mapping] = {}

    def build(start: Start) -> Dataset:
        side = start.number("side")
        own = start.of(f"input {start.number('form')}")
        datasets = [x(own if n == side else Start(start.iteration)) for n, x in enumerate(builds)]
        if mode.marked or mode.origins:
            specs = [each.element_spec[1] for each in datasets]
            specs = [internals.unbatched(spec) for spec in specs] if many else specs
            forms = [spec for n, spec in enumerate(specs) if spec not in specs[:n]]
            for n, dataset in enumerate(datasets):
                tag = functools.partial(_tagged, forms, forms.index(specs[n]), n, mode.marked, many)
                datasets[n] = tags.setdefault(n, stages.Mapping(tag))(dataset)
        # A stream's own position says whether it has records left.
        rest = [x for n, x in enumerate(datasets) if n >= side or flows[n].is_live]
        joined = functools.reduce(Dataset.concatenate, rest)
        return _carrying_on(joined, sessions, many) if sessions else joined

    return build


def _carrying_on(joined: Dataset, sessions: Mapping[str, int], many: bool) -> Dataset:
    """A stream that has ended keeps its last mark, since a batch has only that of its last row."""

    def carry(previous: Any, element: Any) -> Any:
        own = marks.map_records(lambda _, *both: tf.maximum(*both), sessions, element[1], previous)
        return marks.last(own) if many else own, (element[0], own)

    spec = joined.element_spec[1]
    return stages.Scanning(carry)(joined, marks.blank(internals.unbatched(spec) if many else spec))


def _tagged(
    forms: Sequence[Any], form: int, side: int, marked: bool, many: bool, element: Any
) -> Any:
    own = {f"input {n}": marks.blank(spec) for n, spec in enumerate(forms) if n != form}
    own |= {"form": stages.int64(form), "side": stages.int64(side)} if marked else {}
    own = marks.for_rows(own, rows_in(element[0])) if many else own
    return element[0], own | {f"input {form}": element[1]}
