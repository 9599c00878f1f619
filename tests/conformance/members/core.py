import numpy as np

import tensorflow_io as tfio
from tests.conformance.members import Member
from tests.support import idx


def mnist(name, suffix):
    def paths(folder):
        return folder / f"images{suffix}", folder / f"labels{suffix}"

    def write(folder):
        # Rows of 64 KiB, so that 40 of them fill three blocks.
        for path, array in zip(paths(folder), idx.digits(40, side=256), strict=True):
            idx.write(path, array)

    return Member(
        name,
        write,
        lambda folder: tfio.IODataset.from_mnist(*paths(folder)),
        lambda folder: list(zip(*map(idx.read, paths(folder)), strict=True)),
    )


def write_npz(folder):
    wide = np.random.default_rng(0).integers(0, 99, (20, 60_000))
    names = np.array([f"é{row}" * row for row in range(20)])
    np.savez(folder / "a.npz", wide=wide, name=names, flag=np.arange(20) % 3 == 0)


def read_npz(folder):
    with np.load(folder / "a.npz") as archive:
        arrays = dict(archive)
    return [{name: array[row] for name, array in arrays.items()} for row in range(20)]


IN_MEMORY = np.arange(66.0).reshape(2, 33).T

MEMBERS = [
    mnist("mnist", ""),
    mnist("mnist-gzip", ".gz"),
    Member(
        "numpy-file",
        write_npz,
        lambda folder: tfio.experimental.IODataset.from_numpy_file(folder / "a.npz"),
        read_npz,
    ),
    Member(
        "numpy-in-memory",
        lambda folder: None,
        lambda folder: tfio.experimental.IODataset.from_numpy((IN_MEMORY, IN_MEMORY[:, 0])),
        lambda folder: [(row, row[0]) for row in IN_MEMORY],
    ),
]
