"""The examples of the pages on images, DICOM and records."""

import numpy as np
import pydicom
import pytest
import tifffile

from tests.support.docs import run_examples


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.filterwarnings("ignore:A 16-bit TIFF")
def test_images():
    found, deep = run_examples("docs/images.md"), tifffile.imread("scans/slide.tif")
    np.testing.assert_array_equal(list(found["scans"]), [deep])
    np.testing.assert_array_equal(found["patch"], deep[16:, 32:])
    assert len(found["pages"]) == 1 and found["edges"].shape == (1, 24, 40, 1)


def test_dicom():
    found = run_examples("docs/dicom.md")
    slices = [pydicom.dcmread(f"ct/{n}.dcm").pixel_array.astype(int) - 1024 for n in (1, 2)]
    np.testing.assert_array_equal(found["hounsfield"][0, ..., 0], slices[0])
    np.testing.assert_array_equal(found["volume"].pixels[..., 0], slices)
    assert found["name"] == "Phantom"


def test_records():
    found = run_examples("docs/records.md")
    (batch,) = found["parties"]
    assert batch["guests[gender='male'].name"].values.numpy().tolist() == [b"Al", b"Cy"]
    assert found["batch"]["tags"].to_list() == [[b"a", b"b"], []]
    assert found["bases"].get_single_element().to_list() == [np.eye(4).tolist()]
