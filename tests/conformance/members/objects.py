import numpy as np
from PIL import Image

import tensorflow_io as tfio
from tests.conformance.members import Member


def write(folder):
    for number in range(75):
        (folder / f"{number:02}.bin").write_bytes(bytes([number]) * number)


def write_pictures(folder):
    for number in range(30):
        pixels = np.random.default_rng(number).integers(0, 256, (4, 5, 3), np.uint8)
        Image.fromarray(pixels).save(folder / f"{number:02}.png")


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
    Member(
        "image-files",
        write_pictures,
        lambda folder: tfio.IODataset.from_image_files(folder, (4, 5)),
        lambda folder: [np.asarray(Image.open(path)) for path in paths(folder)],
    ),
]
