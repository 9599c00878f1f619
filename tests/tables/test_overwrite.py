"""However a write ends, a reader gets all the old rows or all the new."""

import contextlib
import copy
import errno
import itertools
import json
import os
import signal
import subprocess

import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tensorflow_io.python import cli, storage
from tensorflow_io.python.sources.tables.source import FileTable
from tensorflow_io.python.storage.stores import local
from tests.support import processes
from tests.support.stores import s3, s3_proxy  # noqa: F401
from tests.tables.helpers import pq, read, write_parquet

OLD, NEW = list(range(6)), list(range(10, 16))


def write(url, ids, rows_per_shard, format=None):
    dataset = tf.data.Dataset.from_tensors({"id": ids})
    return tfio.write(
        dataset, url, format, batched=True, rows_per_shard=rows_per_shard, overwrite=True
    )


def ids_in(url):
    table = FileTable(str(url), columns=["id"])
    parts = range(len(table.part_rows))
    return [int(i) for part in parts for block in table.read(part, 0) for i in block[0]]


def seen_by_all_readers(parent):
    """The rows of the folder `out`, on which every way to name it must agree."""
    names = ["/out", "/out/", "/out/*", "/out/part-*", "/*/part-0*", "/**/*-of-*", "/o*", ""]
    first, *others = (ids_in(f"{parent}{name}") for name in names)
    assert others == [first] * len(others)
    return first


class FailingDisk:
    """Makes the n-th change to the disk fail, before or after it takes effect."""

    def __init__(self, patch, step, error, after, lasting):
        self.struck, steps = False, itertools.count()

        def failing(real):
            def call(*arguments, **options):
                if next(steps) != step and not (self.struck and lasting):
                    return real(*arguments, **options)
                if after and not self.struck:
                    with contextlib.suppress(OSError):
                        real(*arguments, **options)
                self.struck = True
                raise copy.copy(error)

            return call

        for name in ("replace", "unlink", "rmdir", "mkdir", "fsync"):
            patch.setattr(os, name, failing(getattr(os, name)))
        patch.setattr(local._Replacement, "write", failing(local._Replacement.write))


# The same names, more names, fewer names, and another ending.
@pytest.mark.sweep(every=4)
@pytest.mark.parametrize("layout", [(3, "csv"), (2, "csv"), (6, "csv"), (3, "tsv")], ids=str)
@pytest.mark.parametrize("after", [False, True])
@pytest.mark.parametrize(
    ("error", "lasting"),
    # When every later step fails too, the disk is left as a kill or a second Ctrl-C leaves it.
    [(OSError("No space left"), False), (KeyboardInterrupt(), False), (KeyboardInterrupt(), True)],
    ids=["error", "interrupt", "death"],
)
def test_a_fault_at_every_step_on_disk(tmp_path, layout, after, error, lasting):
    outcomes = []
    for step in itertools.count():
        out = tmp_path / str(step) / "out"
        write(out, OLD, 3, "csv")
        with pytest.MonkeyPatch.context() as patch:
            disk = FailingDisk(patch, step, error, after, lasting)
            try:
                write(out, NEW, *layout)
                allowed = [NEW]
            except (type(error), ValueError) as raised:
                assert str(error) in str(raised) or "cannot be written" in str(raised)
                allowed = [OLD, NEW]
        outcomes.append(seen_by_all_readers(out.parent))
        assert outcomes[-1] in allowed, f"step {step}"
        write(out, [7], 1)
        assert pq.read_table(out).to_pydict() == {"id": [7]}
        if not disk.struck:
            break
    assert OLD in outcomes and outcomes.count(NEW) > 3
    assert os.listdir(out) == ["part-00000-of-00001.parquet"]


