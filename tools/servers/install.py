"""Puts each server, program or data set that tests need in a folder under `$TFIO_SERVERS_DIR`.

Nothing here needs root, and nothing is installed into the system.
"""

from __future__ import annotations

import contextlib
import functools
import os
import pathlib
import pwd
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable

from tools.servers import maven

DUCKDB = "1.5.5"

# A recipe that changes gets a new folder, or a machine would keep what the old one installed.
_FOLDERS = {"hdfs": "hadoop", "fake-gcs": "fake-gcs-server"}
_GO_RELEASE = 26
_RETRY_SECONDS = 24 * 3600
_SYSTEM_FASHION_MNIST = pathlib.Path("/usr/share/datasets/fashion-mnist")
# Recipes run side by side, but each of these programs keeps a store that only one may write.
_CONDA_TURN, _APT_TURN, _MAVEN_TURN = threading.Lock(), threading.Lock(), threading.Lock()


class NotInstalled(Exception):
    """Something that this machine lacks. The message says how to get it."""


def home(name: str) -> pathlib.Path:
    # Not `~`, because tests run with an empty HOME.
    default = pathlib.Path(pwd.getpwuid(os.getuid()).pw_dir, ".cache", "tfio-servers")
    servers = pathlib.Path(os.environ.get("TFIO_SERVERS_DIR") or default).absolute()
    return servers / _FOLDERS.get(name, name)


def is_installed(name: str) -> bool:
    if name in _ALWAYS_FROM_THE_SYSTEM:
        return bool(_SYSTEM_COPIES[name]())
    if name in ("azurite", "kinesalite") and not shutil.which("node"):
        return False
    # The Python that a server was installed with may have been removed since.
    python = home(name) / "bin/python"
    return (home(name) / ".installed").exists() and (python.exists() or not python.is_symlink())


def is_available(name: str) -> bool:
    """Whether tests can use it, be it our copy or the system's."""
    return is_installed(name) or bool(name in _SYSTEM_COPIES and _SYSTEM_COPIES[name]())


def install(name: str, *, retry: bool = True) -> None:
    """Installs one of RECIPES unless it is there, or raises NotInstalled.

    Without a network each attempt waits for its timeouts. So unless `retry` is set, a download
    that failed during the last day is not tried again.
    """
    if is_installed(name):
        return
    folder, note = home(name), _failure_note(name)
    failed_download = note.with_suffix(".download")
    failed_at = failed_download.stat().st_mtime if failed_download.exists() else 0
    if not retry and time.time() - failed_at < _RETRY_SECONDS:
        raise NotInstalled(why_missing(name))
    shutil.rmtree(folder, ignore_errors=True)
    note.parent.mkdir(parents=True, exist_ok=True)
    failed_download.unlink(missing_ok=True)
    try:
        RECIPES[name](folder)
    except NotInstalled as error:
        note.write_text(str(error))
    except (OSError, subprocess.CalledProcessError) as error:
        program = os.path.basename(getattr(error, "cmd", ["its recipe"])[0])
        note.write_text(f"{program} failed. Try again with: python -m tools.servers install {name}")
        failed_download.touch()
    else:
        note.unlink(missing_ok=True)
        (folder / ".installed").touch()
        return
    raise NotInstalled(why_missing(name))


def why_missing(name: str) -> str:
    note = _failure_note(name)
    reason = note.read_text() if note.exists() else f"run python -m tools.servers install {name}"
    return f"{name} is not installed: {reason}"


def program_folder() -> pathlib.Path:
    """The folder that tests put first on PATH."""
    return home("bin")


def fashion_mnist() -> pathlib.Path:
    """The folder of the four IDX files."""
    ours = home("fashion-mnist") / _SYSTEM_FASHION_MNIST.relative_to("/")
    return ours if is_installed("fashion-mnist") else _SYSTEM_FASHION_MNIST


def _failure_note(name: str) -> pathlib.Path:
    return home("failures") / f"{name}.txt"


def _run(*command: object, cwd: pathlib.Path | None = None) -> None:
    if not shutil.which(str(command[0])):
        raise NotInstalled(f"it needs {command[0]}, which is missing.")
    subprocess.run([str(word) for word in command], check=True, cwd=cwd)


def _micromamba(folder: pathlib.Path, *packages: str) -> None:
    with _CONDA_TURN:
        _run("micromamba", "create", "-q", "-y", "-p", folder, "-c", "conda-forge", *packages)


