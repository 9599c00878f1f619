"""tensorflow_io.arrow, and IOTensor.from_arrow."""

import contextlib
import socket
import subprocess
import tempfile
import threading

import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tensorflow_io import arrow
from tests.support.processes import child_environment, python_command
from tests.tables.helpers import pa, plain, rows, write_arrow, write_arrow_stream

TABLE = pa.table(
    {"n": pa.array(range(5), "uint8"), "s": list("abcde"), "v": [[i, i] for i in range(5)]}
)
ROWS = [tuple(row.values()) for row in TABLE.to_pylist()]
TYPES, SHAPES = (tf.uint8, tf.string, tf.int64), ([], [], [None])


@contextlib.contextmanager
def serving(data, family=socket.AF_INET, address=("127.0.0.1", 0)):
    """Sends `data` to each client."""

    def serve():
        with contextlib.suppress(OSError):
            while True:
                with server.accept()[0] as client:
                    client.sendall(data)

    with socket.create_server(address, family=family) as server:
        threading.Thread(target=serve, daemon=True).start()
        yield (
            f"unix://{address}"
            if family == socket.AF_UNIX
            else "{}:{}".format(*server.getsockname())
        )
        server.shutdown(socket.SHUT_RDWR)


@pytest.fixture(
    params=["bytes", "buffer", "traced", "batches", "feather", "iterator", "tcp", "unix"]
)
def make(request, tmp_path):
    """Opens a table, in record batches of three rows, by each of the ways that there are."""
    with contextlib.ExitStack() as stack:

        def make(table, columns, types, shapes=None, **options):
            args, kind = (columns, types, shapes), request.param
            path = write_arrow(tmp_path / "a", table, size=3)
            data, batches = path.read_bytes(), table.to_batches(3)
            stream = write_arrow(tmp_path / "b", table, pa.ipc.new_stream, 3).read_bytes()
            if kind == "bytes":
                return arrow.ArrowDataset(data, *args, **options)
            if kind == "buffer":
                return arrow.ArrowDataset(None, *args, arrow_buffer=pa.py_buffer(data), **options)
            if kind == "traced":
                source = tf.data.Dataset.from_tensors(data)
                return source.flat_map(lambda each: arrow.ArrowDataset(each, *args, **options))
            if kind == "feather":
                return arrow.ArrowFeatherDataset([str(path)], *args, **options)
            if kind in ("batches", "iterator"):
                kind = arrow.ArrowDataset if kind == "batches" else arrow.ArrowStreamDataset
                return kind.from_record_batches(batches, types, shapes, columns, **options)
            place = ()
            if kind == "unix":
                place = socket.AF_UNIX, stack.enter_context(tempfile.TemporaryDirectory()) + "/s"
            endpoint = stack.enter_context(serving(stream, *place))
            return arrow.ArrowStreamDataset(endpoint, *args, **options)

        yield make


def batched(*sizes):
    starts = [sum(sizes[:i]) for i in range(len(sizes))]
    return [
        tuple(map(list, zip(*ROWS[a : a + n], strict=True)))
        for a, n in zip(starts, sizes, strict=True)
    ]


def test_rows_and_batches(make):
    dataset = make(TABLE, (0, 1, 2), TYPES, SHAPES)
    assert dataset.element_spec == tuple(map(tf.TensorSpec, SHAPES, TYPES))
    assert rows(dataset) == rows(dataset) == ROWS
    assert rows(make(TABLE, (1,), (tf.string,))) == [(each,) for each in "abcde"]
    assert rows(make(TABLE, (0, 1, 2), TYPES, SHAPES, batch_size=2)) == batched(2, 2, 1)
    assert rows(make(TABLE, (0, 1, 2), TYPES, SHAPES, batch_mode="auto")) == batched(3, 2)
    dropped = make(TABLE, (0, 1, 2), TYPES, SHAPES, batch_size=2, batch_mode="drop_remainder")
    assert (rows(dropped), dropped.element_spec[0].shape) == (batched(2, 2), [2])