@pytest.mark.parametrize("name", ["a.csv", "folder"])
@pytest.mark.parametrize("after", [False, True])
def test_a_fault_in_one_file_or_in_a_new_folder(tmp_path, name, after):
    for step in itertools.count():
        url = tmp_path / str(step) / name
        if name == "a.csv":
            write(url, OLD, None)
        with pytest.MonkeyPatch.context() as patch:
            disk = FailingDisk(patch, step, KeyboardInterrupt(), after, True)
            with pytest.raises(KeyboardInterrupt):
                write(url, NEW, 3 if name == "folder" else None, "csv")
                raise KeyboardInterrupt
        assert (ids_in(url) if url.exists() or name == "a.csv" else OLD) in (OLD, NEW)
        if not disk.struck:
            break
    assert step > 3 and ids_in(url) == NEW


@pytest.mark.parametrize(("source", "target"), [("out", ""), ("out/*", "out")])
def test_a_fault_at_every_step_of_a_copy(tmp_path, source, target):
    write(tmp_path / "out", NEW, 2, "csv")
    for step in itertools.count():
        parent = tmp_path / str(step)
        write(parent / "out", OLD, 2, "csv")
        with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit):
            disk = FailingDisk(patch, step, OSError("No space left"), False, True)
            cli.main(["cp", "-r", str(tmp_path / source), str(parent / target)])
        assert ids_in(parent) in (OLD, NEW)
        if not disk.struck:
            break
    assert ids_in(parent) == NEW and len(os.listdir(parent / "out")) == 3


def test_a_fault_in_a_move_between_disks_keeps_the_source(tmp_path, monkeypatch):
    def replace(source, target):
        raise OSError(errno.EXDEV if source.endswith("new") else errno.EIO, "refused")

    for name in ("old", "new"):
        (tmp_path / name).write_text(name)
    monkeypatch.setattr(os, "replace", replace)
    with pytest.raises(OSError, match="refused"):
        tfio.storage.rename(tmp_path / "new", tmp_path / "old", overwrite=True)
    assert sorted(path.read_text() for path in tmp_path.iterdir()) == ["new", "old"]


@pytest.mark.sweep(every=2)
@pytest.mark.parametrize("rows_per_shard", [3, 2])
@pytest.mark.parametrize("fault", ["reset", "lost"])
def test_an_outage_at_every_request(s3, s3_proxy, monkeypatch, rows_per_shard, fault):  # noqa: F811
    outcomes = []
    for step in itertools.count():
        parent, changes = f"{s3.url}/{step}", []

        def choose(method, target, step=step, changes=changes):
            if len(changes) > step:
                return "reset"
            if method not in ("GET", "HEAD"):
                changes.append(target)
            return fault if len(changes) > step else None

        write(f"{parent}/out", OLD, 3, "csv")
        s3_proxy.choose = choose
        try:
            # Only this write goes without retries, so that a slow answer fails no other request.
            with monkeypatch.context() as patch:
                patch.setenv("TFIO_MAX_RETRIES", "0")
                write(f"{parent}/out", NEW, rows_per_shard, "csv")
            allowed = [NEW]
        except (ConnectionError, TimeoutError):
            allowed = [OLD, NEW]
        s3_proxy.choose = lambda *_: None
        outcomes.append(seen_by_all_readers(parent))
        assert outcomes[-1] in allowed, f"step {step}"
        if len(changes) <= step:
            break
    assert OLD in outcomes and outcomes.count(NEW) > 3
    keys = s3.keys()
    assert sum(key.startswith(f"{step}/") for key in keys) == 6 // rows_per_shard


def convert_and_signal(tmp_path, signals):
    """Overwrites a folder, and sends the signals as soon as the first new shard is in place."""
    write(tmp_path / "out", OLD, 3)
    write_parquet(tmp_path / "new.parquet", {"id": NEW})
    code = """
        import os, signal, sys
        from tensorflow_io.python import cli
        signal.signal(signal.SIGINT, signal.default_int_handler)
        replace, pending = os.replace, list(map(int, sys.argv[3:]))
        def replace_and_signal(source, target):
            replace(source, target)
            while pending and "part-" in target:
                signal.raise_signal(pending.pop())
        os.replace = replace_and_signal
        cli.main(["convert", *sys.argv[1:3], "--rows-per-shard", "2", "--overwrite"])
    """
    arguments = [tmp_path / "new.parquet", tmp_path / "out", *map(int, signals)]
    command = processes.python_command(code, *arguments)
    return subprocess.run(command, env=processes.child_environment()).returncode


