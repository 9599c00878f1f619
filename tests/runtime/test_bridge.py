"""Python sources and functions, as native code reaches them."""

import json
import signal
import time

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tensorflow_io.python.ops.readers.rows import open_rows
from tensorflow_io.python.ops.runtime import bridge, library
from tensorflow_io.python.sources import registry, specs
from tests.support import processes
from tests.support.sources import Numbers, numbers

calls = []


@registry.function("test.echo")
def echo(*values):
    calls.append(values)
    return values


@pytest.mark.parametrize(
    "value",
    [
        np.array([[b"", b"a\0b"], [b"x" * 22, b"y" * 23]], object),
        b"z" * 1000,
        np.zeros((0, 3), np.float16),
        np.array([], object),
        np.array([2**64 - 1], np.uint64),
        np.array([1 + 2j], np.complex64),
        np.array([True, False]),
        np.int64(-5),
    ],
    ids=lambda value: f"{np.asarray(value).dtype}{np.shape(value)}",
)
def test_values_cross_unchanged(value):
    tensor = tf.constant(value, tf.string if np.asarray(value).dtype == object else None)
    (result,) = bridge.call("test.echo", [tensor], [tf.TensorSpec.from_tensor(tensor)])
    np.testing.assert_array_equal(result.numpy(), value)


def test_a_result_of_the_wrong_kind_is_an_error():
    with pytest.raises(tf.errors.InvalidArgumentError, match="dtype float32, but int32"):
        bridge.call("test.echo", [[1.0]], [tf.TensorSpec([1], tf.int32)])
    with pytest.raises(tf.errors.InvalidArgumentError, match="gave 2 results, but 1"):
        bridge.call("test.echo", [[1], [2]], [tf.TensorSpec([1], tf.int32)])


def test_a_graph_can_name_only_registered_functions():
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"no function 'os\.getpid'"):
        bridge.call("os.getpid", [], [tf.TensorSpec([], tf.int64)])


def test_a_read_is_not_folded_and_does_not_stop_a_save(tmp_path):
    def read(*_):
        return bridge.call("test.echo", [[1]], [tf.TensorSpec([1], tf.int32)], effect="read")[0]

    traced = tf.function(read)
    traced()
    calls.clear()
    traced(), traced()
    assert len(calls) == 2
    iterator = iter(tf.data.Dataset.range(3).map(read))
    assert tf.train.Checkpoint(iterator=iterator).write(str(tmp_path / "saved"))


@pytest.mark.parametrize(
    ("fault", "kind"),
    [("index", tf.errors.InvalidArgumentError), ("denied", tf.errors.PermissionDeniedError)],
)
def test_an_exception_arrives_after_the_good_rows_with_its_message(fault, kind):
    iterator = iter(numbers([8], 4, 1, fault=fault).batch(4))
    assert next(iterator)[0].numpy().tolist() == [0, 1, 2, 3]
    with pytest.raises(kind, match=r"numbers\.test: bad ünïcode %s"):
        next(iterator)


@pytest.mark.parametrize(
    ("claim", "message"), [(9, "ends after 8 of its 9"), (4, "more than the 4")]
)
def test_a_wrong_row_count_is_an_error(claim, message):
    with pytest.raises(tf.errors.DataLossError, match=message):
        list(numbers([8], 4, claims=[claim]).batch(3))


def test_sources_that_were_closed_are_opened_again():
    dataset = numbers([8], 4, 1).batch(8)
    next(iter(dataset))
    for _ in range(300):
        open_rows("test.numbers", {"parts": [1], "block": 1}).rows_in_block(0)
    assert next(iter(dataset))[0].numpy().tolist() == list(range(8))


def test_a_source_opened_by_a_tensor_argument():
    def open_part(size):
        arguments = {"parts": tf.stack([size, size]), "block": 2}
        return tfio.IODataset(open_rows("test.numbers", arguments, fields=Numbers.fields)).batch(5)

    dataset = tf.data.Dataset.range(2, 4).flat_map(open_part)
    assert [batch[0].numpy().tolist() for batch in dataset] == [[0, 1, 2, 3], [0, 1, 2, 3, 4], [5]]


