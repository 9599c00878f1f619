"""Runs one Python target under atheris: `python -m tools.fuzz.child NAME FINDINGS [flags]`."""

from __future__ import annotations

import hashlib
import sys
import traceback
import warnings
from pathlib import Path

import atheris

from tools.fuzz import all_targets, place_of


def main(name: str, findings: str, *flags: str) -> None:
    warnings.simplefilter("ignore")
    # Held while fuzzing, since parsers are imported at first use.
    with atheris.instrument_imports(include=["tensorflow_io"], enable_loader_override=False):
        target = all_targets()[name]
        for seed in target.seeds():
            target.fault(seed)

        # An exception leaves the process sound, so we note one input for each place and go on.
        def one(data: bytes) -> None:
            if error := target.fault(data):
                place = hashlib.sha256(place_of(error).encode()).hexdigest()[:8]
                path = Path(findings, f"{type(error).__name__}-{place}")
                if not path.exists() or len(data) < path.stat().st_size:
                    path.write_bytes(data)
                    path.with_suffix(".txt").write_text("".join(traceback.format_exception(error)))

        atheris.Setup([sys.argv[0], *flags], one)
        atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
