"""Background threads that never hold up the interpreter's exit.

`ThreadPoolExecutor` waits at exit for a stalled request, and takes no work from `atexit` hooks,
which is when logs and checkpoints are flushed.
"""

from __future__ import annotations

import collections
import queue
import threading
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")


class Workers:
    def __init__(self, count: int) -> None:
        self._count = count
        self._started = 0
        self._tasks: queue.SimpleQueue = queue.SimpleQueue()

    def submit(self, function: Callable[..., R], *args: Any) -> Future[R]:
        future: Future[R] = Future()
        if self._started < self._count:
            try:
                threading.Thread(target=_work, args=(self._tasks,), daemon=True).start()
                self._started += 1
            except RuntimeError:  # Python 3.12 starts no thread once it is shutting down.
                _run(future, function, args)
                return future
        self._tasks.put((future, function, args))
        return future

    def close(self) -> None:
        """Lets the threads end once the tasks that are not cancelled have run."""
        for _ in range(self._started):
            self._tasks.put(None)
        self._started = 0


def _work(tasks: queue.SimpleQueue) -> None:
    while task := tasks.get():
        _run(*task)
        del task


def _run(future: Future, function: Callable, args: tuple) -> None:
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(function(*args))
        except BaseException as error:
            future.set_exception(error)


def map_ahead(
    function: Callable[[T], R],
    items: Iterable[T],
    in_flight: int,
    *,
    weight: Callable[[T], int] = lambda _: 0,
    budget: int = 0,
) -> Generator[R, None, None]:
    """Like `map`, with up to `in_flight` calls running ahead, whose weights fit `budget`."""
    workers = Workers(in_flight)
    pending: collections.deque[tuple[Future[R], int]] = collections.deque()
    held = 0
    try:
        for item in items:
            cost = weight(item)
            while pending and (len(pending) >= in_flight or held + cost > budget):
                held -= pending[0][1]
                yield pending.popleft()[0].result()
            pending.append((workers.submit(function, item), cost))
            held += cost
        while pending:
            yield pending.popleft()[0].result()
    finally:
        for future, _ in pending:
            future.cancel()
        workers.close()


def run_all(function: Callable[[T], object], items: Iterable[T], in_flight: int) -> None:
    collections.deque(map_ahead(function, items, in_flight), maxlen=0)
