"""What every bounded source must do. A source joins by a line in members/."""

import contextlib
import pickle
import shutil
import signal
import subprocess
import warnings

import pytest
import tensorflow as tf

from tests.conformance.members import all_members
from tests.conformance.other_process import PIPELINES
from tests.support import processes
from tests.support.elements import assert_same, plain, rows_of, unbatched

service = tf.data.experimental.service


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    root = tmp_path_factory.mktemp("members")
    complete = set()

    def folder_of(member):
        # A member whose server or program is missing skips here, each time that it is asked for.
        if member.name not in complete:
            shutil.rmtree(root / member.name, ignore_errors=True)
            (root / member.name).mkdir()
            member.write(root / member.name)
            complete.add(member.name)
        return root / member.name

    return folder_of


@pytest.fixture(scope="module", params=all_members(), ids=lambda member: member.name)
def member(request):
    return request.param


@pytest.fixture(scope="module")
def folder(member, written):
    return written(member)


@pytest.fixture(scope="module")
def expected(member, folder):
    rows = member.expected(folder)
    assert len(rows) >= 10
    return rows


@pytest.fixture(scope="module")
def dataset(member, folder):
    return member.open(folder)


def helper_process(code, *args):
    """A generator for a fixture. The child's stderr is ours, so that it can never fill a pipe."""
    with subprocess.Popen(
        processes.python_command(code, *args),
        env=processes.child_environment(),
        cwd=processes.REPOSITORY / "tests" / "support",
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as child:
        yield child
        child.kill()


@pytest.fixture(scope="module")
def second_process():
    yield from helper_process("from tests.conformance import other_process; other_process.serve()")


@pytest.fixture
def elsewhere(second_process, tmp_path):
    def call(function, *arguments):
        request = tmp_path / "request"
        request.write_bytes(pickle.dumps((function, arguments)))
        print(request, file=second_process.stdin, flush=True)
        assert second_process.stdout.readline() == "answered\n"
        answer, failure = pickle.loads(request.read_bytes())
        assert failure is None, failure
        return answer

    return call


@pytest.fixture(scope="module")
def dispatcher():
    """A tf.data service whose one worker has done nothing with our package but import it."""
    server = service.DispatchServer()
    code = """
        import sys, tensorflow_io, tensorflow as tf
        service = tf.data.experimental.service
        worker = service.WorkerServer(service.WorkerConfig(sys.argv[1], heartbeat_interval_ms=100))
        print("ready", flush=True)
        sys.stdin.read()
    """
    for worker in helper_process(code, server.target.split("://")[1]):
        assert worker.stdout.readline() == "ready\n"
        yield server.target


def test_equals_an_independent_reader_in_every_epoch(member, dataset, expected):
    for _ in range(2):
        assert_same(rows_of(dataset), expected, member.tolerance)


def test_length(member, dataset, expected):
    want = len(expected) if member.counted else tf.data.UNKNOWN_CARDINALITY
    assert dataset.cardinality() == want


def test_batches_hold_the_rows(member, dataset, expected):
    batches = rows_of(dataset.batch(7))
    assert len(batches) == -(-len(expected) // 7)
    assert_same(unbatched(batches), expected, member.tolerance)


def test_shuffles_as_tensorflow_does(member, dataset, expected):
    order = tf.data.Dataset.range(len(expected)).shuffle(9, seed=1).as_numpy_iterator()
    rows = unbatched(rows_of(dataset.shuffle(9, seed=1).batch(4)))
    assert_same(rows, [expected[row] for row in order], member.tolerance)


def test_shards_partition_the_rows(member, dataset, expected):
    for index in range(3):
        assert_same(rows_of(dataset.shard(3, index)), expected[index::3], member.tolerance)


def test_whole_parts_partition_the_rows(member, dataset, expected):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* so shard 1 is empty")
        shares = [dataset.shard_parts(2, index).batch(50) for index in range(2)]
    rows = [row for share in shares for row in unbatched(rows_of(share))]
    assert_same(sorted(rows, key=repr), sorted(rows_of(dataset), key=repr))


def test_shuffles_globally_and_locates_rows(member, folder, dataset, expected):
    try:
        shuffled = dataset.global_shuffle(1)
    except ValueError as error:
        # Rows that have neither a count nor a version cannot be indexed.
        assert not member.counted and "they may change" in str(error)
        return
    rows = unbatched(rows_of(shuffled.batch(9)))
    assert_same(sorted(rows, key=repr), sorted(rows_of(dataset), key=repr))
    # Each place names one row, and the same one in either order.
    places = dataset.batch(len(expected)).locate(0)
    assert len(set(places)) == len(expected)
    moved = [places.index(place) for place in shuffled.batch(len(expected)).locate(0)]
    assert_same(rows, [expected[row] for row in moved], member.tolerance)
    assert moved != sorted(moved)


@pytest.mark.sweep(every=3)
@pytest.mark.parametrize("pipeline", PIPELINES)
def test_resumes_in_a_new_process(member, folder, dataset, expected, pipeline, elsewhere, tmp_path):
    iterator = iter(PIPELINES[pipeline](dataset, len(expected)))
    checkpoint = tf.train.Checkpoint(iterator=iterator)
    # Every position of the batched pipelines, and a spread of the many single rows.
    every = len(expected) // 6 + 1 if pipeline == "rows" else 1
    elements, saved = [], {0: checkpoint.write(str(tmp_path / "0"))}
    for done, element in enumerate(iterator, 1):
        elements.append(plain(element))
        if done % every == 0 or done == len(expected):
            saved[done] = checkpoint.write(str(tmp_path / str(done)))

    rests = elsewhere("resume", member.name, folder, pipeline, len(expected), list(saved.values()))
    for done, rest in zip(saved, rests, strict=True):
        assert_same(rest, elements[done:], member.tolerance, f"after {done} elements")


@pytest.mark.sweep(every=2)
@pytest.mark.parametrize("policy", ["OFF", "DYNAMIC"])
def test_runs_in_a_service_worker(member, dataset, expected, dispatcher, policy):
    distribute = service.distribute(service.ShardingPolicy[policy], dispatcher)
    rows = unbatched(rows_of(dataset.batch(6).apply(distribute)))
    assert_same(rows, expected, member.tolerance)


def test_memory_and_open_files_are_flat_over_20_epochs(member, folder, elsewhere):
    memory, files = elsewhere("growth_over_epochs", member.name, folder)
    assert memory < 16 << 20
    assert files <= 4


@pytest.mark.sweep(every=3)
@pytest.mark.parametrize(
    ("ending", "status"), [("return", 0), ("exception", 1), ("interrupt", -signal.SIGINT)]
)
@pytest.mark.parametrize("third", range(3))
def test_process_ends_cleanly_in_mid_read(written, third, ending, status):
    folders = []
    for member in all_members()[third::3]:
        # The member's own tests report the skip, and the other members are still worth a run.
        with contextlib.suppress(pytest.skip.Exception):
            folders.append(written(member))
    code = """
        import signal, sys
        signal.signal(signal.SIGINT, signal.default_int_handler)
        from tests.conformance import other_process
        other_process.read_everything_until(*sys.argv[1:])
    """
    child = processes.start_python(code, ending, *folders)
    started = child.stdout.readline()
    if ending == "interrupt":
        child.send_signal(signal.SIGINT)
    _, errors = processes.finish(child, 60)
    assert (started, child.returncode) == ("reading\n", status), errors
    assert ("KeyboardInterrupt" in errors) == (ending == "interrupt")
