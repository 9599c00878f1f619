"""Fuzzes our parsers. It needs `pip install atheris`, and clang++ with its sanitizers.

python -m tools.fuzz --list
python -m tools.fuzz [TARGET ...] [--seconds 600] [--jobs 2]

Each target keeps its corpus, log and findings in build/fuzz/TARGET. Any finding fails the run.
"""

from __future__ import annotations

import argparse
import hashlib
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools import build_native
from tools.fuzz import TARGETS_FOLDER, Target, all_targets

FOLDER = build_native.ROOT / "build" / "fuzz"
LIMITS = ["-max_len=65536", "-rss_limit_mb=2048", "-malloc_limit_mb=1024", "-timeout=120"]
# A crash ends the fuzzer, which is started again for the time that is left.
MAX_STARTS = 4


def build(source: str) -> Path:
    os.environ.setdefault("CXX", "clang++")
    flags = [*build_native.SANITIZE, "-fsanitize=fuzzer-no-link"]
    sources = [path for path in build_native.test_sources() if path.parent.name != "tests"]
    objects = build_native.compile_all([*sources, TARGETS_FOLDER / source], flags, FOLDER)
    program = FOLDER / f"{Path(source).stem}-fuzzer"
    build_native.run(*flags, "-fsanitize=fuzzer", "-pthread", *objects, "-ldl", "-o", program)
    return program


def fuzz(target: Target, program: Path | None, seconds: int) -> int:
    """Prints a line of results, and returns the number of findings."""
    folder = FOLDER / target.name
    corpus, findings, scratch = (folder / name for name in ("corpus", "findings", "scratch"))
    for each in (corpus, findings, scratch):
        each.mkdir(parents=True, exist_ok=True)
    for seed in target.seeds():
        (corpus / hashlib.sha256(seed).hexdigest()).write_bytes(seed)
    python = [sys.executable, "-m", "tools.fuzz.child", target.name, str(findings)]
    command = [str(program)] if program else python
    command += [str(corpus), f"-artifact_prefix={findings}/", "-print_final_stats=1", *LIMITS]
    environment = {
        **os.environ,
        "PACKAGE_FOLDERS": os.pathsep.join(filter(None, sys.path)),
        "TFIO_DECODE_LIMIT_BYTES": str(64 << 20),
        "TFIO_MAX_IMAGE_PIXELS": str(1 << 22),
        "TMPDIR": str(scratch),
    }
    deadline, cpu = time.monotonic() + seconds, 0.0
    with (folder / "log").open("w") as log:
        for _ in range(MAX_STARTS):
            left = f"-max_total_time={max(1, round(deadline - time.monotonic()))}"
            child = subprocess.Popen([*command, left], stdout=log, stderr=log, env=environment)
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(status)
            cpu += usage.ru_utime + usage.ru_stime
            if not status or time.monotonic() > deadline:
                break
    counts = re.findall(rb"number_of_executed_units: (\d+)", (folder / "log").read_bytes())
    found = [p for p in findings.iterdir() if not p.suffix and not p.name.startswith("slow-")]
    if status and not found:
        found = [folder / "log"]
    line = f"{target.name:16}{sum(map(int, counts)):12,} runs {cpu:6.0f} CPU s {len(found):3} found"
    print(line, *found, sep="\n  ", flush=True)
    return len(found)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("targets", nargs="*", help="all of them by default")
    parser.add_argument("--list", action="store_true", help="name the targets")
    parser.add_argument("--seconds", type=int, default=600, help="for each target")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="targets at a time")
    options, known = parser.parse_args(), all_targets()
    if options.list:
        print(*known, sep="\n")
        return 0
    if unknown := set(options.targets) - set(known):
        parser.error(f"there is no target {min(unknown)!r}; see --list")
    targets = [known[name] for name in options.targets or known]
    sources = {target.parser for target in targets if isinstance(target.parser, str)}
    programs: dict[object, Path] = {source: build(source) for source in sorted(sources)}
    with ThreadPoolExecutor(options.jobs) as pool:
        found = pool.map(lambda t: fuzz(t, programs.get(t.parser), options.seconds), targets)
        return 1 if sum(found) else 0


if __name__ == "__main__":
    sys.exit(main())
