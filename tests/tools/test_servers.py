"""python -m tools.servers."""

import os
import re
import signal
import socket
import subprocess
import sys

import pytest

from tests.support import processes
from tests.support.waiting import eventually
from tools.servers import install

NAMES = ("nginx", "kinesalite")


def listens(port):
    with socket.socket() as link:
        return link.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL], ids=["stopped", "killed"])
def test_servers_start_together_and_end_with_their_program(ending, tmp_path):
    for name in NAMES:
        if not install.is_installed(name):
            pytest.skip(install.why_missing(name))
    code = "from tools.servers.__main__ import main; main()"
    with processes.start_python(code, "start", *NAMES, TMPDIR=str(tmp_path)) as program:
        try:
            printed = ""
            while "Ready" not in printed and (line := program.stdout.readline()):
                printed += line
            ports = [int(port) for port in re.findall(r" at http://127.0.0.1:(\d+)", printed)]
            assert list(map(listens, ports)) == [True, True]
        finally:
            program.send_signal(ending)
    eventually(lambda: list(map(listens, ports)), [False, False])


def test_ctrl_c_ends_an_installation_and_records_no_failure(tmp_path):
    (calls := tmp_path / "calls").touch()
    (tmp_path / "micromamba").write_text(f"#!/bin/sh\necho called >>{calls}\nexec sleep 20\n")
    (tmp_path / "micromamba").chmod(0o755)
    command = [sys.executable, "-m", "tools.servers", "install", "minio", "mongodb"]
    environment = processes.child_environment(
        PATH=f"{tmp_path}{os.pathsep}{os.defpath}", TFIO_SERVERS_DIR=str(tmp_path / "servers")
    )
    with subprocess.Popen(command, env=environment, start_new_session=True) as program:
        eventually(calls.read_text, "called\n")
        os.killpg(program.pid, signal.SIGINT)
    assert calls.read_text() == "called\n"
    assert list((tmp_path / "servers/failures").iterdir()) == []
