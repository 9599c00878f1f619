"""Makes up small data sets for the manual's examples, so that none of them needs a download.

Each function writes the same files every time.
"""

from __future__ import annotations

import gzip
import json
from pathlib import Path
from typing import Any

import numpy as np

#: For each kind of fruit: its colour, and its width and height in pixels.
FRUIT = {
    "apple": ((200, 40, 40), 44, 42),
    "lemon": ((235, 210, 50), 54, 34),
    "plum": ((90, 50, 140), 32, 38),
}
_WORDS = [
    ["the cat", "a dog", "my aunt", "the old king", "one robot"],
    ["sees", "paints", "forgets", "follows", "admires"],
    ["the moon", "a red boat", "every bird", "the garden", "a small cloud"],
]


def clicks(path: str | Path, rows: int = 5000) -> None:
    """A Parquet table. People under 60 in three of the cities click far more often than others."""
    import pyarrow as pa
    from pyarrow import parquet

    random = np.random.default_rng(0)
    city, age = random.integers(0, 20, rows), random.integers(18, 80, rows)
    columns = {
        "user": random.integers(0, 500, rows),
        "city": pa.array([f"city {n}" for n in city], mask=random.random(rows) < 0.02),
        "age": pa.array(age, mask=random.random(rows) < 0.02),
        "clicked": random.random(rows) < 0.01 + 0.4 * (city < 3) * (age < 60),
    }
    parquet.write_table(pa.table(columns), path)


def homes(path: str | Path, rows: int = 2000) -> None:
    """A CSV file of homes, unless it exists. A price, in thousands, follows from the rest."""
    random = np.random.default_rng(0)
    area, age = random.integers(30, 160, rows), random.integers(0, 90, rows)
    rooms = np.clip(area // 30 + random.integers(-1, 2, rows), 1, 6)
    price = 3 * area + 12 * rooms - age + 100 + random.integers(-20, 21, rows)
    table = np.stack([area, rooms, age, price], 1)
    # A new file would count as changed data, from which `tfio.fit` refuses to resume.
    if not Path(path).exists():
        np.savetxt(path, table, "%d", ",", header="area,rooms,age,price", comments="")


def photos(folder: str | Path, each: int = 100) -> None:
    """Drawings of fruit as JPEG files of several sizes, with a folder for each kind."""
    from PIL import Image, ImageDraw

    random = np.random.default_rng(0)
    for name, (colour, width, height) in FRUIT.items():
        (own := Path(folder, name)).mkdir(parents=True, exist_ok=True)
        for number in range(each):
            shape = (*random.integers(72, 96, 2), 3)
            ground = random.integers(90, 170) + random.integers(0, 30, shape)
            picture = Image.fromarray(ground.astype(np.uint8))
            x, y = np.array(picture.size) / 2 + random.integers(-8, 9, 2)
            box = (x - width / 2, y - height / 2, x + width / 2, y + height / 2)
            shade = tuple(int(value) for value in colour + random.integers(-20, 20, 3))
            ImageDraw.Draw(picture).ellipse(box, shade)
            picture.save(own / f"{number}.jpg")


def sentences(path: str | Path, count: int = 2000) -> None:
    """JSON lines with one short sentence each, under the key "text"."""
    random = np.random.default_rng(0)
    texts = (" ".join(random.choice(words) for words in _WORDS) + "." for _ in range(count))
    Path(path).write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))


def tokenizer(path: str | Path) -> None:
    """A Hugging Face tokenizer with a token for each word of `sentences`. The number 0 is spare."""
    from tokenizers import Tokenizer, models, pre_tokenizers

    words = sorted({word for choices in _WORDS for each in choices for word in each.split()})
    numbers = {word: number for number, word in enumerate(["<end>", "<unknown>", ".", *words])}
    made = Tokenizer(models.WordLevel(numbers, "<unknown>"))
    made.pre_tokenizer = pre_tokenizers.Whitespace()
    made.save(str(path))


