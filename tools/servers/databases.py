"""Starts the database servers."""

from __future__ import annotations

import os
import pathlib
import shutil
import socket
import subprocess
from typing import TYPE_CHECKING

from tools.servers.install import DUCKDB, NotInstalled, bigtable_emulator

if TYPE_CHECKING:
    from tools.servers.launch import Server

#: Of the user "test", on the servers that check one.
PASSWORD = "dummy-secret"


def _unprivileged() -> list[str]:
    """A prefix for servers that refuse to run as root.

    In a user namespace they see another user, yet can still reach an installation in root's home.
    """
    if os.geteuid():
        return []
    mapped = ["unshare", "--user", "--map-user=65534", "--map-group=65534"]
    probe = [*mapped, "true"]
    if shutil.which("unshare") and subprocess.run(probe, capture_output=True).returncode == 0:
        return mapped
    raise NotInstalled("This server refuses root, and no user namespace can be made. Be a user.")


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _postgresql(server: Server, folder: pathlib.Path) -> None:
    (server.data / "password").write_text(PASSWORD)
    create = [
        str(folder / "bin/initdb"),
        "-N",
        "-D",
        "db",
        "-U",
        "test",
        "-E",
        "UTF8",
        "--locale=C",
    ]
    create += ["-A", "scram-sha-256", "--pwfile=password"]
    subprocess.run([*_unprivileged(), *create], check=True, capture_output=True, cwd=server.data)
    server.spawn(
        *(*_unprivileged(), folder / "bin/postgres", "-D", "db", "-F"),
        *("-h", "127.0.0.1", "-p", server.port, "-k", ""),
    )
    server.wait(lambda: "ready to accept connections" in server.log())
    server.environment = {
        "PGHOST": "127.0.0.1",
        "PGPORT": str(server.port),
        "PGUSER": "test",
        "PGPASSWORD": PASSWORD,
        "PGDATABASE": "postgres",
    }


def _prometheus(server: Server, folder: pathlib.Path) -> None:
    """Takes samples by remote write."""
    (server.data / "config.yml").write_text("storage: {tsdb: {out_of_order_time_window: 50y}}")
    server.spawn(
        *(folder / "usr/bin/prometheus", "--config.file=config.yml", "--storage.tsdb.path=db"),
        *("--storage.tsdb.retention.time=100y", f"--web.listen-address={server.address}"),
        "--web.enable-remote-write-receiver",
    )
    server.wait_for_http("/-/ready")


def _mongodb(server: Server, folder: pathlib.Path) -> None:
    """Asks for no login, but checks one that is given."""
    server.spawn(
        *(folder / "bin/mongod", "--dbpath", server.data, "--bind_ip", "127.0.0.1"),
        *("--port", server.port, "--nounixsocket", "--wiredTigerCacheSizeGB", 0.25),
    )
    server.wait_for_port()


def _opensearch(server: Server, folder: pathlib.Path) -> None:
    home = folder / "libexec/opensearch"
    (home / "plugins").mkdir(exist_ok=True)
    (home / "logs").mkdir(exist_ok=True)
    shutil.copytree(home / "config", server.data / "config")
    settings = {
        "discovery.type": "single-node",
        "network.host": "127.0.0.1",
        "http.port": server.port,
        "transport.port": _free_port(),
        "path.data": server.data / "db",
        "path.logs": server.data / "logs",
        "cluster.routing.allocation.disk.threshold_enabled": "false",
    }
    server.spawn(
        *(*_unprivileged(), home / "bin/opensearch"),
        *(f"-E{name}={value}" for name, value in settings.items()),
        OPENSEARCH_JAVA_HOME=str(folder / "lib/jvm"),
        OPENSEARCH_PATH_CONF=str(server.data / "config"),
        OPENSEARCH_TMPDIR=str(server.data),
        OPENSEARCH_JAVA_OPTS="-Xms512m -Xmx512m -XX:TieredStopAtLevel=1 -XX:-AlwaysPreTouch",
    )
    server.wait_for_http("/_cluster/health?wait_for_status=yellow&timeout=4s")


def _bigquery(server: Server, folder: pathlib.Path) -> None:
    """`port` is that of the Storage Read API. Tables are made over REST."""
    extensions = server.data / f".duckdb/extensions/v{DUCKDB}/linux_amd64"
    extensions.mkdir(parents=True)
    for file in folder.rglob("*.duckdb_extension"):
        (extensions / file.name).symlink_to(file)
    rest = _free_port()
    server.spawn(
        *(folder / "bin/bqemulator", "start", "--ephemeral", "--rest-host", "127.0.0.1"),
        *("--rest-port", rest, "--grpc-host", "127.0.0.1", "--grpc-port", server.port),
    )
    server.wait_for_port()
    server.wait_for_port(rest)
    server.environment = {"BIGQUERY_EMULATOR_HOST": f"http://127.0.0.1:{rest}"}


def _bigtable(server: Server, folder: pathlib.Path) -> None:
    server.spawn(bigtable_emulator(), "-host", "127.0.0.1", "-port", server.port)
    server.wait_for_port()
    server.environment = {"BIGTABLE_EMULATOR_HOST": server.address, "NO_GCE_CHECK": "true"}


STARTERS = {
    "postgresql": _postgresql,
    "prometheus": _prometheus,
    "mongodb": _mongodb,
    "opensearch": _opensearch,
    "bigquery": _bigquery,
    "bigtable": _bigtable,
}
