"""The files that the examples in docstrings read."""

import contextlib
import sqlite3

import imagecodecs
import numpy as np
import pyarrow as pa

from examples import sample_data
from tests.audio.media import write_audio
from tests.images import samples
from tests.records import samples as records
from tests.support import idx
from tests.tables import helpers
from tests.video.media import write_video


def write_all(folder):
    _tables(folder)
    _pictures(folder)
    _sounds(folder)
    write_video(folder / "clip.mp4")
    sample_data.tokenizer(folder / "tokenizer.json")
    (folder / "reads.fastq").write_text("@first\nACGT\n+\nIIII\n")
    (folder / "points.libsvm").write_text("1 1:0.5 3:2\n")
    (folder / "logs/first").mkdir(parents=True)
    (folder / "logs/first/events.out.tfevents.1").touch()


def _tables(folder):
    rows = [
        {
            "user": n % 10,
            "age": 18 + n % 50,
            "city": ["Lima", "Oslo"][n % 2],
            "clicked": +(n % 4 == 0),
        }
        for n in range(100)
    ]
    table = pa.Table.from_pylist(rows).to_pydict()
    for suffix in ("parquet", "orc", "csv", "json"):
        getattr(helpers, f"write_{suffix}")(folder / f"clicks.{suffix}", table)
    helpers.write_arrow(folder / "clicks.feather", table)
    helpers.write_hdf5(folder / "clicks.h5", {"age": table["age"]})
    np.savez(folder / "clicks.npz", age=table["age"])
    schema = records.record("click", user="long", age="long", city="string", clicked="long")
    records.write(folder / "clicks.avro", schema, rows)
    with contextlib.closing(sqlite3.connect(folder / "clicks.db")) as database, database:
        database.execute("CREATE TABLE clicks (age INTEGER, city TEXT)")
        database.executemany("INSERT INTO clicks VALUES (:age, :city)", rows)
    helpers.write_lmdb(folder / "capitals.lmdb", {b"Norway": b"Oslo", b"Peru": b"Lima"})
    helpers.write_pcap(folder / "traffic.pcap", [(1_700_000_000, 0, b"ping")])
    for name, array in zip(["images-idx3", "labels-idx1"], idx.digits(10), strict=True):
        idx.write(folder / f"{name}-ubyte", array)


def _pictures(folder):
    picture = samples.picture()
    png = samples.pillow(picture, "PNG")
    slices = (np.zeros((1, 8, 8, 1), np.uint16), {"Modality": "CT", "RescaleIntercept": -1024})
    files = {
        **{f"photos/{kind}/{n}.png": png for kind in ("cats", "dogs") for n in range(2)},
        **{
            f"ct/{n}.dcm": samples.dicom(slices[0], InstanceNumber=n, RescaleSlope=1, **slices[1])
            for n in (1, 2)
        },
        "photo.jpg": samples.pillow(picture, "JPEG"),
        "photo.webp": samples.pillow(picture, "WEBP"),
        "photo.ppm": samples.pillow(picture, "PPM"),
        "photo.jp2": samples.pillow(picture, "JPEG2000"),
        "photo.avif": imagecodecs.avif_encode(picture),
        "sky.hdr": samples.hdr(picture.astype("f4")),
        "scan.tif": samples.tiff(picture),
        "render.exr": samples.exr({"R": picture[..., 0].astype("f4")}),
    }
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    helpers.write_parquet(folder / "photos.parquet", pa.table({"image": [png]}))


def _sounds(folder):
    tone = (np.sin(np.arange(16000) / 10)[:, None] * 9000).astype(np.int16)
    names = [f"speech.{suffix}" for suffix in ("wav", "flac", "ogg", "opus", "mp3", "m4a")]
    for name in [*names, "sounds/no/0.wav", "sounds/yes/0.wav"]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_audio(folder / name, tone)
    sounds = pa.table({"audio": [(folder / "speech.wav").read_bytes()]})
    helpers.write_parquet(folder / "sounds.parquet", sounds)