def _conda(folder: pathlib.Path, package: str, *programs: str) -> None:
    _micromamba(folder, package)
    # Only these go on PATH, since the programs of their dependencies would hide the system's.
    for program in programs:
        program_folder().mkdir(exist_ok=True)
        (program_folder() / program).unlink(missing_ok=True)
        (program_folder() / program).symlink_to(f"../{folder.name}/bin/{program}")


def _npm(folder: pathlib.Path, package: str) -> None:
    _run(
        "npm", "install", "--silent", "--fetch-retry-maxtimeout=10000", "--prefix", folder, package
    )


def _python(folder: pathlib.Path, *arguments: object) -> None:
    # The interpreter behind any virtual environment, which may not outlive this installation.
    python = os.path.realpath(sys.executable)
    if shutil.which("uv"):
        _run("uv", "venv", "-q", "-p", python, folder)
        _run("uv", "pip", "install", "-q", "-p", folder, *arguments)
    else:
        _run(python, "-m", "venv", folder)
        _run(folder / "bin" / "python", "-m", "pip", "install", "-q", *arguments)


@functools.cache
def _apt_get() -> list[str]:
    """The command, with package lists of our own: the system's may be absent, and are root's."""
    lists = home("apt-lists")
    (lists / "partial").mkdir(parents=True, exist_ok=True)
    settings = [f"Dir::State::Lists={lists}", "Dir::Cache::pkgcache=", "Dir::Cache::srcpkgcache="]
    # As root, apt would download as a user of its own, who may not reach these folders.
    settings.append(f"APT::Sandbox::User={pwd.getpwuid(os.getuid()).pw_name}")
    command = ["apt-get", "-qq", *(f"-o{setting}" for setting in settings)]
    # A source that is out of reach matters only if the download then fails.
    with contextlib.suppress(subprocess.CalledProcessError):
        _run(*command, "update")
    return command


def _debian(folder: pathlib.Path, package: str, *check: str) -> None:
    """`check` is a command from the package, which fails if the system lacks its libraries."""
    # Unpacked rather than installed, so that no system service starts.
    folder.mkdir()
    with _APT_TURN:
        _run(*_apt_get(), "download", package, cwd=folder)
    archive = next(folder.glob(f"{package}_*.deb"))
    _run("dpkg-deb", "-x", archive, folder)
    archive.unlink()
    if check:
        subprocess.run([folder / check[0], *check[1:]], check=True, capture_output=True)


def _maven(folder: pathlib.Path, *artifacts: str) -> None:
    """Fetches each "group:artifact:version" and what it needs. `maven.java_command` runs them."""
    folder.mkdir()
    (folder / "pom.xml").write_text(maven.project(artifacts))
    with _MAVEN_TURN:
        java, mvn = _java_and_maven()
        (folder / "java").symlink_to(java)
        options = " ".join([*maven.QUICK_START, os.environ.get("MAVEN_OPTS", "")])
        subprocess.run(
            [mvn, "-q", "-B", "dependency:copy-dependencies", "-DoutputDirectory=lib"],
            check=True,
            cwd=folder,
            env={**os.environ, "JAVA_HOME": str(java.parents[1]), "MAVEN_OPTS": options},
        )


def _java_and_maven() -> tuple[pathlib.Path, str]:
    """The system's two programs, or else those of conda-forge."""
    java, mvn = maven.system_java(), shutil.which("mvn")
    if java and mvn:
        return java, mvn
    tools = home("java-tools")
    if not (tools / "bin/mvn").exists():
        _micromamba(tools, f"openjdk={maven.JAVA_RELEASE}", "maven")
    return tools / "lib/jvm/bin/java", mvn or str(tools / "bin/mvn")


def _go(folder: pathlib.Path, package: str) -> None:
    """Builds the program "module@version" from its source, into `folder`/bin."""
    folder.mkdir()
    # Go keeps gigabytes of sources and objects, which nothing needs once the program is built.
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        go = _system_go()
        if not go:
            _micromamba(pathlib.Path(scratch, "go"), f"go-nocgo>=1.{_GO_RELEASE}")
            go = f"{scratch}/go/bin/go"
        settings = {
            "GOBIN": str(folder / "bin"),
            "GOCACHE": f"{scratch}/objects",
            "GOMODCACHE": f"{scratch}/modules",
            "CGO_ENABLED": "0",
        }
        # It builds sooner without optimizing, and tests do not need it to be fast.
        command = [go, "install", "-modcacherw", "-gcflags=all=-N -l", "-ldflags=-s -w", package]
        subprocess.run(command, check=True, cwd=scratch, env={**os.environ, **settings})


