"""Times one contender, once. Run by path, so that the checkout cannot shadow the old library."""

from __future__ import annotations

import importlib
import json
import re
import sys
import time
import types
from pathlib import Path


def megabytes(field: str) -> float:
    found = re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())
    assert found
    return int(found[1]) * 1024 / 1e6


def main(suite: str, case: str, contender: str, folder: str, output: str) -> None:
    tools = sys.modules["tools"] = types.ModuleType("tools")
    tools.__path__ = [str(Path(__file__).parents[1])]
    module = importlib.import_module(f"tools.benchmarks.suites.{suite}")
    job = module.CASES[int(case)].contenders[int(contender)].setup(Path(folder))

    Path("/proc/self/clear_refs").write_text("5")  # Starts the peak afresh.
    before, start = megabytes("VmRSS"), time.perf_counter()
    work = job()
    seconds = time.perf_counter() - start
    work, score = work if isinstance(work, tuple) else (work, None)
    result = {"seconds": seconds, "megabytes": megabytes("VmHWM") - before, "work": float(work)}
    result["score"] = score
    Path(output).write_text(json.dumps(result))


if __name__ == "__main__":
    main(*sys.argv[1:])