def scans(folder: str | Path, count: int = 120) -> None:
    """A series of CT slices of a round phantom. Every second one has a dense spot, and says so."""
    import pydicom

    random = np.random.default_rng(0)
    Path(folder).mkdir(parents=True, exist_ok=True)
    down, across = np.mgrid[:32, :32]
    for number in range(count):
        hounsfield = np.where(np.hypot(down - 16, across - 16) < 14, 40, -1000)
        hounsfield += random.integers(-15, 16, (32, 32))
        if has_spot := number % 2 == 1:
            y, x = random.integers(10, 23, 2)
            hounsfield[np.hypot(down - y, across - x) < 2.5] += 300
        file = pydicom.Dataset()
        file.SOPClassUID, file.Modality = pydicom.uid.CTImageStorage, "CT"
        file.SeriesInstanceUID, file.InstanceNumber = "2.25.1", number + 1
        file.PatientName, file.ImageComments = "Phantom", "spot" if has_spot else "clear"
        file.RescaleSlope, file.RescaleIntercept = 1, -1024
        file.set_pixel_data((hounsfield + 1024).astype(np.uint16), "MONOCHROME2", 12)
        file.save_as(Path(folder, f"{number + 1}.dcm"), enforce_file_format=True)


def video(path: str | Path) -> None:
    """A bar that moves for 2.4 s, at 25 frames a second, with a tone at 16 kHz."""
    import av

    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as file:
        pictures: Any = file.add_stream("mpeg4", 25, width=96, height=64)
        sound: Any = file.add_stream("aac", 16000, layout="mono")
        for number in range(60):
            pixels = np.zeros((64, 96, 3), np.uint8)
            pixels[:, number : number + 8] = 255
            file.mux(pictures.encode(av.VideoFrame.from_ndarray(pixels)))
        samples = np.sin(np.arange(38400, dtype=np.float32) / 6)[None] / 2
        tone = av.AudioFrame.from_ndarray(samples, "fltp", "mono")
        tone.sample_rate = 16000
        file.mux([*sound.encode(tone), *sound.encode(), *pictures.encode()])


def image_formats(folder: str | Path) -> None:
    """One gradient as photo.webp, as the tiled 16-bit scans/slide.tif, and as render.exr."""
    import OpenEXR
    import tifffile
    from PIL import Image

    shades = np.linspace(0, 1, 24 * 40 * 3, dtype=np.float32).reshape(24, 40, 3)
    Path(folder, "scans").mkdir(parents=True, exist_ok=True)
    Image.fromarray((shades * 255).astype(np.uint8)).save(Path(folder, "photo.webp"))
    deep = (shades * 65535).astype(np.uint16)
    tifffile.imwrite(Path(folder, "scans/slide.tif"), deep, tile=(16, 16))
    OpenEXR.File({}, {"R": shades[..., 0].copy()}).write(str(Path(folder, "render.exr")))


def parties(path: str | Path) -> str:
    """An Avro file of one record with a list of guests. Returns its schema."""
    import fastavro

    fields = [{"name": name, "type": "string"} for name in ("name", "gender")]
    guests = {"type": "array", "items": {"type": "record", "name": "guest", "fields": fields}}
    columns = [{"name": "id", "type": "long"}, {"name": "guests", "type": guests}]
    schema = {"type": "record", "name": "party", "fields": columns}
    people = [("Al", "male"), ("Bea", "female"), ("Cy", "male")]
    party = {"id": 1, "guests": [{"name": name, "gender": gender} for name, gender in people]}
    with open(path, "wb") as file:
        fastavro.writer(file, schema, [party])
    return json.dumps(schema)


def reads(path: str | Path) -> None:
    """A gzipped FASTQ file of one short read."""
    Path(path).write_bytes(gzip.compress(b"@first\nACGT\n+\nII5+\n"))
