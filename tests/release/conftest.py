import os
import subprocess
import sys

import pytest

from tests.support.processes import REPOSITORY
from tools import release


@pytest.fixture(scope="session", params=release.RELEASES)
def run_release(request):
    """Runs a module of the tests on a release's code, and returns what it printed."""
    try:
        folder = release.built(request.param)
    except release.NotInHistory as error:
        pytest.skip(str(error))

    def run(module, *arguments):
        code = (
            "import runpy, tensorflow_io\n"
            f"assert tensorflow_io.__file__.startswith({str(folder)!r})\n"
            f"runpy.run_module({module.__name__!r}, run_name='__main__')"
        )
        done = subprocess.run(
            [sys.executable, "-c", code, *map(str, arguments)],
            env={**os.environ, "PYTHONPATH": f"{folder}{os.pathsep}{REPOSITORY}"},
            cwd=folder,
            capture_output=True,
            text=True,
            timeout=500,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