def _system_go() -> str | None:
    """The system's `go`, if it is recent enough."""
    go = shutil.which("go")
    version = go and subprocess.run([go, "version"], capture_output=True, text=True).stdout
    release = re.search(r"go1\.(\d+)", version or "")
    return go if release and int(release[1]) >= _GO_RELEASE else None


def pubsub_emulator() -> pathlib.Path | None:
    """Google ships it only as a part of the Cloud SDK."""
    gcloud = shutil.which("gcloud")
    jars = "platform/pubsub-emulator/lib/cloud-pubsub-emulator-*.jar"
    found = gcloud and shutil.which("java") and pathlib.Path(gcloud).resolve().parents[1].glob(jars)
    return max(found or (), default=None)


def _pubsub(folder: pathlib.Path) -> None:
    raise NotInstalled(
        "put `java` and the Cloud SDK's `gcloud` on PATH, and add "
        "the SDK's component pubsub-emulator (Debian package google-cloud-cli-pubsub-emulator)."
    )


def bigtable_emulator() -> pathlib.Path | None:
    """Google ships it only as a part of the Cloud SDK."""
    gcloud = shutil.which("gcloud")
    program = "platform/bigtable-emulator/cbtemulator"
    return max(
        pathlib.Path(gcloud).resolve().parents[1].glob(program) if gcloud else (), default=None
    )


def _bigtable(folder: pathlib.Path) -> None:
    raise NotInstalled(
        "put the Cloud SDK's `gcloud` on PATH, and add the SDK's "
        "component bigtable (Debian package google-cloud-cli-bigtable-emulator)."
    )


def _bigquery(folder: pathlib.Path) -> None:
    # Without the two extensions at hand, it would download them each time it starts.
    extensions = (f"duckdb-extension-{name}=={DUCKDB}" for name in ("avro", "spatial"))
    _python(folder, "bqemulator==1.4.0", "numpy", f"duckdb=={DUCKDB}", *extensions)


_SYSTEM_COPIES: dict[str, Callable[[], object]] = {
    "ffmpeg": lambda: shutil.which("ffmpeg") and shutil.which("ffprobe"),
    "openssl": lambda: shutil.which("openssl"),
    "fashion-mnist": _SYSTEM_FASHION_MNIST.exists,
    "pubsub": pubsub_emulator,
    "bigtable": bigtable_emulator,
}
_ALWAYS_FROM_THE_SYSTEM = ("pubsub", "bigtable")

RECIPES: dict[str, Callable[[pathlib.Path], None]] = {
    # The GPL build has the encoders for H.264 and H.265, and older ones lack that for Vorbis.
    "ffmpeg": lambda folder: _conda(folder, "ffmpeg=7.1.1=gpl*", "ffmpeg", "ffprobe"),
    "openssl": lambda folder: _conda(folder, "openssl=3", "openssl"),
    "fashion-mnist": lambda folder: _debian(folder, "dataset-fashion-mnist"),
    "minio": lambda folder: _conda(folder, "minio-server"),
    "azurite": lambda folder: _npm(folder, "azurite@3.35.0"),
    "moto": lambda folder: _python(folder, "moto[s3]==5.2.7", "flask", "flask-cors"),
    "fake-gcs": lambda folder: _go(folder, "github.com/fsouza/fake-gcs-server@v1.56.1"),
    "nginx": lambda folder: _debian(folder, "nginx", "usr/sbin/nginx", "-v"),
    "hdfs": lambda folder: _maven(folder, "org.apache.hadoop:hadoop-client-minicluster:3.5.0"),
    "mlflow": lambda folder: _python(folder, "mlflow==3.18.2"),
    "kafka": lambda folder: _maven(
        folder, "org.apache.kafka:kafka_2.13:4.4.0", "org.slf4j:slf4j-simple:1.7.36"
    ),
    "kinesalite": lambda folder: _npm(folder, "kinesalite@3.3.3"),
    "pubsub": _pubsub,
    "pulsar": lambda folder: _maven(folder, "org.apache.pulsar:pulsar-broker:4.0.7"),
    "postgresql": lambda folder: _conda(folder, "postgresql=17"),
    "prometheus": lambda folder: _debian(folder, "prometheus", "usr/bin/prometheus", "--version"),
    "mongodb": lambda folder: _conda(folder, "mongodb=8"),
    "opensearch": lambda folder: _conda(folder, "opensearch=3"),
    "bigquery": _bigquery,
    "bigtable": _bigtable,
    "ignite": lambda folder: _maven(
        folder, "org.apache.ignite:ignite-core:2.18.0", "org.apache.ignite:ignite-calcite:2.18.0"
    ),
}
