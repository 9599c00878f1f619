"""CMYK and other pages in which zero is not black, judged by Pillow."""

import io

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio

imagecodecs = pytest.importorskip("imagecodecs")
tifffile = pytest.importorskip("tifffile")
Image = pytest.importorskip("PIL.Image")

_Y, _X = np.mgrid[:32, :48]
INKS = np.stack([4 * _X, 6 * _Y, 250 - 2 * _X - 3 * _Y, _X + _Y], -1).astype(np.uint8)


def by_pillow(format, **options):
    Image.frombytes("CMYK", (48, 32), INKS.tobytes()).save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def by_tifffile(image=INKS, photometric="separated", **options):
    tifffile.imwrite(file := io.BytesIO(), image, photometric=photometric, **options)
    return file.getvalue()


def ycck():
    return bytes(imagecodecs.jpeg8_encode(255 - INKS, 98, colorspace="CMYK", outcolorspace="YCCK"))


def with_stray_bytes(data):
    """These send a JPEG to the second of our two decoders."""
    return data.replace(b"\xff\xdb", b"\0\0\xff\xdb", 1)


FILES = {
    "JPEG": lambda: by_pillow("JPEG", quality=98),
    "progressive JPEG": lambda: by_pillow("JPEG", quality=98, progressive=True),
    "JPEG with stray bytes": lambda: with_stray_bytes(by_pillow("JPEG", quality=98)),
    "YCCK": ycck,
    "YCCK with stray bytes": lambda: with_stray_bytes(ycck()),
    "JPEG 2000": lambda: by_pillow("JPEG2000"),
    "TIFF": lambda: by_pillow("TIFF"),
    "tiled TIFF": lambda: by_tifffile(tile=(16, 16)),
    "JPEG in TIFF": lambda: by_pillow("TIFF", compression="jpeg", quality=98),
}


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("kind", FILES)
def test_zero_is_no_ink_in_every_format(kind):
    data = FILES[kind]()
    want = np.asarray(Image.open(io.BytesIO(data))).astype(int)
    np.testing.assert_allclose(want, INKS, atol=8)
    for decode in (tfio.image.decode, tf.function(tfio.image.decode)):
        np.testing.assert_allclose(decode(tf.constant(data)), want, atol=1)


@pytest.mark.parametrize("kind", [kind for kind in FILES if "TIFF" in kind])
def test_every_way_to_read_a_cmyk_tiff(tmp_path, kind):
    (path := tmp_path / "a.tif").write_bytes(FILES[kind]())
    with Image.open(path) as image:
        inks, colors = np.asarray(image).astype(int), np.asarray(image.convert("RGBA")).astype(int)
    window = tfio.image.read_tiff_window(path, [3, 5], [20, 30])
    np.testing.assert_allclose(window, inks[3:23, 5:35], atol=1)
    for got in (
        tfio.experimental.image.decode_tiff(path.read_bytes()),
        tfio.IOTensor.from_tiff(path)(0).to_tensor(),
        next(iter(tfio.IODataset.from_tiff(path))),
    ):
        np.testing.assert_allclose(got, colors, atol=2)


@pytest.mark.parametrize("orientation", [1, 3])
@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA", "CMYK", "YCbCr", "LAB"])
def test_a_jpeg_page_is_shown_as_a_lossless_one_is(mode, orientation):
    def shown(**options):
        image = Image.frombytes(mode, (48, 32), INKS[..., : Image.getmodebands(mode)].tobytes())
        image.save(file := io.BytesIO(), "TIFF", tiffinfo={274: orientation}, **options)
        return tfio.experimental.image.decode_tiff(file.getvalue()).numpy().astype(int)

    got, want = shown(compression="jpeg", quality=100), shown(compression="tiff_lzw")
    assert got.shape == (32, 48, 4) and np.abs(got - want).mean() < 1.5


def test_a_jpeg_page_of_lab_keeps_its_samples():
    image = Image.frombytes("LAB", (48, 32), INKS[..., :3].tobytes())
    image.save(file := io.BytesIO(), "TIFF", compression="jpeg")
    np.testing.assert_allclose(tfio.image.decode(file.getvalue()), Image.open(file), atol=1)


def test_a_jpeg_page_of_12_bits_has_no_rgba_form():
    data = by_tifffile(np.uint16(64 * _X), "minisblack", compression="jpeg", bitspersample=12)
    with pytest.raises((ValueError, tf.errors.OpError), match="12 bits has no RGBA form"):
        tfio.experimental.image.decode_tiff(data)


def test_a_cmyk_jpeg_without_the_adobe_marker_is_read_with_a_warning():
    data = by_pillow("JPEG", quality=98)
    start = data.index(b"\xff\xee")
    data = data[:start] + data[start + 16 :]
    with pytest.warns(UserWarning, match="no Adobe marker"):
        got = tfio.image.decode(data).numpy().astype(int)
    np.testing.assert_allclose(got, Image.open(io.BytesIO(data)), atol=1)


def test_four_channels_of_lossless_jpeg_are_not_inks():
    data = imagecodecs.jpeg8_encode(INKS, lossless=True, colorspace="CMYK", outcolorspace="CMYK")
    np.testing.assert_array_equal(tfio.image.decode(bytes(data)), INKS)


def test_a_tiff_with_zero_for_white_is_given_as_stored_with_a_warning(tmp_path):
    (path := tmp_path / "a.tif").write_bytes(data := by_tifffile(INKS[..., 0], "miniswhite"))
    with pytest.warns(UserWarning, match="zero for white"):
        np.testing.assert_array_equal(tfio.image.decode(data), INKS[..., :1])
    with pytest.warns(UserWarning, match="zero for white"):
        tfio.image.read_tiff_window(path, [0, 0], [2, 2])
    shown = Image.open(io.BytesIO(data)).convert("RGBA")
    np.testing.assert_array_equal(tfio.experimental.image.decode_tiff(data), shown)
