"""The threads that answer native code. See Note [Python pulls the calls] in core/bridge."""

from __future__ import annotations

import atexit
import contextlib
import ctypes
import itertools
import os
import sys
import threading
from typing import Any

from tensorflow_io.python.ops.runtime import interrupts
from tensorflow_io.python.ops.runtime.errors import status_of
from tensorflow_io.python.ops.runtime.marshalling import CallView, Results, from_native
from tensorflow_io.python.sources import reading, registry

# Calls mostly wait on a network, so there are as many threads as calls in flight, up to this.
_MAX_WORKERS = 128
# How long exit waits for running calls. One still inside a C++ library when the interpreter shuts
# down can abort the process; one that waits on a socket is harmless, and must not hold up exit.
_DRAIN_SECONDS = 3.0

#: The arrays that native code is using, by the number of their loan. See Note [Loans].
_loans: dict[int, list[Any]] = {}
_loan_numbers = itertools.count(1)


class _Pool:
    def __init__(self, native: ctypes.CDLL) -> None:
        self.native = native
        self._room = threading.Semaphore(_MAX_WORKERS)
        python = ctypes.pythonapi
        native.tfio_bridge_open(
            python.PyGILState_Check, python.PyEval_SaveThread, python.PyEval_RestoreThread
        )
        self._add_worker()

    def _add_worker(self) -> None:
        if self._room.acquire(blocking=False):
            # Python refuses new threads once it starts to exit; the present ones carry on.
            with contextlib.suppress(RuntimeError):
                threading.Thread(target=self._work, name="tfio-bridge", daemon=True).start()

    def _work(self) -> None:
        call = CallView()
        while self.native.tfio_bridge_take(ctypes.byref(call)):
            _loans.pop(call.ended_loan, None)
            if call.call:
                if not call.idle_workers:
                    self._add_worker()
                self._answer(call)

    def _answer(self, call: CallView) -> None:
        code, message, loan = 0, "", 0
        try:
            function = registry.find("function", call.function.decode())
            results = Results(function(*map(from_native, call.arguments[: call.argument_count])))
        except BaseException as error:  # Even SystemExit: an unanswered call would wait for ever.
            results, (code, message) = Results(()), status_of(error)
        if results.lent:
            _loans[loan := next(_loan_numbers)] = results.lent
        self.native.tfio_bridge_finish(
            ctypes.c_void_p(call.call),
            code,
            message.replace("\0", "\\x00").encode(errors="backslashreplace"),
            results.views,
            results.count,
            ctypes.c_int64(loan),
        )


_pools: list[_Pool] = []


def start(native: ctypes.CDLL) -> None:
    def restart_in_child() -> None:
        native.tfio_bridge_reset()
        _pools[:] = [_Pool(native)]

    _pools[:] = [_Pool(native)]
    os.register_at_fork(after_in_child=restart_in_child)
    # These run in the opposite order.
    atexit.register(reading.close_cursors)
    atexit.register(native.tfio_bridge_close, ctypes.c_double(_DRAIN_SECONDS))
    interrupts.keep_keyboard_interrupt_intact()
    watch_interrupts()


def watch_interrupts() -> None:
    """Call before work that may block, so that Ctrl-C can end it."""
    interrupts.watch(_pools[0].native)


def program_failed() -> bool:
    """At exit: whether an uncaught exception is ending the program. A prompt outlives its own."""
    return hasattr(sys, "last_value") and not hasattr(sys, "ps1") and "IPython" not in sys.modules
