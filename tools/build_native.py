"""Compiles libtensorflow_io.so, or the C++ tests, with nothing but a C++17 compiler.

python tools/build_native.py           the library, into the checkout
python tools/build_native.py --test    builds and runs the C++ tests under ASan and UBSan

It obeys CXX, CXXFLAGS and LDFLAGS.
"""

from __future__ import annotations

import argparse
import hashlib
import os
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CORE = ROOT / "tensorflow_io" / "core"
# Not build/, which is the same name as Bazel's BUILD where case is ignored, as on macOS.
OBJECTS = ROOT / ".build" / "native"
LIBRARY = "libtensorflow_io.so"
PARSERS = "libtensorflow_io_parsers.so"
FRAMEWORK = "libtensorflow_framework.so.2"
FLAGS = ["-std=c++17", "-fPIC", "-fvisibility=hidden", "-pthread", "-Wall", "-Wextra", f"-I{ROOT}"]
SANITIZE = ["-O0", "-g1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


def compiler() -> list[str]:
    command = shlex.split(os.environ.get("CXX", "c++"))
    if not shutil.which(command[0]):
        sys.exit(
            f"tensorflow-io needs a C++17 compiler, but {command[0]!r} was not found. "
            "Install g++ or clang++, or set CXX."
        )
    return command


def flags_in(variable: str) -> list[str]:
    return shlex.split(os.environ.get(variable, ""))


def run(*arguments: str | Path) -> None:
    if subprocess.run([*compiler(), *map(str, arguments)]).returncode:
        sys.exit("The C++ compiler failed; its messages are above.")


def is_current(target: Path) -> bool:
    """Whether an object file is newer than every file that the compiler read to make it."""
    try:
        rule = target.with_suffix(".d").read_text().replace("\\\n", " ")
        inputs = shlex.split(rule.partition(": ")[2])
        return all(os.stat(path).st_mtime_ns < target.stat().st_mtime_ns for path in inputs)
    except (OSError, ValueError):
        return False


def compile_all(sources: list[Path], flags: list[str], folder: Path) -> list[Path]:
    flags = [*FLAGS, *flags, *flags_in("CXXFLAGS")]
    folder = folder / hashlib.sha256(repr([compiler(), flags]).encode()).hexdigest()[:12]
    folder.mkdir(parents=True, exist_ok=True)

    def compile_one(source: Path) -> Path:
        target = folder / f"{source.parent.name}-{source.stem}.o"
        if not is_current(target):
            run(*flags, "-MMD", "-c", source, "-o", target)
        return target

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(compile_one, sources))


def build_library(target: Path, folder: Path, platform: str = sys.platform) -> None:
    sources = sorted(path for path in CORE.glob("*/*.cc") if path.parent.name != "tests")
    objects = compile_all(sources, ["-O2"], folder)
    if platform == "darwin":
        link = ["-undefined", "dynamic_lookup"]
    else:
        # An empty stand-in gives us a dependency on TensorFlow's library, which is loaded before
        # ours, without the symbol versions that only some releases of the real one have.
        stub = folder / FRAMEWORK
        run("-shared", "-x", "c++", os.devnull, f"-Wl,-soname,{FRAMEWORK}", "-o", stub)
        link = ["-Wl,--no-as-needed", str(stub), "-ldl"]
    link_into(target, objects, link)


def build_parsers(target: Path, folder: Path) -> None:
    """The library's parsers alone, for programs such as `tfio` that do not load TensorFlow."""
    sources = sorted([*CORE.glob("base/*.cc"), *CORE.glob("records/*.cc")])
    link_into(target, compile_all(sources, ["-O2"], folder), ["-ldl"])


def link_into(target: Path, objects: list[Path], link: list[str]) -> None:
    # Renamed into place, since overwriting a library crashes the processes that have it loaded.
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f"partial-{target.name}")
    run("-shared", "-pthread", *objects, *link, *flags_in("LDFLAGS"), "-o", partial)
    partial.replace(target)


def test_sources() -> list[Path]:
    # abi/, kernels/ and files named *_plugin.cc call TensorFlow; the Python tests cover those.
    return sorted(
        path
        for path in CORE.glob("*/*.cc")
        if path.parent.name not in ("abi", "kernels") and not path.stem.endswith("_plugin")
    )


def build_tests(flags: list[str], folder: Path) -> Path:
    program, objects = folder / "native_tests", compile_all(test_sources(), flags, folder)
    run(*flags, "-pthread", *objects, "-ldl", *flags_in("LDFLAGS"), "-o", program)
    return program


def run_tests(folder: Path) -> int:
    program = build_tests(SANITIZE, folder)
    # The tests open the libraries inside wheels, as the product does.
    folders = os.pathsep.join(path for path in sys.path if path)
    return subprocess.run([program], env={**os.environ, "PACKAGE_FOLDERS": folders}).returncode


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--test", action="store_true", help="run the C++ tests instead")
    if parser.parse_args().test:
        return run_tests(OBJECTS)
    build_library(ROOT / "tensorflow_io" / LIBRARY, OBJECTS)
    build_parsers(ROOT / "tensorflow_io" / PARSERS, OBJECTS)
    return 0


if __name__ == "__main__":
    sys.exit(main())
