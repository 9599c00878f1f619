"""A large batch is a view of its cached block. Nothing may write through it, or take it away."""

import gc

import h5py
import numpy as np
import pyarrow as pa
import pytest
import tensorflow as tf
from pyarrow import feather, orc, parquet

import tensorflow_io as tfio
from tensorflow_io.python.ops.runtime import workers
from tensorflow_io.python.sources import lending
from tests.support.processes import run_python

VALUES = np.arange(1, 4097, dtype=np.float32)


def write_hdf5(table, path):
    with h5py.File(path, "w") as file:
        file.update({name: table[name].to_numpy() for name in table.column_names})


WRITERS = {
    "parquet": parquet.write_table,
    "arrow": lambda table, path: feather.write_feather(table, path, "uncompressed"),
    "orc": orc.write_table,
    "h5": write_hdf5,
}


@pytest.fixture(params=WRITERS)
def path(tmp_path, request):
    path = tmp_path / f"t.{request.param}"
    WRITERS[request.param](pa.table({"x": VALUES, "y": -VALUES}), str(path))
    return path


def address(tensor):
    return np.asarray(memoryview(tensor)).ctypes.data


def is_shared(batches):
    """Whether two passes give the same memory for the first batch, while both are alive."""
    first, again = next(iter(batches)), next(iter(batches))
    return address(first["x"]) == address(again["x"])


def test_only_large_aligned_batches_are_shared(path):
    rows = tfio.read(path)
    assert is_shared(rows.batch(2048)) and is_shared(rows.skip(16).batch(2048).prefetch(1))
    assert not is_shared(rows.skip(1).batch(2048))
    # It would keep the whole block alive.
    assert not is_shared(rows.batch(16))


def overwrite(batches):
    """Runs ops that write into their input whenever they hold the only reference to it."""
    for _ in batches.map(lambda batch: tf.nest.map_structure(tf.math.rsqrt, batch)):
        pass
    for batch in batches:
        variable = tf.Variable(batch.pop("x"))
        variable.assign_add(tf.ones_like(variable))
        variable.scatter_nd_update([[0]], [7.0])
    for compiled in False, True:
        negative = tf.function(lambda x: -x, jit_compile=compiled)
        tf.function(lambda iterator, f=negative: f(next(iterator)["x"]))(iter(batches))


def test_ops_that_work_in_place_leave_the_block_and_the_file_alone(path):
    stored, batches = path.read_bytes(), tfio.read(path).batch(2048)
    before = next(iter(batches))["x"]
    where = address(before)
    del before
    overwrite(batches)
    after = [batch["x"] for batch in batches]
    assert address(after[0]) == where
    np.testing.assert_array_equal(np.concatenate(after), VALUES)
    assert path.read_bytes() == stored


def test_they_leave_an_array_of_the_users_alone():
    mine = VALUES.copy()
    batches = tfio.experimental.IODataset.from_numpy({"x": mine}).batch(2048)
    overwrite(batches)
    np.testing.assert_array_equal(mine, VALUES)
    np.testing.assert_array_equal(np.concatenate([batch["x"] for batch in batches]), VALUES)


@pytest.mark.parametrize("content", [b"", bytes(1 << 16)], ids=["truncated", "rewritten"])
def test_a_batch_outlives_its_file_and_its_dataset(path, content):
    batch = next(iter(tfio.read(path).batch(2048)))
    path.write_bytes(content)
    gc.collect(0)
    np.testing.assert_array_equal(batch["y"], -VALUES[:2048])


@pytest.mark.parametrize("kind", WRITERS)
def test_a_large_column_reaches_tensorflow_where_its_reader_left_it(tmp_path, kind):
    values, path = np.arange(1 << 17, dtype=np.float32), tmp_path / f"t.{kind}"
    WRITERS[kind](pa.table({"x": values}), str(path))
    earlier = set(workers._loans)
    batch = next(iter(tfio.read(path).batch(len(values))))
    ((lent,),) = [arrays for number, arrays in [*workers._loans.items()] if number not in earlier]
    # TensorFlow copies what is not aligned, and NumPy promises no more than 16 bytes.
    assert (address(batch["x"]) == lent.ctypes.data) == (lent.ctypes.data % 64 == 0)
    assert kind == "h5" or lent.ctypes.data % 64 == 0
    path.write_bytes(b"")
    np.testing.assert_array_equal(batch["x"], values)


def test_only_a_view_that_fills_most_of_its_memory_is_lent(tmp_path):
    whole, arrow = np.zeros(1 << 20, np.uint8), pa.allocate_buffer(1 << 20)
    mapped = np.memmap(tmp_path / "file", np.uint8, "w+", shape=1 << 20)

    def lent(*arrays):
        return [isinstance(each, lending.Lent) for each in lending.lend(arrays)]

    halves = [np.frombuffer(arrow.slice(start, 1 << 19), np.uint8) for start in (0, 1 << 19)]
    assert lent(whole, whole[:10].copy(), mapped) == [True, False, False]
    assert lent(whole[: 1 << 19]) == lent(halves[0]) == [False]
    assert lent(whole[: 1 << 19], whole[1 << 19 :]) == lent(*halves) == [True, True]


def test_lent_blocks_are_given_back_as_they_leave_the_cache(tmp_path):
    values = np.arange(1 << 23, dtype=np.int64)
    parquet.write_table(pa.table({"x": values}), tmp_path / "t.parquet", use_dictionary=False)
    program = f"""
        import numpy as np, tensorflow_io as tfio
        from tensorflow_io.python.ops.runtime import workers
        total = most = 0
        for batch in tfio.read({str(tmp_path / "t.parquet")!r}).batch(1 << 15):
            total += int(batch["x"].numpy().sum())
            most = max(most, sum(x.nbytes for held in [*workers._loans.values()] for x in held))
        print(total, most)
    """
    total, most = map(int, run_python(program, TFIO_MEMORY_BUDGET_BYTES=str(16 << 20)).split())
    assert total == values.sum() and 0 < most < values.nbytes / 2
