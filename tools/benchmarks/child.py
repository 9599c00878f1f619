"""Times one contender, once. Run by path, so that the checkout cannot shadow the old library.

    child.py REQUEST    does one run
    child.py            imports TensorFlow, and then forks for each request on its standard input

Importing TensorFlow takes longer than most jobs. So a contender that imports it ends at once with
the status NEEDS_TENSORFLOW, and is run again in a fork, in which TensorFlow is imported but unused.
Any other contender runs without it, since the garbage collector would have to walk its objects.
"""

from __future__ import annotations

import ctypes
import dataclasses
import gc
import importlib
import importlib.abc
import importlib.machinery
import json
import os
import re
import signal
import sys
import time
import types
from pathlib import Path
from typing import Any

NEEDS_TENSORFLOW = 75
_LIMIT_SECONDS = 900
_MADV_POPULATE_WRITE = 23


@dataclasses.dataclass(frozen=True)
class Request:
    suite: str
    case: int
    contender: int
    #: The suite's data, and an empty folder for the files "log" and "result.json".
    folder: str
    scratch: str
    variables: dict[str, str]
    #: Whether to take the checksum, and to see that the process can exit cleanly.
    checks: bool


class _NoTensorFlow(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def find_spec(self, name: str, *_: Any) -> importlib.machinery.ModuleSpec | None:
        return importlib.machinery.ModuleSpec(name, self) if name == "tensorflow" else None

    def exec_module(self, module: types.ModuleType) -> None:
        os._exit(NEEDS_TENSORFLOW)


def megabytes(field: str) -> float:
    found = re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())
    assert found
    return int(found[1]) * 1024 / 1e6


def run(request: Request) -> None:
    signal.alarm(_LIMIT_SECONDS)
    os.chdir(request.scratch)
    os.environ.update(request.variables, TFIO_CACHE_DIR=request.scratch)
    log = os.open("log", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    for stream, target in enumerate([os.open(os.devnull, os.O_RDONLY), log, log]):
        os.dup2(target, stream)
    tools = sys.modules["tools"] = types.ModuleType("tools")
    tools.__path__ = [str(Path(__file__).parents[1])]
    suites = importlib.import_module("tools.benchmarks.suites")
    # This also imports NumPy, which no job should be timed for.
    checksum = importlib.import_module("tools.benchmarks.checksum").checksum
    case = suites.load(request.suite).CASES[request.case]
    contender = case.contenders[request.contender]
    job = contender.setup(Path(request.folder))
    if contender.old and (library := sys.modules.get("tensorflow_io")):
        # It loads its kernels at the first use of any, where ours does that when it is imported.
        library.image.encode_bmp(sys.modules["tensorflow"].zeros([1, 1, 3], "uint8"))

    # Otherwise a full collection that the imports have made due may fall into a short job.
    gc.collect()
    Path("/proc/self/clear_refs").write_text("5")  # Starts the peak afresh.
    before, start = megabytes("VmRSS"), time.perf_counter()
    work = job()
    seconds = time.perf_counter() - start
    result: dict[str, object] = {"seconds": seconds, "megabytes": megabytes("VmHWM") - before}

    if isinstance(work, suites.Checked):
        if request.checks:
            result["checksum"] = checksum(work.values(), case.ordered)
        work = work.work
    work, score = work if isinstance(work, tuple) else (work, None)
    result |= {"work": float(work), "score": score}
    Path(request.scratch, "result.json").write_text(json.dumps(result))


def serve() -> None:
    """Answers each line with the exit status of its run."""
    import tensorflow

    print(tensorflow.__version__, flush=True)
    for line in sys.stdin:
        request = Request(**json.loads(line))
        if not (process := os.fork()):
            _copy_inherited_memory()
            run(request)
            # Tearing TensorFlow down takes a second, so only a run that checks waits for it.
            return None if request.checks else os._exit(0)
        print(os.waitstatus_to_exitcode(os.waitpid(process, 0)[1]), flush=True)


def _copy_inherited_memory() -> None:
    """Otherwise the job would pay for copying each page that it is the first to write to."""
    libc = ctypes.CDLL(None)
    mappings = r"^(\w+)-(\w+) rw-p .*\n(?:\w+:.*\n)*?Anonymous:\s*(\d+)"
    for first, end, used in re.findall(mappings, Path("/proc/self/smaps").read_text(), re.M):
        start, size = int(first, 16), int(end, 16) - int(first, 16)
        # One that is mostly untouched has to stay so, as it would be in a new process.
        if 2 * 1024 * int(used) >= size:
            libc.madvise(ctypes.c_void_p(start), ctypes.c_size_t(size), _MADV_POPULATE_WRITE)


if __name__ == "__main__":
    if sys.argv[1:]:
        sys.meta_path.insert(0, _NoTensorFlow())
        run(Request(**json.loads(sys.argv[1])))
    else:
        serve()