def test_a_stored_spec_opens_unless_its_data_changed():
    """Released graphs hold such text. Changing it needs a migration, not a new expectation."""
    request = {"source": "test.numbers", "arguments": {"parts": [5], "block": 2}, "counted": True}
    request["layout"] = "7eb0b67f7b6a3f0dd6b84cf3ab6d0990"
    assert specs.find(f"tfio/1 python same\n{json.dumps(request)}".encode()).rows == 5
    request["arguments"]["parts"] = [6]
    with pytest.raises(ValueError, match=r"numbers\.test has changed since"):
        specs.find(f"tfio/1 python changed\n{json.dumps(request)}".encode())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"ids": [5]}, "has no row 5"),
        ({"ids": [-1]}, "has no row -1"),
        ({"ids": [2**63 - 1]}, "no row"),
        ({"ids": [[0]]}, "ids must have rank 1"),
        ({"spec": ["a"]}, "spec must have rank 0"),
        ({"spec": ""}, "not a source spec"),
        ({"spec": "tfio/2 python a\n{}"}, "upgrade"),
        ({"spec": "tfio/1 python unknown"}, "cut short"),
        ({"spec": "tfio/1 idx unknown"}, "one or two IDX files"),
        ({"dtypes": [tf.int64], "columns": [0, 0]}, "has 4 columns, but 1"),
        ({"columns": [0, 0, 0, 2, 2, 4, 0, 0, 1, 0]}, r"holds float32 \[2, 3\], but"),
        ({"columns": [0, 9]}, "malformed"),
        ({"columns": [0, 0]}, "disagree"),
    ],
)
def test_gather_checks_its_inputs(change, message):
    arguments = {
        "spec": open_rows("test.numbers", {"parts": [5], "block": 2}).spec,
        "ids": [0],
        "dtypes": [tf.int64, tf.float32, tf.string, tf.int64, tf.int32],
        "columns": [0, 0, 0, 2, 2, 3, 0, 0, 1, 0],
    }
    with pytest.raises(tf.errors.InvalidArgumentError, match=message):
        library.ops.io_gather(**{**arguments, **change})


def test_shape_functions():
    @tf.function
    def trace():
        assert [each.shape for each in library.ops.io_open_idx(["a"])] == [[], [], [None]]
        assert library.ops.io_rows_in_block("a", 0).shape == []
        library.ops.io_gather("a", [[0]], dtypes=[tf.int64], columns=[0, 0])

    with pytest.raises(ValueError, match="Shape must be rank 1"):
        trace.get_concrete_function()


def test_ctrl_c_ends_a_read_that_never_returns():
    code = """
        import signal
        signal.signal(signal.SIGINT, signal.default_int_handler)
        from tests.support.sources import numbers
        try:
            for _ in numbers([99], 4, fault="stall").batch(8):
                pass
        except KeyboardInterrupt:
            print("interrupted")
        print(len(list(numbers([9], 4))))
    """
    child = processes.start_python(code)
    assert child.stdout.readline() == "stalled\n"
    time.sleep(0.5)
    child.send_signal(signal.SIGINT)
    out, errors = processes.finish(child, 60)
    assert (out.split()[-2:], child.returncode) == (["interrupted", "9"], 0), errors


def test_fork_and_exit_with_a_read_that_never_returns():
    code = """
        import os, sys
        from tests.support.sources import numbers
        stalled = iter(numbers([99], 4, fault="stall").batch(4).prefetch(5))
        next(stalled)
        for _ in range(20):
            next(iter(numbers([999], 4).batch(2).prefetch(50)))  # Dropped in mid-read.
        live = iter(numbers([999], 4, 1).batch(9))
        next(live)
        if not (child := os.fork()):
            os._exit(7)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), len(list(live)))
    """
    assert processes.run_python(code).split()[-2:] == ["7", "110"]
