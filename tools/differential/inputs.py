"""The files that both libraries read, written by others."""

from __future__ import annotations

import json
import struct
from pathlib import Path
from typing import Any

import numpy as np


def write(folder: Path) -> None:
    for family in (_tables, _sounds, _images, _scans, _records):
        family(folder)


def _tables(folder: Path) -> None:
    import dpkt
    import h5py
    import lmdb
    import pyarrow as pa
    from pyarrow import csv, feather, orc, parquet

    from tests.records import samples
    from tests.support import idx

    numbers: Any = {"n": np.arange(6) * 7 - 9, "x": np.arange(6) / 4 + 0.1}
    table, rows = pa.table(numbers | {"s": list("abcdef")}), pa.table(numbers).to_pylist()
    parquet.write_table(table, folder / "a.parquet", row_group_size=4)
    parquet.write_table(pa.table({"n": [1, None, 3]}), folder / "nulls.parquet")
    orc.write_table(table, folder / "a.orc")
    csv.write_csv(table, folder / "a.csv")
    feather.write_feather(pa.table(numbers), folder / "a.feather", "uncompressed")
    (folder / "a.json").write_text("".join(json.dumps(row) + "\n" for row in rows))
    schema = samples.record("row", n="long", x="double", s="string")
    samples.write(folder / "blocks.avro", schema, table.to_pylist())
    text = samples.write(folder / "a.avro", schema, table.to_pylist(), sync_interval=999)
    (folder / "a.avsc").write_text(text)
    feather.write_feather(pa.table(numbers), folder / "first.feather", version=1)
    np.savez(folder / "a.npz", **numbers)
    with h5py.File(folder / "a.h5", "w") as file:
        file["g/a"] = np.arange(12, dtype="f4").reshape(6, 2)
    with lmdb.open(str(folder / "a.lmdb")) as database, database.begin(write=True) as change:
        for key in (b"b", b"a", b"c"):
            change.put(key, key * 3)
    with open(folder / "a.pcap", "wb") as capture:
        dpkt.pcap.Writer(capture).writepkts([(1.5 + i, bytes([i]) * 20) for i in range(3)])
    for name, array in zip(("images", "labels"), idx.digits(5), strict=True):
        (folder / name).write_bytes(idx.encode(array))
    (folder / "a.svm").write_text("1 0:1.5 3:2\n0 2:-1\n")


def _sounds(folder: Path) -> None:
    import av
    import soundfile

    tone = 0.5 * np.sin(np.arange(4410)[:, None] * [0.05, 0.08])
    for name in ("a.wav", "a.flac", "a.ogg", "a.mp3"):
        soundfile.write(folder / name, tone, 44100)
    with av.open(str(folder / "a.mp4"), "w") as output:
        video: Any = output.add_stream("libx264", 5, width=32, height=32)
        audio: Any = output.add_stream("aac", 44100)
        sound = av.AudioFrame.from_ndarray(tone.T.astype("f4", "C"), "fltp", "stereo")
        sound.rate = 44100
        picture = av.VideoFrame.from_ndarray(np.full((32, 32, 3), 99, np.uint8))
        for stream, frame in ((video, picture), (audio, sound), (video, None), (audio, None)):
            output.mux(stream.encode(frame))


def _images(folder: Path) -> None:
    from tests.images import samples

    rgb, rgba = samples.picture(), samples.picture(channels=4)
    files = {name: data for name, (data, *_) in samples.every_format().items()}
    files["webp-lossy"] = samples.pillow(rgb, "WEBP")
    files["tiff-gray"] = samples.tiff(rgb[..., 0], rgb[:9, :, 1])
    files["tiff-alpha"] = samples.pillow(rgba, "TIFF")
    files["tiff-jpeg"] = samples.tiff(rgb, compression="jpeg")
    files["jpeg-turned"] = samples.oriented_jpeg(6)
    files["obj"] = b"# a\nv 1 2 3\nv -1.5 0 2e1\nv 0 1 0\nf 1 2 3\n"
    for name, data in files.items():
        (folder / name).write_bytes(data)


def _scans(folder: Path) -> None:
    from pydicom import uid

    from tests.images.samples import dicom, item, palette_dicom, picture

    rgb, gray = picture()[None], np.stack([picture(channels=1, dtype="u2", seed=x) for x in (0, 1)])
    signed, ct = (gray >> 4).astype("i2") - 2048, {"RescaleSlope": 1, "RescaleIntercept": -1024}
    curve = item(LUTDescriptor=[256, 0, 16], ModalityLUTType="US")
    curve.add_new("LUTData", "OW", struct.pack("<256H", *np.arange(256) ** 2))
    series = [item(ReferencedSOPInstanceUID="1.2.3")]
    files = {
        "gray": dicom(
            gray, PatientName="A^B", PixelSpacing=[0.5, 2], ReferencedSeriesSequence=series
        ),
        "signed": dicom(signed, 12, RescaleSlope=1, RescaleIntercept=0),
        "ct": dicom(gray >> 4, 12, **ct),
        "ct-16": dicom(signed, **ct),
        "sloped": dicom(signed, 12, RescaleSlope=0.37, RescaleIntercept=-3.5),
        "inverted": dicom(gray >> 6, 10, "MONOCHROME1", DiffusionBValue=0.1),
        "table": dicom(rgb[..., :1], ModalityLUTSequence=[curve]),
        "rgb": dicom(rgb, color="RGB"),
        "palette": palette_dicom(rgb[..., :1], picture(256, 1, dtype="u2")[:, 0]),
        "rle": dicom(gray, syntax=uid.RLELossless),
        "jpeg": dicom(rgb, color="YBR_FULL", syntax=uid.JPEGBaseline8Bit),
        "lossless": dicom(gray, syntax=uid.JPEGLosslessSV1),
        "jpeg-ls": dicom(gray, syntax=uid.JPEGLSLossless),
        "jpeg-2000": dicom(gray, syntax=uid.JPEG2000Lossless),
    }
    for name, data in files.items():
        (folder / f"{name}.dcm").write_bytes(data)


def _records(folder: Path) -> None:
    from tests.records.samples import array, encode, fastq, record, write

    guest = record("guest", name="string", seat="long", weight="float")
    rooms = {"type": "map", "values": "int"}
    schema = record("party", id="long", age=["null", "int"], guests=array(guest), rooms=rooms)
    guests = [{"name": name, "seat": 3 - i, "weight": i / 2} for i, name in enumerate("aba")]
    rows = [{"id": i, "age": i or None, "guests": guests[i:], "rooms": {"k": i}} for i in range(3)]
    for name, chosen in (("party", rows), ("party-2", rows[::-1])):
        (folder / "party.avsc").write_text(write(folder / f"{name}.avro", schema, chosen))
    schema = record("m", n=["null", "long"], inner=record("inner", s="string", x="float"))
    (folder / "message").write_bytes(*encode(schema, [{"n": 5, "inner": {"s": "é", "x": 1.5}}]))
    (folder / "nested.avsc").write_text(json.dumps(schema))
    schema = record("m", n=["null", "long"], s="string", x="float")
    (folder / "message.avsc").write_text(json.dumps(schema))
    (folder / "a.fq").write_text(fastq([("ACGT", "II+!")]))
    (folder / "a.txt").write_bytes(b"one\r\ntwo\n\nlast")
