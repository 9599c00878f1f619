"""The half of the conformance suite that runs in a second process."""

import concurrent.futures
import ctypes
import gc
import os
import pathlib
import pickle
import sys
import time
import traceback

import tensorflow as tf

from tensorflow_io.python.ops.runtime import library
from tests.conformance.members import all_members
from tests.support.elements import rows_of

PIPELINES = {
    "rows": lambda dataset, rows: dataset,
    "batches": lambda dataset, rows: dataset.batch(rows // 5 + 1),
    "shuffled": lambda dataset, rows: dataset.shuffle(rows // 2, seed=3).repeat(2).batch(rows // 3),
}


def member_named(name):
    return next(member for member in all_members() if member.name == name)


def resume(name, folder, pipeline, rows, checkpoints):
    dataset = PIPELINES[pipeline](member_named(name).open(folder), rows)
    rests = []
    for checkpoint in checkpoints:
        iterator = iter(dataset)
        tf.train.Checkpoint(iterator=iterator).read(checkpoint).assert_consumed()
        rests.append(rows_of(iterator))
    return rests


def open_files():
    return len(os.listdir("/proc/self/fd"))


def usage(files_at_first):
    gc.collect()
    # pymongo's threads close their sockets up to a second after their client is closed.
    deadline = time.monotonic() + 1.5
    while open_files() > files_at_first and time.monotonic() < deadline:
        time.sleep(0.05)
    ctypes.CDLL(None).malloc_trim(0)
    pages = int(pathlib.Path("/proc/self/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE"), open_files()


def growth_over_epochs(name, folder):
    """Bytes and open files gained in 20 epochs, each of which has to decode every block again."""
    library.native.tfio_set_memory_budget(ctypes.c_size_t(0))
    dataset = member_named(name).open(folder).batch(8)
    readings, files = [], open_files()
    for epochs in (4, 20):
        for _ in range(epochs):
            list(dataset)
        readings.append(usage(files))
    library.native.tfio_set_memory_budget(ctypes.c_size_t(library.memory_budget()))
    return [after - before for before, after in zip(*readings, strict=True)]


def serve():
    for line in sys.stdin:
        request = pathlib.Path(line.strip())
        function, arguments = pickle.loads(request.read_bytes())
        try:
            answer = globals()[function](*arguments), None
        except Exception:
            answer = None, traceback.format_exc()
        request.write_bytes(pickle.dumps(answer))
        print("answered", flush=True)


def read_everything_until(ending, *folders):
    """Leaves an iterator of each source in mid-read, each decoding blocks without pause."""
    library.native.tfio_set_memory_budget(ctypes.c_size_t(0))
    datasets = [
        member_named(folder.name).open(folder).repeat().prefetch(2000)
        for folder in map(pathlib.Path, folders)
    ]
    iterators = sys.modules["__main__"].iterators = [iter(dataset) for dataset in datasets]
    # All at once, or the first would have filled its buffer before the last had begun.
    with concurrent.futures.ThreadPoolExecutor(len(iterators)) as pool:
        list(pool.map(next, iterators))
    # Python drops a Ctrl-C that falls into a `__del__`, and TensorFlow runs one for each element.
    dropped = []
    sys.unraisablehook = lambda lost: dropped.append(lost.exc_value)
    print("reading", flush=True)
    if ending == "exception":
        raise RuntimeError("left on purpose")
    deadline = time.monotonic() + 100
    while ending == "interrupt" and time.monotonic() < deadline:
        for iterator in iterators:
            next(iterator)
            if dropped:
                raise dropped[0]
