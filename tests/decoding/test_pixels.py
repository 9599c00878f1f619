"""What tfio.image.Image gives, judged by Pillow."""

import hashlib
import io

import imagecodecs
import numpy as np
import pytest
import tensorflow as tf
from PIL import Image, ImageOps

import tensorflow_io as tfio
from tensorflow_io.python.sources import registry
from tests.images import samples
from tests.support import processes

RGB, DEEP = samples.picture(48, 80), samples.picture(48, 80, dtype="u2")


@pytest.fixture
def decoded(tmp_path):
    def decode(data, *size, copies=1, **options):
        (tmp_path / "x.jpg").write_bytes(data)
        files = tfio.IODataset.from_image_files([tmp_path / "x.jpg"] * copies, *size, **options)
        found = [*files.as_numpy_iterator()]
        return found[0] if copies == 1 else np.stack(found)

    return decode


def by_pillow(data, size=None, crop=None, mode="RGB"):
    image = ImageOps.exif_transpose(Image.open(io.BytesIO(data))).convert(mode)
    if size:
        resize = ImageOps.fit if crop else Image.Image.resize
        image = resize(image, size[::-1], Image.Resampling.BILINEAR)
    return np.atleast_3d(image)


def distance(found, wanted):
    assert found.shape == wanted.shape
    return np.abs(found.astype(float) - wanted)


def saved(mode, format, **options):
    Image.fromarray(RGB).convert(mode).save(file := io.BytesIO(), format, **options)
    return file.getvalue()


@pytest.mark.parametrize(("channels", "mode"), [(3, "RGB"), (1, "L"), (4, "RGBA")])
def test_every_kind_gives_the_channels_that_are_asked_for(tmp_path, channels, mode):
    kinds = {"JPEG": "RGB L CMYK", "PNG": "RGB RGBA L LA P 1", "TIFF": "RGB RGBA L P CMYK 1 LA"}
    kinds |= {"GIF": "P", "BMP": "RGB P", "WEBP": "RGB", "PPM": "RGB L 1", "JPEG2000": "RGB L"}
    files = {f"{x} {y}": saved(y, x) for x, modes in kinds.items() for y in modes.split()}
    files["progressive"] = saved("RGB", "JPEG", progressive=True, subsampling=1)
    files["clear"] = samples.pillow(samples.picture(48, 80, 4), "PNG")
    files["negative"] = samples.tiff(RGB[..., 0], photometric="miniswhite")
    for name, data in files.items():
        (tmp_path / f"{name}.jpg").write_bytes(data)
    found = tfio.IODataset.from_image_files(tmp_path, channels=channels)
    assert found.element_spec == tf.TensorSpec([None, None, channels], tf.uint8)
    for name, pixels in zip(sorted(files, key=lambda x: f"{x}.jpg"), found, strict=True):
        wanted = by_pillow(files[name], mode=mode)
        assert distance(pixels.numpy(), wanted).max() <= 2, name
        assert (
            distance(tfio.image.decode(files[name], channels=channels).numpy(), wanted).max() <= 2
        )


def test_the_usual_files_need_no_python(decoded, monkeypatch):
    for name in ("image.picture", "image.tiff"):
        monkeypatch.setitem(registry._entries, ("function", name), None)
    np.testing.assert_array_equal(decoded(data := saved("RGB", "JPEG")), by_pillow(data))
    for mode, compression in [("RGB", None), ("L", "tiff_lzw"), ("RGB", "tiff_adobe_deflate")]:
        data = saved(mode, "TIFF", compression=compression)
        found = tfio.experimental.image.decode_tiff(data)
        np.testing.assert_array_equal(found, by_pillow(data, mode="RGBA"))


def test_more_than_eight_bits_keep_their_brightness_and_precision(decoded):
    twelve = {"bitspersample": 12}
    files = [imagecodecs.png_encode(DEEP), samples.tiff(DEEP)]
    files += [imagecodecs.jpeg2k_encode(DEEP >> 4, level=0, **twelve)]
    files += [imagecodecs.jpeg8_encode(DEEP >> 4, level=100, subsampling="444", **twelve)]
    files += [imagecodecs.avif_encode(DEEP >> 4, level=100, **twelve)]
    for data in map(bytes, files):
        assert distance(decoded(data), DEEP / 257).max() < 1
        assert distance(decoded(data, dtype=tf.float32), DEEP / 65535).max() < 0.0015
    np.testing.assert_array_equal(decoded(bytes(files[0]), dtype=tf.uint16), DEEP)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF"])
def test_pictures_are_upright(tmp_path, format):
    files = []
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[274] = orientation
        files.append(
            samples.pillow(RGB, format, exif=exif.tobytes(), quality=95)
            if format != "TIFF"
            else samples.pillow(RGB, format, exif=exif)
        )
        (tmp_path / f"{orientation}.jpg").write_bytes(files[-1])
    for size, crop in [(None, None), ((30, 40), "center")]:
        found = tfio.IODataset.from_image_files(tmp_path, size, crop=crop).as_numpy_iterator()
        for data, pixels in zip(files, found, strict=True):
            assert distance(pixels, by_pillow(data, size, crop)).mean() < 1


