"""python -m tools.servers {install,start} [NAME ...]"""

from __future__ import annotations

import argparse
import contextlib
import shlex
import signal
import subprocess
import sys

from tools.servers import install, launch


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.servers", description=__doc__)
    parser.add_argument("action", choices=["install", "start"])
    parser.add_argument("names", nargs="*", help=f"default: all of {', '.join(install.RECIPES)}")
    arguments = parser.parse_args()
    names = arguments.names or list(install.RECIPES)
    if unknown := set(names) - set(install.RECIPES):
        parser.error(f"unknown server: {', '.join(sorted(unknown))}")
    try:
        if arguments.action == "start":
            _serve(names)
        else:
            for name in names:
                install.install(name)
                print(f"{name}: {install.home(name)}", flush=True)
    except (OSError, subprocess.CalledProcessError, launch.NotInstalled) as error:
        sys.exit(str(error))


def _serve(names: list[str]) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt), contextlib.ExitStack() as stack:
        for name in names:
            server = stack.enter_context(launch.running(name))
            print(f"# {name} at {server.url}, data in {server.data}")
            for variable, value in server.environment.items():
                print(f"export {variable}={shlex.quote(value)}")
        print("# Ready. Ctrl-C stops the servers and removes their data.", flush=True)
        signal.pause()


if __name__ == "__main__":
    main()
