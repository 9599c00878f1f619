"""Measures this library beside the old one and its peers, and writes docs/performance.md.

It installs both libraries on TensorFlow 2.16, each in an environment of its own under .cache/,
and runs every contender in a fresh process, taking turns. Run it on an idle machine.
"""

from __future__ import annotations

import argparse
import os
import pkgutil
import sys

from tools.benchmarks import environments, suites


def main() -> None:
    names = [module.name for module in pkgutil.iter_modules(suites.__path__)]
    parser = argparse.ArgumentParser(
        "python -m tools.benchmarks",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(names)} (default: all)")
    parser.add_argument("--rounds", type=int, default=5, help="runs of each contender")
    parser.add_argument("--dry", action="store_true", help="print the results, and write no docs")
    parser.add_argument("--match", default="", help="only cases with this in the title; is --dry")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(names):
        parser.error(f"no suite is named {unknown.pop()!r}")
    chosen = options.suites or names

    if not environments.inside_ours():
        # Making the data and the chart needs packages that only that environment is sure to have.
        python = environments.install(chosen)
        os.chdir(environments.ROOT)
        os.execv(python, [python, "-m", "tools.benchmarks", *sys.argv[1:]])

    from tools.benchmarks import measure, report

    for name in chosen:
        results = measure.suite(name, options.rounds, options.match)
        print(report.tables(results))
        if not options.dry and not options.match:
            report.publish(name, results)


if __name__ == "__main__":
    main()
