"""The invariants of docs/architecture.md, on random graphs."""

import json
import os
import random

import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tensorflow_io.python.ops.pipeline import forms
from tests.support import graphs
from tests.support.graphs import as_lists
from tests.support.resuming import without_marks

FIRST = int(os.environ.get("TFIO_TEST_FIRST_GRAPH", 0))
SEEDS = range(FIRST, FIRST + int(os.environ.get("TFIO_TEST_GRAPHS", 40)))


@pytest.fixture
def case(request, monkeypatch):
    """A pipeline, and two sources for it that differ in all that must not matter."""
    choose = random.Random(request.param)
    pipeline, counted = graphs.random_pipeline(choose), choose.random() < 0.75
    print(pipeline.text, f"counted={counted}")
    monkeypatch.setattr(forms, "_CHUNK_ROWS", choose.choice([2, 7, 4096]))
    if request.param % 9 == 8:
        monkeypatch.setenv("TFIO_OPTIMIZE", "0")
    one, other = graphs.our_source(6, counted), graphs.our_source(100, counted, 100_000)
    return pipeline, one, other, graphs.stock_source(counted)


@pytest.mark.sweep(every=2)
@pytest.mark.parametrize("case", SEEDS, indirect=True)
def test_values_and_order_are_those_of_lists_and_of_stock_tf_data(case):
    pipeline, one, other, stock_source = case
    ours, unmarked = pipeline.build(one), without_marks(pipeline.build(other))
    assert isinstance(ours, tfio.IODataset)
    found = [as_lists(ours), as_lists(ours)]
    # How far a shuffle has drawn its next orders depends on how far a prefetch got, in stock too.
    epochs = (
        1
        if not pipeline.is_listed or ("repeat" in pipeline.text and "take" in pipeline.text)
        else 2
    )
    if pipeline.is_listed:
        assert found == [pipeline.elements(0), pipeline.elements(1)]
    if pipeline.is_stock or ("cache" not in pipeline.text and epochs == 2):
        assert [as_lists(unmarked) for _ in range(epochs)] == found[:epochs]
    if pipeline.is_stock:
        stock = pipeline.build(stock_source)
        assert ours.element_spec == stock.element_spec
        assert [as_lists(stock) for _ in range(epochs)] == found[:epochs]
        assert int(stock.cardinality()) in (int(ours.cardinality()), tf.data.UNKNOWN_CARDINALITY)
    assert int(ours.cardinality()) in (len(found[0]), tf.data.UNKNOWN_CARDINALITY)


@pytest.mark.sweep(every=5)
@pytest.mark.parametrize("case", SEEDS, indirect=True)
def test_it_resumes_at_every_step_as_explain_says(case, capsys):
    pipeline, one, other, _ = case
    dataset = pipeline.build(one)
    if pipeline.is_listed:
        as_lists(dataset)
    iterator, states, elements = iter(dataset), [], []
    while True:
        states.append(json.dumps(iterator.get_state()))
        if (element := next(iterator, None)) is None:
            break
        elements += as_lists([element])

    resumed_dataset = pipeline.build(other if pipeline.is_listed else one)
    resumed = iter(resumed_dataset)
    # A long run is resumed at a dozen steps, from its first to its last.
    for done in sorted({*range(0, len(states), -(-len(states) // 12)), len(elements)}):
        resumed.set_state(json.loads(states[done]))
        rest = as_lists([next(resumed)]) if done < len(elements) else []
        # A state that was saved after a resume is as good as any.
        if done % 2:
            resumed.set_state(resumed.get_state())
        assert rest + as_lists(resumed) == elements[done:], f"after {done} elements"
    if pipeline.is_listed:
        assert as_lists(resumed_dataset) == pipeline.elements(2)

    capsys.readouterr()
    dataset.explain()
    lines = capsys.readouterr().out.splitlines()
    owns_state = lines[-1].startswith("Because of")
    assert all("; resume: " in line for line in lines[: len(lines) - owns_state])
    assert owns_state == ("tf.data" in json.loads(states[0])) == (not pipeline.is_listed)
    assert owns_state or max(map(len, states)) < 2000


@pytest.mark.sweep(every=3)
@pytest.mark.parametrize("case", SEEDS[:12], indirect=True)
def test_the_shards_together_give_each_element_once(case):
    pipeline, one, *_ = case
    whole = as_lists(pipeline.build(one))
    shards = [as_lists(pipeline.build(one).shard(3, index)) for index in range(3)]
    assert shards == [whole[index::3] for index in range(3)]
