"""Random maps over several columns, planned, against eager results for each row."""

import logging
import os

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tests.support import expressions

ROWS, BATCH = 7, 3
PROGRAMS = int(os.environ.get("TFIO_TEST_PROGRAMS", 60))


def check(dataset, rows, program=""):
    batches = [tf.nest.flatten(batch) for batch in dataset.batch(BATCH)]
    found = [np.concatenate(column) for column in zip(*batches, strict=True)]
    wanted = [np.stack(column) for column in zip(*map(tf.nest.flatten, rows), strict=True)]
    for one, other in zip(found, wanted, strict=True):
        assert one.shape == other.shape, program
        np.testing.assert_allclose(one, other, 1e-3, 1e-4, err_msg=program)


@pytest.fixture
def table(tmp_path):
    """Columns that one kernel call gathers, as outputs of one op."""
    data = expressions.columns(np.random.default_rng(0), ROWS)
    np.savez(tmp_path / "columns.npz", **data)
    rows = [{name: tf.constant(data[name][i]) for name in data} for i in range(ROWS)]
    return tfio.read(str(tmp_path / "columns.npz")), rows


@pytest.mark.sweep(every=2)
@pytest.mark.parametrize("seed", range(PROGRAMS))
def test_random_expressions(seed, table, capsys):
    random, forms = np.random.default_rng(seed), expressions.FORMS
    # Two forms go by the seed, so that each is sure to be tried.
    chosen = [*(forms[(2 * seed + i) % len(forms)] for i in (0, 1)), *random.choice(forms, 4)]
    lines = expressions.program(random, random.permutation(chosen))
    function = expressions.function(lines)
    mapped = table[0].map(function)
    check(mapped, [function(row) for row in table[1]], "\n".join(lines))
    mapped.batch(BATCH).explain()
    assert "vectorized" in capsys.readouterr().out, lines


REWRITTEN = [
    lambda x: tf.maximum(x, 0.1 * x),
    lambda x: tf.reduce_max(tf.sqrt(x)),
    lambda x: tf.argmax(tf.math.log(x)),
]


@pytest.mark.parametrize("rewritten", REWRITTEN)
@pytest.mark.parametrize(
    "steps",
    [
        lambda f: [lambda row: f(row["c"])],
        lambda f: [lambda row: f(tf.unstack(row["a"])[1])],
        lambda f: [lambda row: tf.split(row["a"], 3)[2], f],
    ],
    ids=["a column", "a part of one", "a part from an earlier map"],
)
def test_rewrites_of_grappler_keep_to_their_own_input(table, steps, rewritten):
    dataset, rows = table
    for function in steps(rewritten):
        dataset, rows = dataset.map(function), [function(row) for row in rows]
    check(dataset, rows)


@pytest.mark.parametrize("rewritten", REWRITTEN)
def test_so_do_those_after_any_op_of_ours(rewritten):
    specs = {name: tf.TensorSpec([3], tf.float32) for name in "ab"}

    def of_second(text):
        return rewritten(tfio.experimental.serialization.decode_json(text, specs)["b"])

    text = tf.constant('{"a": [9, 8, 7], "b": [1, 2, 3]}')
    np.testing.assert_allclose(tf.function(of_second)(text), of_second(text), 1e-6)


def test_a_cut_outside_a_row_fails_and_reads_no_other_row(table):
    def cut(row):
        return tf.slice(row["a"][0, 0], [tf.cast(row["b"][0, 0, 0] > 0, tf.int32) * 2], [2])

    with pytest.raises(tf.errors.InvalidArgumentError):
        next(iter(table[0].map(cut).batch(BATCH)))


@pytest.mark.parametrize(
    "function",
    [
        lambda row: row["a"][tf.cast(row["b"][0, 0, 0] * 2, tf.int32)],
        lambda row: tf.one_hot(0, 2, row["a"][0, 0, 0], 0.0),
        lambda row: tf.sort(row["a"]),
    ],
)
def test_a_map_that_stays_on_rows_logs_nothing(table, function, caplog, capfd, recwarn):
    function = tf.autograph.experimental.do_not_convert(function)
    tf.get_logger().addHandler(caplog.handler)
    try:
        with caplog.at_level(logging.WARNING):
            check(table[0].map(function), [function(row) for row in table[1]])
    finally:
        tf.get_logger().removeHandler(caplog.handler)
    assert (caplog.text, capfd.readouterr().err) == ("", "")
    assert [each for each in recwarn if each.category is UserWarning] == []
