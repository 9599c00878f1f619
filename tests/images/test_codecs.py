import io
import struct

import imagecodecs
import numpy as np
import pytest
import tensorflow as tf
from PIL import Image, ImageSequence

import tensorflow_io as tfio
from tests.images import samples
from tests.images.samples import picture, pillow

X = tfio.experimental.image
FORMATS = samples.every_format()
Invalid = tf.errors.InvalidArgumentError
DECODERS = {
    "webp": (tfio.image.decode_webp, 4),
    "avif": (X.decode_avif, 3),
    "hdr": (X.decode_hdr, 3),
    "jp2": (X.decode_jp2, None),
    "ppm": (X.decode_pnm, None),
    "tiff": (X.decode_tiff, 4),
}


def opaque(rgb):
    return np.pad(rgb, [(0, 0), (0, 0), (0, 4 - rgb.shape[2])], constant_values=255)


@pytest.mark.parametrize("name", FORMATS)
def test_decode_gives_the_files_own_dtype_and_channels(name):
    data, want, tolerance = FORMATS[name]
    got = tfio.image.decode(data)
    assert (got.dtype, got.shape) == (want.dtype, want.shape)
    np.testing.assert_allclose(got.numpy().astype(float), want, atol=tolerance)
    traced = tf.data.Dataset.from_tensors(data).map(lambda x: tfio.image.decode(x, dtype=got.dtype))
    assert traced.element_spec.shape.rank == 3
    np.testing.assert_array_equal(traced.get_single_element(), got)
    with pytest.raises(Invalid, match=f"Pass dtype=tf.{want.dtype}"):
        tfio.image.decode(data, dtype=tf.int64)


@pytest.mark.parametrize("name", FORMATS)
def test_a_cut_file_is_refused_or_whole(name):
    data = FORMATS[name][0]
    whole, refused = tfio.image.decode(data), 0
    cuts = {*range(0, 40, 3), *np.linspace(40, len(data) - 1, 25, dtype=int)}
    for cut in cuts:
        try:
            got = tfio.image.decode(data[:cut])
        except Invalid:
            refused += 1
        else:
            np.testing.assert_array_equal(got, whole, f"made-up pixels from {cut} bytes")
    assert refused >= len(cuts) - 2


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
def test_a_jpeg_that_was_cut_and_given_an_end(mode, options):
    Image.fromarray(picture(64, 64)).convert(mode).save(file := io.BytesIO(), "JPEG", **options)
    data = file.getvalue()
    want = np.atleast_3d(imagecodecs.jpeg8_decode(data))
    want = 255 - want if mode == "CMYK" else want
    with pytest.raises(Invalid, match="cut short"):
        tfio.image.decode(data[:-40] + data[-2:])
    # Cameras leave padding before the end, of which libjpeg also warns.
    for whole in (data, data[:-2] + b"x" * 40 + data[-2:]):
        np.testing.assert_array_equal(tfio.image.decode(whole), want)


def test_a_jpeg_of_twelve_bits():
    want = picture(dtype=np.uint16) >> 4
    data = bytes(imagecodecs.jpeg8_encode(want, lossless=True, bitspersample=12))
    np.testing.assert_array_equal(tfio.image.decode(data), want)


@pytest.mark.parametrize("name", FORMATS)
def test_the_pixel_limit(name, monkeypatch):
    monkeypatch.setenv("TFIO_MAX_IMAGE_PIXELS", str(24 * 40 - 1))
    with pytest.raises(Invalid, match=r"960 pixels.*TFIO_MAX_IMAGE_PIXELS"):
        tfio.image.decode(FORMATS[name][0])


def test_a_huge_claim_is_refused_by_default():
    data = bytearray(FORMATS["bmp"][0])
    struct.pack_into("<ii", data, 18, 60_000, 60_000)
    with pytest.raises(Invalid, match="the limit is 268435456"):
        tfio.image.decode(bytes(data))