@pytest.mark.parametrize("times", [1, 3])
def test_ctrl_c_leaves_a_folder_that_any_program_can_read(tmp_path, times):
    assert convert_and_signal(tmp_path, [signal.SIGINT] * times) == 130
    assert pq.read_table(tmp_path / "out").to_pydict() == {"id": NEW}
    assert len(os.listdir(tmp_path / "out")) == 3


@pytest.mark.parametrize("times", [1, 2])
def test_on_a_store_only_the_first_ctrl_c_waits(s3, monkeypatch, times):  # noqa: F811
    write(f"{s3.url}/out", OLD, 3)
    rename, pending = storage.rename, [signal.SIGINT] * times

    def rename_and_signal(*arguments, **options):
        rename(*arguments, **options)
        if pending:
            signal.raise_signal(pending.pop())

    monkeypatch.setattr(storage, "rename", rename_and_signal)
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            write(f"{s3.url}/out", NEW, 2)
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, earlier)
    assert seen_by_all_readers(s3.url) == NEW
    assert ("out/_tfio-manifest.json" in list(s3.keys())) == (times == 2)


def test_after_a_kill_the_new_rows_are_read_and_the_write_can_be_finished(tmp_path):
    assert convert_and_signal(tmp_path, [signal.SIGKILL]) == -signal.SIGKILL
    out = tmp_path / "out"
    assert read(out) == read(out / "*.parquet") == {"id": NEW}
    assert read(out / "part-0000[02]-*") == {"id": NEW[:2] + NEW[4:]}
    with pytest.raises(OSError, match=f"tfio convert {out} {out} --overwrite"):
        tfio.read(sorted(out.glob("part-*")))
    with pytest.raises(SystemExit, match="0"):
        cli.main(["convert", str(out), str(out), "--overwrite"])
    assert os.listdir(out) == ["part-00000-of-00001.parquet"]
    assert pq.read_table(out).to_pydict() == {"id": NEW}


def test_the_stored_form_of_a_manifest(tmp_path):
    """The first new shard has moved, and the second has yet to replace an old one."""
    first = write_parquet(tmp_path / "part-00000-of-00002.parquet", {"id": NEW[:3]})
    write_parquet(tmp_path / "part-00001-of-00002.parquet", {"id": OLD[:1]})
    second = write_parquet(tmp_path / "_tfio-0a/00001.parquet", {"id": NEW[3:]})
    sizes = [first.stat().st_size, second.stat().st_size]
    fields = {"staging": "_tfio-0a", "suffix": ".parquet", "sizes": sizes}
    manifest = tmp_path / "_tfio-manifest.json"
    manifest.write_text(json.dumps({"format": "tfio-manifest/1", **fields}))
    assert read(tmp_path) == {"id": NEW}
    second.unlink()
    with pytest.raises(FileNotFoundError, match=r"part-00001-of-00002\.parquet is missing"):
        tfio.read(tmp_path)
    manifest.write_text(json.dumps({"format": "tfio-manifest/2", **fields}))
    with pytest.raises(ValueError, match=r"_tfio-manifest\.json .* newer release"):
        tfio.read(tmp_path)
    write(tmp_path, OLD, 6)
    assert read(tmp_path) == {"id": OLD}


def test_a_folder_as_the_first_release_left_it(tmp_path):
    """It has no manifest, and may hold the numbered files of a write that was killed."""
    for number in range(2):
        write_parquet(tmp_path / f"part-0000{number}-of-00002.parquet", {"id": OLD[number::2]})
    write_parquet(tmp_path / "_tfio-0a/0", {"id": [99]})
    assert sorted(read(tmp_path)["id"]) == OLD
    write(tmp_path, NEW, 2)
    assert read(tmp_path) == pq.read_table(tmp_path).to_pydict() == {"id": NEW}
