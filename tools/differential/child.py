"""Runs calls, and adds a line of JSON to a file for each.

It is run by path, so that the checkout cannot shadow the old library.
"""

from __future__ import annotations

import importlib
import json
import os
import signal
import sys
import traceback
import types
from pathlib import Path
from typing import Any

_LIMIT_SECONDS = 120


def main(output: str, *numbers: str) -> None:
    tools = sys.modules["tools"] = types.ModuleType("tools")
    tools.__path__ = [str(Path(__file__).parents[1])]
    for module in ("tensorflow", "tensorflow_io", "pandas", "pyarrow"):
        importlib.import_module(module)
    # The old library often aborts. Forking before any op has run saves importing it all again.
    while (done := _count(output)) < len(numbers):
        if not (child := os.fork()):
            try:
                _run(output, numbers[done:])
            except BaseException:
                traceback.print_exc()
                os._exit(1)
            os._exit(0)
        if (status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])) > 0:
            sys.exit(status)
        if status:
            _note(output, {"failed": signal.Signals(-status).name})


def _run(output: str, numbers: tuple[str, ...]) -> None:
    from tools.differential import all_calls, resolve
    from tools.differential.compare import plain

    calls = all_calls()
    for call in (calls[int(number)] for number in numbers):
        signal.alarm(_LIMIT_SECONDS)
        try:
            result = plain(call.run(resolve(call.name)))
        except Exception as error:
            result = {"failed": f"{type(error).__name__}: {str(error)[-150:]}"}
        _note(output, result)


def _note(output: str, result: Any) -> None:
    with open(output, "a") as file:
        print(json.dumps(result), file=file)


def _count(output: str) -> int:
    return Path(output).read_text().count("\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
