"""python -m tools.servers {install,missing,start} [NAME ...]

install   fetches servers, and the programs and data that tests need
missing   names those that tests have to do without
start     runs servers until Ctrl-C
"""

from __future__ import annotations

import argparse
import contextlib
import shlex
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from tools.servers import install, launch


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.servers", usage=__doc__)
    parser.add_argument("action", choices=["install", "missing", "start"])
    parser.add_argument("names", nargs="*", help=f"default: all of {', '.join(install.RECIPES)}")
    parser.add_argument(
        "--optional", action="store_true", help="succeed even if something cannot be installed"
    )
    arguments = parser.parse_args()
    known = list(launch.STARTERS if arguments.action == "start" else install.RECIPES)
    names = arguments.names or known
    if unknown := set(names) - set(known):
        parser.error(f"unknown server: {', '.join(sorted(unknown))}")
    try:
        if arguments.action == "start":
            _serve(names)
        elif arguments.action == "missing":
            _name_missing(names)
        else:
            _install(names, arguments.optional)
    except (OSError, subprocess.CalledProcessError, install.NotInstalled) as error:
        sys.exit(str(error))


def _install(names: list[str], optional: bool) -> None:
    def failure_of(name: str) -> str | None:
        try:
            install.install(name, retry=not optional)
        except install.NotInstalled as error:
            return str(error)
        print(f"Installed {name} in {install.home(name)}", flush=True)
        return None

    # Ctrl-C ends this process at once, with the installers that it started. Its threads would
    # otherwise go on to the next recipes, and record the interrupted ones as failed downloads.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    absent = [name for name in dict.fromkeys(names) if not install.is_installed(name)]
    with ThreadPoolExecutor(len(install.RECIPES)) as pool:
        failures = list(filter(None, pool.map(failure_of, absent)))
    if failures and not optional:
        sys.exit("\n".join(failures))


def _name_missing(names: list[str]) -> None:
    if missing := [name for name in names if not install.is_available(name)]:
        print("\nThe tests that need one of these were skipped:")
        for name in missing:
            print(f"  {install.why_missing(name)}")


def _serve(names: list[str]) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt), contextlib.ExitStack() as stack:
        # Leaving the pool waits for every start, so that even after a failure all are stopped.
        with ThreadPoolExecutor(len(names)) as pool:
            starts = [pool.submit(stack.enter_context, launch.running(name)) for name in names]
        for server in [start.result() for start in starts]:
            print(f"# {server.name} at {server.url}, data in {server.data}")
            for variable, value in server.environment.items():
                print(f"export {variable}={shlex.quote(value)}")
        print("# Ready. Ctrl-C stops the servers and removes their data.", flush=True)
        # `signal.pause` would sleep for ever after a signal that came just before it.
        while True:
            time.sleep(0.2)


if __name__ == "__main__":
    main()
