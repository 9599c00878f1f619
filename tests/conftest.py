import gc
import os
import tempfile

import pytest

from tools.servers import install

pytest_plugins = ["tests.support.scheduling", "tests.support.sweeps"]

# Set before any client library is imported: several probe cloud metadata addresses by default.
os.environ.update(AWS_EC2_METADATA_DISABLED="true", NO_GCE_CHECK="true")
os.environ.update(HF_HUB_DISABLE_TELEMETRY="1")
os.environ.update(no_proxy="127.0.0.1,localhost", NO_PROXY="127.0.0.1,localhost")
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
# A test that stops a server wants its error soon. Those of outages set this themselves.
os.environ["TFIO_OUTAGE_SECONDS"] = "0"
os.environ.pop("TFIO_OPTIMIZE", None)
# The programs that tools/test.sh installs, such as ffmpeg, come before the system's.
os.environ["PATH"] = os.pathsep.join([str(install.program_folder()), *os.get_exec_path()])


@pytest.fixture(scope="session", autouse=True)
def private_cache():
    """Keeps downloads out of the developer's own cache."""
    with tempfile.TemporaryDirectory(prefix="tfio-cache-") as folder:
        os.environ["TFIO_CACHE_DIR"] = folder
        yield folder


def pytest_collection_finish():
    """Makes collections of garbage rare, and spares them a walk over TensorFlow's modules."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return fail_skips_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return fail_skips_in_ci((yield))


def fail_skips_in_ci(report):
    """A missing server or package may skip on a laptop, but must never pass for green in CI."""
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"skipped, which CI does not allow: {report.longrepr}"
    return report
