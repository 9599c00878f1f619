"""Makes Ctrl-C end a blocked read, with an ordinary KeyboardInterrupt."""

from __future__ import annotations

import ctypes
import functools
import inspect
import signal

from tensorflow_io.python.ops.runtime import internals


def watch(native: ctypes.CDLL) -> None:
    """Does nothing if the program handles SIGINT in a way of its own.

    Setting any handler undoes this, and notebooks set one for each cell, so call it often.
    """
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        native.tfio_watch_interrupts()


class _Failure(internals.OpFailure):
    """What a failed op raises inside TensorFlow, but with no Python code in its constructor.

    A read that Ctrl-C cancels fails while KeyboardInterrupt is pending. The first Python code to
    run raises that; if it is this constructor, pybind11 turns it into a RuntimeError.
    """

    __init__ = BaseException.__init__

    message = functools.cached_property(lambda self: self.args[0])
    code = functools.cached_property(lambda self: self.args[1])
    payloads = functools.cached_property(lambda self: self.args[2])


def keep_keyboard_interrupt_intact() -> None:
    # Should TensorFlow change its class, Ctrl-C still ends the read, as a RuntimeError.
    parameters = inspect.signature(internals.OpFailure).parameters
    if list(parameters) == ["message", "code", "payloads"]:
        internals.register_op_failure(_Failure)