def test_the_old_decoders_survive_a_saved_model(tmp_path):
    module = tf.Module()
    module.decode = tf.function(lambda files: {x: DECODERS[x][0](files[x]) for x in files})
    files = {name: tf.constant(FORMATS[name][0]) for name in DECODERS}
    outputs = module.decode.get_concrete_function(files).structured_outputs
    tf.saved_model.save(module, str(tmp_path))
    for name, got in tf.saved_model.load(str(tmp_path)).decode(files).items():
        (_, want, tolerance), channels = FORMATS[name], DECODERS[name][1]
        assert outputs[name].shape.as_list() == [None, None, channels]
        want = opaque(want) if channels == 4 else want
        np.testing.assert_allclose(got.numpy().astype(float), want, atol=tolerance)


@pytest.mark.parametrize("name", DECODERS)
def test_the_old_decoders_refuse_other_bytes(name):
    data, decode = FORMATS[name][0], DECODERS[name][0]
    for bad in (b"", b"<html>404</html>", FORMATS["png"][0], data[: len(data) // 2], [data]):
        with pytest.raises(Invalid):
            decode(bad)


@pytest.mark.parametrize("format", ["GIF", "WEBP", "TIFF"])
def test_frames(format):
    frames = [picture(seed=seed) // 64 * 64 for seed in range(2)]
    frames.append(frames[1].copy())
    frames[2][8:12, 8:12] = 0  # Animations store only this patch.
    data = pillow(frames[0], format, *frames[1:], lossless=True)
    for index, want in enumerate(frames):
        np.testing.assert_array_equal(tfio.image.decode(data, index=index)[..., :3], want)
    for index in (3, -1):
        with pytest.raises(Invalid, match=f"{index}"):
            tfio.image.decode(data, index=index)


def test_deep_avif_becomes_eight_bits():
    rgb = picture()
    for bits in (10, 12):
        deep = np.rint(rgb * (((1 << bits) - 1) / 255)).astype(np.uint16)
        data = bytes(imagecodecs.avif_encode(deep, 100, bitspersample=bits, speed=10))
        np.testing.assert_allclose(X.decode_avif(data).numpy().astype(int), rgb, atol=1)


def test_signed_jp2_is_shifted_only_by_the_old_decoder():
    data = bytes(imagecodecs.jpeg2k_encode(np.array([[-2048, 0, 7]], np.int16), 0))
    assert tfio.image.decode(data).numpy().ravel().tolist() == [-2048, 0, 7]
    assert X.decode_jp2(data, tf.uint16).numpy().ravel().tolist() == [30720, 32768, 32775]


@pytest.mark.parametrize(
    ("data", "want"),
    [
        (b"P2\r\n# made by hand\r\n2 1\r\n15\r\n1 15\r\n", [[[1], [15]]]),
        (b"P3 1 1 1000 1 2 1000", [[[1, 2, 1000]]]),
        (b"P1 3 1 101", [[[0], [255], [0]]]),
        (b"P4 2 2\n\x80\x40", [[[0], [255]], [[255], [0]]]),
        (b"P5 2 1 255\n\n\r", [[[10], [13]]]),
    ],
)
def test_pnm_forms(data, want):
    assert tfio.image.decode(data).numpy().tolist() == want


def test_exr():
    half, ids = picture(dtype=np.float16)[..., 0], picture(dtype=np.uint32)[..., 0]
    data = samples.exr({"R": half, "G": half.astype(np.float32)}, {"id": ids})
    shapes, dtypes, names = (each.numpy().tolist() for each in X.decode_exr_info(data))
    assert (shapes, names) == ([[24, 40]] * 2, [[b"G", b"R"], [b"id", b""]])
    assert dtypes == [[tf.float32, tf.float16], [tf.uint32, 0]]
    np.testing.assert_array_equal(X.decode_exr(data, 0, "R", tf.float16), half)
    np.testing.assert_array_equal(X.decode_exr(data, 1, "id", tf.uint32), ids)
    for arguments, message in [
        ((0, "R", tf.float32), "Pass dtype=tf.float16"),
        ((0, "Z", tf.float32), "no channel 'Z'"),
        ((2, "R", tf.float16), "2 parts"),
    ]:
        with pytest.raises(Invalid, match=message):
            X.decode_exr(data, *arguments)


def test_raw_frames():
    from skimage.color import ycbcr2rgb

    rng = np.random.default_rng(0)
    luma, chroma = (rng.integers(0, 256, shape, np.uint8) for shape in ((4, 262), (2, 131, 2)))
    full = np.dstack([luma, chroma.repeat(2, 0).repeat(2, 1)]).astype(float)
    want = ycbcr2rgb(full).clip(0, 1) * 255
    packed = np.stack([luma, chroma.repeat(2, 0).reshape(4, 262)], -1).tobytes()
    for decode, data in (
        (X.decode_nv12, luma.tobytes() + chroma.tobytes()),
        (X.decode_yuy2, packed),
    ):
        np.testing.assert_allclose(decode(data, [4, 262]), want, atol=0.6)
        traced = tf.data.Dataset.from_tensors(data).map(
            lambda x, decode=decode: decode(x, [4, 262])
        )
        assert traced.element_spec.shape == (4, 262, 3)
        with pytest.raises(Invalid, match="Check size"):
            decode(data, [4, 8])


def test_exif_orientation():
    assert [int(X.decode_jpeg_exif(samples.oriented_jpeg(x))) for x in (1, 6, 8)] == [1, 6, 8]
    assert X.decode_jpeg_exif(FORMATS["jpeg"][0]) == 0
    with pytest.raises(Invalid, match="cut short"):
        X.decode_jpeg_exif(samples.oriented_jpeg(6)[:30])


def test_obj():
    text = "\ufeff# cube\r\nv 1 -2.5 3e2 1.0\r\nvn 0 0 1\r\n\tv .5 \\\r\n 0 +1 # last\r\nf 1 2 1"
    assert X.decode_obj(text).numpy().tolist() == [[1, -2.5, 300], [0.5, 0, 1]]
    for bad in ("v 1 2", "v 1,5 2 3", FORMATS["png"][0]):
        with pytest.raises(Invalid, match="OBJ"):
            X.decode_obj(bad)


def test_encoders():
    rgb = picture(width=41)
    np.testing.assert_array_equal(tf.io.decode_bmp(tfio.image.encode_bmp(rgb)), rgb)
    frames = np.stack([rgb // 50 * 50, rgb // 50 * 50, picture(width=41, seed=3) // 43 * 43])
    data = tfio.image.encode_gif(frames)
    np.testing.assert_array_equal(tf.io.decode_gif(data), frames)
    assert len(ImageSequence.all_frames(Image.open(io.BytesIO(data.numpy())))) == 3
    many = tf.io.decode_gif(tfio.image.encode_gif(rgb[None])).numpy()
    assert abs(many.astype(int) - rgb).mean() < 4
    for encode, bad in ((tfio.image.encode_bmp, rgb[..., :1]), (tfio.image.encode_gif, rgb)):
        with pytest.raises(Invalid, match="needs the shape"):
            encode(bad)


def test_captions_are_drawn_inside_their_boxes():
    images, boxes = tf.zeros([2, 80, 120, 3]), [[[0.1, 0.1, 0.5, 0.9], [0.6, 0.1, 0.9, 0.9]]] * 2
    plain = tf.image.draw_bounding_boxes(images, boxes, None)
    np.testing.assert_array_equal(X.draw_bounding_boxes(images, boxes), plain)
    drawn = tf.function(X.draw_bounding_boxes)(images, boxes, ["cat", "dog"]).numpy()
    added = drawn - plain.numpy()
    for inside, color in (
        (added[:, 8:40, 12:108], [1, 1, 0]),
        (added[:, 48:72, 12:108], [0, 0, 1]),
    ):
        assert np.unique(inside.reshape(-1, 3), axis=0).tolist() == [[0, 0, 0], color]
        inside[...] = 0
    assert not added.any()
    with pytest.raises(Invalid, match="one string for each box"):
        X.draw_bounding_boxes(images, boxes, ["cat"])
