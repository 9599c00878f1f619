"""Runs calls, and adds a line of JSON to a file for each.

It is run by path, so that the checkout cannot shadow the old library.
"""

from __future__ import annotations

import json
import sys
import types
from pathlib import Path


def main(output: str, *titles: str) -> None:
    tools = sys.modules["tools"] = types.ModuleType("tools")
    tools.__path__ = [str(Path(__file__).parents[1])]
    from tools.differential import all_calls, resolve
    from tools.differential.compare import plain

    calls = {call.title: call for call in all_calls()}
    for title in titles:
        try:
            result = plain(calls[title].run(resolve(calls[title].name)))
        except Exception as error:
            result = {"failed": f"{type(error).__name__}: {str(error)[-150:]}"}
        with open(output, "a") as file:
            print(json.dumps(result), file=file)


if __name__ == "__main__":
    main(*sys.argv[1:])
