import tensorflow_io as tfio
from tests.conformance.members import Member


def write(folder):
    for number in range(75):
        (folder / f"{number:02}.bin").write_bytes(bytes([number]) * number)


def paths(folder):
    return sorted(folder.iterdir())


MEMBERS = [
    Member(
        "list-objects",
        write,
        tfio.IODataset.list_objects,
        lambda folder: [str(path) for path in paths(folder)],
    ),
    Member(
        "from-objects",
        write,
        tfio.IODataset.from_objects,
        lambda folder: [(str(path), path.read_bytes()) for path in paths(folder)],
    ),
]
