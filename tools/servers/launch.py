"""Starts a server on free loopback ports, with its data in a temporary folder."""

from __future__ import annotations

import contextlib
import dataclasses
import http.client
import os
import pathlib
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator

from tools.servers import databases, ignite, kafka, maven, pulsar
from tools.servers.install import NotInstalled, home, is_installed, pubsub_emulator, why_missing

_START_SECONDS = 240
# Runs a command, and kills its process group once standard input closes. So no server outlives a
# program that crashed, or was killed, before it could stop them.
_TETHER = 'exec 3<&0 </dev/null; { read -r _ <&3; kill -KILL 0; } & exec "$@" 3<&-'


@dataclasses.dataclass
class Server:
    """`environment` holds the variables that point tensorflow_io at the server."""

    name: str
    port: int
    data: pathlib.Path
    stack: contextlib.ExitStack
    environment: dict[str, str] = dataclasses.field(default_factory=dict)
    processes: list[subprocess.Popen] = dataclasses.field(default_factory=list)

    @property
    def address(self) -> str:
        return f"127.0.0.1:{self.port}"

    @property
    def url(self) -> str:
        own = self.name in ("hdfs", "mongodb", "postgresql", "pulsar")
        scheme = self.name if own else "http"
        return f"{scheme}://{self.address}"

    def log(self) -> str:
        return (self.data / "log").read_text(errors="replace")

    def spawn(self, *command: object, **variables: str) -> None:
        with open(self.data / "log", "ab") as log:
            process = subprocess.Popen(
                ["sh", "-c", _TETHER, "sh", *map(str, command)],
                env={**os.environ, "HOME": str(self.data), "PYTHONPATH": "", **variables},
                cwd=self.data,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.processes.append(process)
        self.stack.callback(_stop, process)

    def wait(self, is_ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while not is_ready():
            if time.monotonic() > deadline or any(p.poll() is not None for p in self.processes):
                raise RuntimeError(f"{self.name} did not start:\n{self.log()[-3000:]}")
            time.sleep(0.05)

    def wait_for_http(self, path: str) -> None:
        def answers() -> bool:
            with contextlib.closing(http.client.HTTPConnection(self.address, timeout=5)) as link:
                try:
                    link.request("GET", path)
                    return link.getresponse().status < 500
                except (OSError, http.client.HTTPException):
                    return False

        self.wait(answers)

    def wait_for_port(self, port: int | None = None) -> None:
        def accepts() -> bool:
            with socket.socket() as link:
                return link.connect_ex(("127.0.0.1", port or self.port)) == 0

        self.wait(accepts)


@contextlib.contextmanager
def running(name: str) -> Iterator[Server]:
    if not is_installed(name):
        raise NotInstalled(why_missing(name))
    with contextlib.ExitStack() as stack:
        # Not TemporaryDirectory, which at exit would be removed while the server still writes.
        data = tempfile.mkdtemp(prefix=f"tfio-{name}-")
        stack.callback(shutil.rmtree, data, ignore_errors=True)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        server = Server(name, port, pathlib.Path(data), stack)
        STARTERS[name](server, home(name))
        yield server


def _stop(process: subprocess.Popen) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.communicate()


def _minio(server: Server, folder: pathlib.Path) -> None:
    server.spawn(
        *(folder / "bin/minio", "server", server.data / "objects", "--address", server.address),
        MINIO_ROOT_USER="test",
        MINIO_ROOT_PASSWORD="dummy-secret",
        MINIO_UPDATE="off",
        MINIO_BROWSER="off",
        MINIO_CALLHOME_ENABLE="off",
        MINIO_DOMAIN="localhost",  # For the virtual-host addressing of OSS.
    )
    server.wait_for_http("/minio/health/cluster")
    server.environment = {
        "S3_ENDPOINT": server.url,
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "dummy-secret",
        "AWS_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }


def _azurite(server: Server, folder: pathlib.Path) -> None:
    key = "ZHVtbXktc2VjcmV0"
    server.spawn(
        folder / "node_modules/.bin/azurite-blob",
        *("--blobHost", "127.0.0.1", "--blobPort", server.port, "--inMemoryPersistence"),
        *("--disableTelemetry", "--skipApiVersionCheck", "--silent"),
        AZURITE_ACCOUNTS=f"test:{key}",
    )
    server.wait_for_http("/")
    server.environment = {
        "TF_AZURE_STORAGE_BLOB_ENDPOINT": f"{server.url}/test",
        "TF_AZURE_STORAGE_KEY": key,
    }


def _gcs_environment(server: Server) -> dict[str, str]:
    return {"STORAGE_EMULATOR_HOST": server.url, "GOOGLE_OAUTH_ACCESS_TOKEN": "dummy"}


def _moto(server: Server, folder: pathlib.Path) -> None:
    """Stands in for GCS, whose XML API is S3's, since fake-gcs-server lacks parts and pages."""
    program = folder / "bin/moto_server"
    server.spawn(program, "-H", "127.0.0.1", "-p", server.port, MOTO_S3_CUSTOM_ENDPOINTS=server.url)
    server.wait_for_http("/moto-api/")
    server.environment = _gcs_environment(server)


def _fake_gcs(server: Server, folder: pathlib.Path) -> None:
    program = folder / "bin/fake-gcs-server"
    server.spawn(
        *(program, "-scheme", "http", "-host", "127.0.0.1", "-port", server.port),
        *("-backend", "memory", "-public-host", server.address, "-external-url", server.url),
    )
    server.wait_for_http("/_internal/healthcheck")
    server.environment = _gcs_environment(server)


def _nginx(server: Server, folder: pathlib.Path) -> None:
    """Serves the folder `data/www`."""
    (server.data / "www").mkdir()
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (server.data / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; error_log stderr; events {} http { "
        + "".join(f"{kind}_temp_path t; " for kind in kinds)
        + f"access_log off; server {{ listen {server.address}; root www; }} }}"
    )
    server.spawn(folder / "usr/sbin/nginx", "-e", "stderr", "-p", server.data, "-c", "nginx.conf")
    server.wait_for_http("/")


def hadoop_command(server: Server, *arguments: object) -> list[str]:
    """Runs a class of Hadoop, such as its own client `org.apache.hadoop.fs.FsShell`."""
    # The last class path on a command line is the one that counts.
    classes = f"{server.data}/conf:{home('hdfs')}/lib/*"
    return maven.java_command(home("hdfs"), "-cp", classes, *arguments)


def _hdfs(server: Server, folder: pathlib.Path) -> None:
    conf = server.data / "conf"
    conf.mkdir()
    anywhere = ("namenode.http-", "datanode.", "datanode.ipc.", "datanode.http.")
    settings = {
        "core": {"fs.defaultFS": server.url, "hadoop.tmp.dir": server.data / "blocks"},
        "hdfs": {
            "dfs.replication": 1,
            "dfs.blocksize": 1 << 20,
            "dfs.datanode.hostname": "localhost",
            **{f"dfs.{kind}address": "127.0.0.1:0" for kind in anywhere},
        },
    }
    for name, values in settings.items():
        rows = (
            f"<property><name>{k}</name><value>{v}</value></property>" for k, v in values.items()
        )
        (conf / f"{name}-site.xml").write_text(f"<configuration>{''.join(rows)}</configuration>")
    server.spawn(*hadoop_command(server, pathlib.Path(__file__).with_name("HdfsNodes.java")))
    server.wait(lambda: "Both nodes are ready." in server.log())
    server.environment = {"HADOOP_CONF_DIR": str(conf)}


def _mlflow(server: Server, folder: pathlib.Path) -> None:
    server.spawn(
        *(folder / "bin/mlflow", "server", "--host", "127.0.0.1", "--port", server.port),
        *("--workers", 1, "--backend-store-uri", f"sqlite:///{server.data}/runs.db"),
        *("--artifacts-destination", server.data / "artifacts"),
        MLFLOW_DISABLE_TELEMETRY="true",
        MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false",
    )
    server.wait_for_http("/health")
    server.environment = {"MLFLOW_TRACKING_URI": server.url, "MLFLOW_DISABLE_TELEMETRY": "true"}


def _kinesalite(server: Server, folder: pathlib.Path) -> None:
    # Its own command cannot be told to listen on loopback alone.
    options = "{createStreamMs: 0, deleteStreamMs: 0, updateStreamMs: 0, shardLimit: 10000}"
    script = f'require("kinesalite")({options}).listen({server.port}, "127.0.0.1")'
    server.spawn("node", "-e", script, NODE_PATH=str(folder / "node_modules"))
    server.wait_for_port()
    server.environment = {
        "KINESIS_ENDPOINT": server.url,
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "dummy-secret",
        "AWS_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }


def _pubsub(server: Server, folder: pathlib.Path) -> None:
    java = ("java", "-Xmx768m", *maven.QUICK_START, "-jar", pubsub_emulator())
    server.spawn(*java, "--host=127.0.0.1", f"--port={server.port}")
    server.wait_for_http("/")
    server.environment = {"PUBSUB_EMULATOR_HOST": server.address, "NO_GCE_CHECK": "true"}


STARTERS = {
    "minio": _minio,
    "azurite": _azurite,
    "moto": _moto,
    "fake-gcs": _fake_gcs,
    "nginx": _nginx,
    "hdfs": _hdfs,
    "ignite": ignite.start,
    "mlflow": _mlflow,
    "kafka": kafka.start,
    "kinesalite": _kinesalite,
    "pubsub": _pubsub,
    "pulsar": pulsar.start,
    **databases.STARTERS,
}
