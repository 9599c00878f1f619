"""The examples of the pages on images, DICOM and records."""

import gzip
from pathlib import Path

import numpy as np
import pytest

from tests.images import samples
from tests.records.samples import fastq, write
from tests.records.test_avro import PARTIES, PARTY
from tests.support.docs import run_examples


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.filterwarnings("ignore:A 16-bit TIFF")
def test_images():
    deep = samples.picture(dtype=np.uint16)
    Path("scans").mkdir()
    Path("scans/slide.tif").write_bytes(samples.tiff(deep, tile=(16, 16)))
    Path("photo.webp").write_bytes(samples.pillow(samples.picture(), "WEBP"))
    Path("render.exr").write_bytes(samples.exr({"R": deep[..., 0].astype("f4")}))
    found = run_examples("docs/images.md")
    np.testing.assert_array_equal(list(found["scans"]), [deep])
    np.testing.assert_array_equal(found["patch"], deep[16:, 32:])
    assert len(found["pages"]) == 1 and found["edges"].shape == (1, 24, 40, 1)


def test_dicom():
    Path("ct").mkdir()
    for number in (1, 2):
        elements = {"InstanceNumber": -number, "RescaleSlope": 1, "RescaleIntercept": -1024}
        pixels = np.full((1, 1, 1, 1), number, np.uint16)
        Path(f"ct/{number}.dcm").write_bytes(samples.dicom(pixels, PatientName="A^B", **elements))
    found = run_examples("docs/dicom.md")
    assert found["hounsfield"] == -1023 and found["name"] == "A^B"
    assert found["volume"].pixels.numpy().ravel().tolist() == [-1022, -1023]


def test_records():
    Path("party.avsc").write_text(write("party.avro", PARTY, PARTIES))
    Path("reads.fastq.gz").write_bytes(gzip.compress(fastq([("C", "I")]).encode()))
    found = run_examples("docs/records.md")
    (batch,) = found["parties"]
    assert batch["guests[gender='male'].name"].values.numpy().tolist() == [b"Al", b"Cy"]
    assert found["batch"]["tags"].to_list() == [[b"a", b"b"], []]
    assert found["bases"].get_single_element().to_list() == [[[0, 1, 0, 0]]]