def test_resizing_is_that_of_pillow(decoded):
    chance = np.random.default_rng(0)
    for _ in range(12):
        (height, width), size = chance.integers(1, 90, (2, 2)).tolist()
        noise = chance.integers(0, 256, (height, width, 3), np.uint8)
        data, crop = bytes(imagecodecs.png_encode(noise)), chance.choice([None, "center"])
        assert distance(decoded(data, size, crop=crop), by_pillow(data, size, crop)).max() <= 1


@pytest.mark.parametrize("options", [{}, {"subsampling": 0}, {"progressive": True}])
def test_a_jpeg_that_is_scaled_while_it_is_decoded_stays_close(decoded, options):
    data = samples.pillow(samples.picture(483, 645), "JPEG", quality=90, **options)
    for size in [(300, 300), (224, 224), (100, 60), (50, 50)]:
        for crop in (None, "center"):
            apart = distance(decoded(data, size, crop=crop), by_pillow(data, size, crop))
            assert apart.max() <= 1 if size[0] == 300 else apart.mean() < 3.5, (size, crop)


def test_random_crops_are_the_usual_ones_and_never_change(decoded):
    # Each pixel holds its own place, so a crop's corners tell where it was.
    places = np.dstack([*np.mgrid[:200, :250], np.zeros((200, 250))]).astype(np.uint8)
    options = {"crop": "random", "flip": True, "copies": 300}
    crops = decoded(samples.pillow(places, "PNG"), (64, 64), dtype=tf.float32, **options) * 255
    height, width, _ = ((crops[:, -1, -1] - crops[:, 0, 0]) * 64 / 63).T
    area, ratio = height * np.abs(width) / 50_000, np.abs(width) / height
    assert 0.075 < area.min() < 0.1 and 0.8 < area.max() <= 1
    assert 0.73 < ratio.min() < 0.8 and 1.25 < ratio.max() < 1.36
    assert 120 < (width < 0).sum() < 180
    corners = np.rint(crops[:20, 0, 0, :2] / 8).astype(np.uint8)
    assert hashlib.sha256(corners.tobytes()).hexdigest()[:12] == "f8848ac2c064"

    # A JPEG is decoded only where the crop lies, and that has to give the same picture.
    exif = Image.Exif()
    exif[274] = 6
    data = samples.pillow(samples.picture(200, 250), "JPEG", exif=exif)
    whole = samples.pillow(by_pillow(data), "PNG")
    assert distance(*(decoded(x, (150, 160), **options) for x in (data, whole))).max() <= 1


def test_a_cut_jpeg_is_bad_wherever_the_crop_lies(decoded, tmp_path):
    data = samples.pillow(samples.picture(400, 64), "JPEG")
    np.testing.assert_array_equal(decoded(data[:-2]), by_pillow(data))
    np.testing.assert_array_equal(decoded(data + b"trailer"), by_pillow(data))
    progressive = samples.pillow(RGB, "JPEG", progressive=True)
    for cut in (data[:-200], progressive[: progressive.rindex(b"\xff\xc4")], data[:300], b""):
        with pytest.raises(tf.errors.InvalidArgumentError, match=r"x.jpg: .*on_bad_sample"):
            decoded(cut, (32, 32), crop="center")


@pytest.mark.filterwarnings("ignore")
def test_changed_bytes_give_a_picture_or_are_skipped(tmp_path):
    chance = np.random.default_rng(0)
    for number in range(600):
        data = np.frombuffer(saved("RGB", "JPEG", progressive=number % 2), np.uint8).copy()
        data[chance.integers(0, 700, 3)] = chance.integers(0, 256, 3)
        (tmp_path / f"{number}.jpg").write_bytes(data.tobytes())
    options = {"crop": "random", "on_bad_sample": "skip"}
    files = tfio.IODataset.from_image_files(tmp_path, (8, 8), **options)
    assert sum(map(len, files.batch(64))) + files.skipped_samples == 600
    assert 50 < files.skipped_samples < 550


def test_a_claimed_size_is_checked(tmp_path):
    (tmp_path / "large.jpg").write_bytes(saved("RGB", "JPEG"))
    code = """
        import sys, pytest, tensorflow as tf, tensorflow_io as tfio
        with pytest.raises(tf.errors.InvalidArgumentError, match="large.jpg.*claims 3840 pixels"):
            list(tfio.IODataset.from_image_files(sys.argv[1], (8, 8)))
    """
    processes.run_python(code, tmp_path, TFIO_MAX_IMAGE_PIXELS="1000")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": 224}, "height, width"),
        ({"size": (0, 3)}, "size"),
        ({"size": (1 << 17, 1)}, "over"),
        ({"crop": "center"}, "needs the size"),
        ({"size": (8, 8), "crop": "middle"}, "crop is"),
        ({"channels": 2}, "channels is"),
        ({"dtype": tf.int32}, "dtype is"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        tfio.image.Image(**options)
