"""What the servers that come from Maven share: the project that names their jars, and Java.

Such a server's folder holds its jars in `lib`, and `java`, a link to a Java that can run them.
"""

from __future__ import annotations

import pathlib
import re
import shutil
import subprocess
from collections.abc import Iterable

JAVA_RELEASE = 17
#: Maven and the servers run only for minutes, so Java's slower compiler and checks do not pay.
QUICK_START = (
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseSerialGC",
    "-XX:-UsePerfData",
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:-BytecodeVerificationRemote",
)


def project(artifacts: Iterable[str]) -> str:
    """The text of a pom.xml that depends on each "group:artifact:version"."""
    dependencies = "".join(
        f"<dependency><groupId>{group}</groupId><artifactId>{name}</artifactId>"
        f"<version>{version}</version></dependency>"
        for group, name, version in (artifact.split(":") for artifact in artifacts)
    )
    return (
        "<project><modelVersion>4.0.0</modelVersion><groupId>tfio</groupId>"
        "<artifactId>server</artifactId><version>1</version>"
        f"<dependencies>{dependencies}</dependencies></project>"
    )


def system_java() -> pathlib.Path | None:
    """The system's `java`, if it is recent enough and can compile a source file."""
    java = shutil.which("java")
    if not java:
        return None
    modules = subprocess.run([java, "--list-modules"], capture_output=True, text=True).stdout
    compiler = re.search(r"^jdk\.compiler@(\d+)", modules, re.MULTILINE)
    return pathlib.Path(java).resolve() if compiler and int(compiler[1]) >= JAVA_RELEASE else None


def java_command(folder: pathlib.Path, *arguments: object, megabytes: int = 256) -> list[str]:
    """Runs a class or a source file with the jars in `folder`, in a JVM that starts quickly.

    Options for the JVM may come first among the arguments.
    """
    options = [f"-Xmx{megabytes}m", *QUICK_START, "-cp", f"{folder}/lib/*"]
    return list(map(str, [folder / "java", *options, *arguments]))
