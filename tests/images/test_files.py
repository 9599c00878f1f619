"""TIFF pages and windows, and the IOTensors of TIFF and EXR."""

import io
import struct

import numpy as np
import pytest
import tensorflow as tf
import tifffile
from PIL import Image

import tensorflow_io as tfio
from tests.images import samples
from tests.images.samples import picture
from tests.support.http_server import HttpServer

X = tfio.experimental.image
Invalid = tf.errors.InvalidArgumentError


@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB", "CMYK"])
def test_rgba_of_every_kind_of_page(mode):
    image = Image.fromarray(picture()).convert(mode)
    image.save(file := io.BytesIO(), "TIFF")
    got = X.decode_tiff(file.getvalue()).numpy().astype(int)
    np.testing.assert_allclose(got, image.convert("RGBA"), atol=1)
    stored = np.atleast_3d(image.convert("RGB") if mode == "P" else image)
    np.testing.assert_array_equal(tfio.image.decode(file.getvalue()), stored)


def test_jpeg_inside_tiff():
    data = samples.tiff(
        picture(), compression="jpeg", compressionargs={"level": 100}, tile=(16, 16)
    )
    want = Image.open(io.BytesIO(data)).convert("RGBA")
    np.testing.assert_allclose(X.decode_tiff(data).numpy().astype(int), want, atol=3)


def test_pages_that_rgba_cannot_hold():
    deep, real = picture(dtype=np.uint16), picture(8, 9, 1, np.float32)[..., 0]
    data = samples.tiff(deep, real)
    shapes, dtypes = X.decode_tiff_info(data)
    assert shapes.numpy().tolist() == [[24, 40, 3], [8, 9, 1]]
    assert dtypes.numpy().tolist() == [tf.uint16, tf.float32]
    with pytest.warns(UserWarning, match="16-bit"):
        np.testing.assert_allclose(X.decode_tiff(data)[..., :3], deep / 257, atol=0.51)
    with pytest.raises(Invalid, match=r"float32.*tfio\.image\.decode"):
        X.decode_tiff(data, 1)


@pytest.mark.parametrize("channels", [3, 4])
def test_damage_inside_a_tiff_is_refused(channels):
    data = samples.tiff(picture(channels=channels), picture(), compression="zlib")
    with tifffile.TiffFile(io.BytesIO(data)) as file:
        first, second = file.pages
        start, link = first.dataoffsets[0], first.offset + 2 + 12 * len(first.tags)
    garbled = data[: start + 50] + bytes(200) + data[start + 250 :]
    for decode in (X.decode_tiff, tfio.image.decode):
        with pytest.raises(Invalid, match="damaged"):
            decode(garbled)
    looped = data[:link] + struct.pack("<I", first.offset) + data[link + 4 :]
    for bad in (looped, data[: second.offset + 5]):
        with pytest.raises(Invalid, match="damaged"):
            X.decode_tiff_info(bad)


@pytest.mark.parametrize(
    "options",
    [
        {"tile": (16, 32), "compression": "zstd", "predictor": True},
        {"tile": (16, 16), "planarconfig": "separate", "photometric": "rgb"},
        {"rowsperstrip": 7, "compression": "lzw"},
    ],
)
def test_windows(tmp_path, options):
    want, path = picture(50, 70, dtype=np.uint16), tmp_path / "a.tif"
    path.write_bytes(
        samples.tiff(want.transpose(2, 0, 1) if "planarconfig" in options else want, **options)
    )
    for top, left, height, width in [
        (0, 0, 50, 70),
        (15, 31, 2, 2),
        (49, 69, 1, 1),
        (3, 40, 44, 9),
    ]:
        got = tfio.image.read_tiff_window(path, [top, left], [height, width])
        np.testing.assert_array_equal(got, want[top : top + height, left : left + width])
    with pytest.raises(Invalid, match=r"a\.tif.*not inside"):
        tfio.image.read_tiff_window(path, [40, 0], [11, 1])
    path.write_bytes(samples.tiff(want[::-1]))
    np.testing.assert_array_equal(tfio.image.read_tiff_window(path, [0, 0], [1, 70]), want[-1:])


def test_windows_of_a_remote_pyramid_fetch_little(monkeypatch):
    want = picture(1024, 1024)
    with tifffile.TiffWriter(file := io.BytesIO()) as writer:
        writer.write(want, tile=(64, 64), subifds=1)
        writer.write(want[::2, ::2], tile=(64, 64), subfiletype=1)
    monkeypatch.setenv("TFIO_MAX_IMAGE_PIXELS", "10000")
    with HttpServer([("slide.tif", file.getvalue())]) as server:
        url = server.url() + "slide.tif"
        windows = tf.data.Dataset.range(0, 400, 130).map(
            lambda at: tfio.image.read_tiff_window(url, [at, 5], [20, 30], level=1)
        )
        assert windows.element_spec.shape.as_list() == [20, 30, None]
        for at, got in zip(range(0, 400, 130), windows, strict=True):
            np.testing.assert_array_equal(got, want[::2, ::2][at : at + 20, 5:35])
        assert 0 < server.bytes_sent < len(file.getvalue()) / 8


def test_tiff_tensor_and_dataset(tmp_path):
    pages, path = [picture(), picture(5, 6, seed=1)], tmp_path / "pages.tif"
    path.write_bytes(samples.tiff(*pages))
    tensor = tfio.IOTensor.from_tiff(path)
    assert tensor.keys == [0, 1] and tensor.spec[1] == tf.TensorSpec([5, 6, 4], tf.uint8)
    np.testing.assert_array_equal(tensor(0)[3:9][..., :3], pages[0][3:9])
    traced = tf.data.Dataset.from_tensors(str(path)).flat_map(tfio.experimental.IODataset.from_tiff)
    for got, want in zip([*traced, *tfio.IODataset.from_tiff(path)], pages * 2, strict=True):
        np.testing.assert_array_equal(got[..., :3], want)
    path.write_bytes(b"II*\0 nothing")
    for factory in (tfio.IOTensor.from_tiff, tfio.IODataset.from_tiff, tfio.IOTensor.from_exr):
        with pytest.raises(Invalid, match=r"pages\.tif"):
            factory(path)
        with pytest.raises(tf.errors.NotFoundError, match="absent"):
            factory(tmp_path / "absent")


def test_exr_tensor(tmp_path):
    red, depth = picture(dtype=np.float16)[..., 0], picture(dtype=np.float32)[..., 1]
    (tmp_path / "a.exr").write_bytes(samples.exr({"R": red, "Z": depth}))
    tensor = tfio.experimental.IOTensor.from_exr(tmp_path / "a.exr")
    assert tensor.keys == [0] and tensor(0).columns == ["R", "Z"]
    assert (tensor(0)("R").shape, tensor(0)("R").dtype) == ((24, 40), tf.float16)
    np.testing.assert_array_equal(tensor(0)("Z").to_tensor(), depth)