def test_uneven_lists(make):
    table = pa.table({"v": [[1], [2], [3, 4], []]})
    assert rows(make(table, (0,), (tf.int64,), ([None],))) == [([1],), ([2],), ([3, 4],), ([],)]
    with pytest.raises(tf.errors.InvalidArgumentError, match="differ in length"):
        rows(make(table, (0,), (tf.int64,), ([None],), batch_size=4))


def test_arguments():
    dataset = arrow.ArrowDataset.from_record_batches(TABLE.to_batches()[0], TYPES, batch_size=2)
    assert (dataset.columns, dataset.batch_size, dataset.batch_mode) == (
        (0, 1, 2),
        2,
        "keep_remainder",
    )
    with pytest.raises(ValueError, match="batch_mode"):
        arrow.ArrowDataset.from_record_batches(TABLE.to_batches(), TYPES, batch_mode="some")
    with pytest.raises(ValueError, match="serialized_batches"):
        arrow.ArrowDataset(b"ARROW1 junk", (0,), (tf.int64,))


def test_pandas():
    frame = pytest.importorskip("pandas").DataFrame({"x": [0.5, 1.5], "s": ["a", "b"]}, [7, 8])
    assert rows(arrow.ArrowDataset.from_pandas(frame)) == [(0.5, "a", 7), (1.5, "b", 8)]
    assert rows(arrow.ArrowDataset.from_pandas(frame, [1], False)) == [("a",), ("b",)]
    stream = arrow.ArrowStreamDataset.from_pandas([frame, frame], [0], batch_size=3)
    assert rows(stream) == rows(stream) == [([0.5, 1.5, 0.5], [7, 8, 7]), ([1.5], [8])]


def test_an_iterator_repeats_only_with_a_factory():
    def batches():
        yield from TABLE.to_batches()

    once = arrow.ArrowStreamDataset.from_record_batches(batches(), TYPES)
    assert rows(once) == ROWS
    with pytest.raises(tf.errors.InvalidArgumentError, match="record_batch_iter_factory"):
        rows(once)
    again = arrow.ArrowStreamDataset.from_record_batches(
        batches(), TYPES, record_batch_iter_factory=batches
    )
    assert rows(again.repeat(2)) == ROWS * 2


def test_several_endpoints_and_a_cut_stream(tmp_path):
    data = write_arrow_stream(tmp_path / "a", TABLE).read_bytes()
    with serving(data) as whole, serving(data[:-30]) as cut:
        dataset = arrow.ArrowStreamDataset.from_schema([whole, whole], TABLE.schema, [0], 4)
        assert rows(dataset) == [([0, 1, 2, 3],), ([4, 0, 1, 2],), ([3, 4],)]
        with pytest.raises(tf.errors.OpError, match=cut):
            rows(arrow.ArrowStreamDataset.from_schema(cut, TABLE.schema))


def test_standard_input(tmp_path):
    code = """
        from tensorflow_io import arrow
        print([int(n) for n, in arrow.ArrowStreamDataset("fd://0", (0,), ("uint8",))])
    """
    data = write_arrow_stream(tmp_path / "a", TABLE).read_bytes()
    out = subprocess.check_output(python_command(code), input=data, env=child_environment())
    assert out.strip() == b"[0, 1, 2, 3, 4]"


def test_feather_files(tmp_path):
    path = write_arrow(tmp_path / "a.feather", TABLE)
    assert rows(arrow.ArrowFeatherDataset.from_schema([path, path], TABLE.schema)) == ROWS * 2
    specs = arrow.list_feather_columns(path)
    assert (list(specs), specs["n"]) == (["n", "s", "v"], tf.TensorSpec([5], tf.uint8, "n"))
    assert arrow.list_feather_columns("", memory=path.read_bytes()) == specs


def test_tensor():
    tensor = tfio.IOTensor.from_arrow(TABLE)
    assert tensor.columns == ["n", "s", "v"]
    assert (tensor("v").shape, plain(tensor("v")[1]), plain(tensor("s")[-1])) == (
        [5, 2],
        [1, 1],
        "e",
    )
    traced = tf.function(lambda: tfio.IOTensor.from_arrow(TABLE, {0: tf.uint8})(0).to_tensor())
    assert plain(traced()) == [0, 1, 2, 3, 4]
