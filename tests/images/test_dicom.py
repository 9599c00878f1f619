import functools
import io
from fractions import Fraction

import av
import imagecodecs
import numpy as np
import pydicom
import pytest
import tensorflow as tf
from pydicom import uid

import tensorflow_io as tfio
from tests.images.samples import dicom, item, overlaid_dicom, palette_dicom, picture

decode, TAGS = tfio.image.decode_dicom_image, tfio.image.dicom_tags
Invalid = tf.errors.InvalidArgumentError
SIGNED = (
    np.stack([picture(channels=1, dtype=np.uint16, seed=x) >> 4 for x in range(3)]).astype("i2")
    - 2048
)
CT = {"RescaleSlope": 1, "RescaleIntercept": -1024}
LOSSLESS = [
    uid.ExplicitVRLittleEndian,
    uid.ImplicitVRLittleEndian,
    uid.DeflatedExplicitVRLittleEndian,
]
LOSSLESS += [uid.RLELossless, uid.JPEGLosslessSV1, uid.JPEGLSLossless, uid.JPEG2000Lossless]


def row(values, dtype):
    return np.array(values, dtype).reshape(1, 1, -1, 1)


@pytest.mark.parametrize("syntax", LOSSLESS, ids=lambda syntax: syntax.keyword)
def test_every_transfer_syntax(syntax):
    data = dicom(SIGNED, 12, syntax=syntax, **CT)
    np.testing.assert_array_equal(decode(data, dtype=tf.int16, on_error="strict"), SIGNED - 1024)
    rgb = picture()[None]
    if syntax != uid.JPEGLosslessSV1:
        got = decode(dicom(rgb, color="RGB", syntax=syntax), dtype=tf.uint8, on_error="strict")
        np.testing.assert_array_equal(got, rgb)
    for cut in np.linspace(0, len(data) - 20, 12, dtype=int):
        with pytest.raises(Invalid, match="DICOM"):
            decode(data[:cut], on_error="strict")


def test_colour_becomes_rgb():
    rgb = picture()[None]
    ybr = pydicom.pixels.convert_color_space(rgb, "RGB", "YBR_FULL")
    for data in (
        dicom(ybr, color="YBR_FULL"),
        dicom(rgb, color="YBR_FULL", syntax=uid.JPEGBaseline8Bit),
    ):
        np.testing.assert_allclose(decode(data, dtype=tf.int16), rgb, atol=4)
    table = np.random.default_rng(0).integers(0, 65536, (256, 3), np.uint16)
    np.testing.assert_array_equal(decode(palette_dicom(rgb[..., :1], table)), table[rgb[..., 0]])


def subsampled_jpeg2000(rgb):
    encoder = av.CodecContext.create("jpeg2000", "w")
    encoder.height, encoder.width, encoder.pix_fmt = *rgb.shape[:2], "yuv422p"
    encoder.options, encoder.time_base = {"format": "j2k", "pred": "dwt53"}, Fraction(1)
    planes = pydicom.pixels.convert_color_space(rgb, "RGB", "YBR_FULL").transpose(2, 0, 1)
    frame = av.VideoFrame(encoder.width, encoder.height, "yuv422p")
    for plane, values in zip(frame.planes, [planes[0], *planes[1:, :, ::2]], strict=True):
        plane.update(np.pad(values, [(0, 0), (0, plane.line_size - plane.width)]).tobytes())
    return bytes([*encoder.encode(frame), *encoder.encode()][0])


@pytest.mark.parametrize("form", ["as stored", "transformed", "in a JP2 as sYCC", "subsampled"])
def test_ybr_in_jpeg_2000_is_converted_once(form):
    rgb, encode = picture(), functools.partial(imagecodecs.jpeg2k_encode, level=0)
    ybr = pydicom.pixels.convert_color_space(rgb, "RGB", "YBR_FULL")
    frame = {
        "as stored": lambda: encode(ybr, codecformat="j2k", mct=False),
        "transformed": lambda: encode(rgb, codecformat="j2k", mct=True),
        "in a JP2 as sYCC": lambda: encode(ybr, codecformat="jp2", colorspace="SYCC", mct=False),
        "subsampled": lambda: subsampled_jpeg2000(rgb),
    }[form]()
    frames = pydicom.encaps.encapsulate([bytes(frame)])
    data = dicom(ybr[None], color="YBR_FULL", syntax=uid.JPEG2000Lossless, PixelData=frames)
    got = decode(data, dtype=tf.int16, on_error="strict")[0]
    np.testing.assert_allclose(got, rgb, atol=20 if form == "subsampled" else 2)


# The wanted values are those of tensorflow-io 0.37.1.
@pytest.mark.parametrize("repeats", [1, 1000])
@pytest.mark.parametrize(
    ("elements", "options", "want"),
    [
        ({}, {}, [0, 1, 100, 255, 1000, 4095]),
        ({}, {"dtype": tf.uint8, "on_error": "lossy"}, [0, 1, 100, 255, 255, 255]),
        ({}, {"dtype": tf.uint8, "on_error": "lossy", "scale": "auto"}, [0, 0, 6, 15, 62, 255]),
        ({}, {"scale": "auto"}, [0, 16, 1600, 4080, 16000, 65520]),
        ({"color": "MONOCHROME1"}, {}, [4095, 4094, 3995, 3840, 3095, 1]),
        (CT, {}, [0, 2, 200, 510, 2000, 8190]),
        ({"RescaleSlope": 0.3, "RescaleIntercept": 5}, {}, [0, 0, 49, 126, 499, 2045]),
        ({"RescaleSlope": -1, "RescaleIntercept": 0}, {}, [8190, 8188, 7990, 7680, 6190, 0]),
    ],
)
def test_display_values(elements, options, want, repeats):
    data = dicom(row([0, 1, 100, 255, 1000, 4095] * repeats, "u2"), 12, **elements)
    assert decode(data, **options).numpy().ravel().tolist() == want * repeats


def test_an_ordinary_ct_is_not_skipped():
    data = dicom(row([-32768, -1000, 0, 32767], "i2"), **CT)
    assert decode(data).numpy().ravel().tolist() == [0, 31768, 32768, 65535]
    assert decode(data, dtype=tf.float32).numpy().ravel().tolist() == [-33792, -2024, -1024, 31743]
    with pytest.raises(Invalid, match="int16 cannot hold"):
        decode(data, dtype=tf.int16, on_error="strict")
    assert decode(data, dtype=tf.int16, on_error="lossy").numpy().min() == -32768


def test_each_frame_of_an_enhanced_file_has_its_own_rescale():
    groups = [
        item(PixelValueTransformationSequence=[item(RescaleSlope=x + 0.5, RescaleIntercept=x)])
        for x in range(3)
    ]
    got = decode(dicom(SIGNED, PerFrameFunctionalGroupsSequence=groups), dtype=tf.float64)
    np.testing.assert_array_equal(got, [SIGNED[x] * (x + 0.5) + x for x in range(3)])


def test_an_overlay_is_drawn_only_on_display_values():
    data = overlaid_dicom(row([1, 2, 3], "u1"))
    assert decode(data).numpy().ravel().tolist() == [1, 2, 255]
    assert decode(data, dtype=tf.int16).numpy().ravel().tolist() == [1, 2, 3]


def with_element(data, key, kind, value):
    scan = pydicom.dcmread(io.BytesIO(data))
    scan[key] = pydicom.DataElement(key, kind, value)
    scan.save_as(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(("kind", "value"), [("OB", b"\1\2"), ("US", [1, 2, 3, 4]), ("FD", np.inf)])
@pytest.mark.parametrize(
    "key",
    [
        *("Rows", "Columns", "SamplesPerPixel", "NumberOfFrames", "BitsAllocated", "BitsStored"),
        *("PixelRepresentation", "PhotometricInterpretation", "RescaleSlope", "RescaleIntercept"),
        *("SOPClassUID", "ModalityLUTSequence", "SharedFunctionalGroupsSequence"),
        *(0x60000010, 0x60000040, 0x60000050),
    ],
)
def test_an_element_of_the_wrong_type_is_named(key, kind, value):
    data = with_element(overlaid_dicom(row([1, 2, 3], "u1"), uid.RLELossless), key, kind, value)
    name = key if isinstance(key, str) else pydicom.datadict.keyword_for_tag(key)
    with pytest.raises(Invalid, match=f"its {name} should be"):
        decode(data, on_error="strict")


@pytest.mark.parametrize(
    ("key", "kind", "value", "message"),
    [
        ("Rows", "US", None, "Rows should be a whole number, but is missing"),
        (0x60003000, "OW", None, "OverlayData should be bytes"),
        (0x60000011, "US", 17, "overlay does not have the size"),
        ("RescaleSlope", "DS", "1e308", "RescaleSlope 1e.308 .* is damaged"),
    ],
)
def test_an_element_with_an_impossible_value(key, kind, value, message):
    data = with_element(overlaid_dicom(row([1, 2, 3], "u1")), key, kind, value)
    with pytest.raises(Invalid, match=message):
        decode(data, on_error="strict")


def test_compressed_samples_are_never_cut_to_fit():
    pixels = row([0, 300, 4095], "u2")
    data = dicom(pixels, 12, syntax=uid.JPEGLSLossless, BitsAllocated=12)
    np.testing.assert_array_equal(decode(data, on_error="strict"), pixels)
    data = dicom(pixels, 12, syntax=uid.JPEGLSLossless, BitsAllocated=8, BitsStored=8)
    with pytest.raises(Invalid, match="wider samples"):
        decode(data, on_error="strict")


def test_skipping_warns(monkeypatch):
    good = dicom(SIGNED)
    for data, dtype in ((b"junk", tf.uint16), (good, tf.uint8)):
        with pytest.warns(UserWarning, match="skipped"):
            assert decode(data, dtype=dtype).shape == [0]
    images = tf.data.Dataset.from_tensor_slices([b"junk", good]).map(decode)
    assert images.element_spec.shape.rank == 4
    with pytest.warns(UserWarning, match="not DICOM"):
        assert [len(image) for image in images] == [0, 3]
    monkeypatch.setenv("TFIO_MAX_IMAGE_PIXELS", "2000")
    with pytest.raises(Invalid, match="2880 pixels"):
        decode(good, on_error="strict")


@pytest.mark.parametrize("syntax", LOSSLESS[:2], ids=["explicit", "implicit"])
def test_tags(syntax):
    series = [item(ReferencedSOPInstanceUID="1.2.3"), item(ReferencedSOPInstanceUID="1.2.4")]
    elements = {"PatientName": "Doe^Jan", "PixelSpacing": ["0.50", "2"], "DiffusionBValue": 0.25}
    data = dicom(SIGNED, syntax=syntax, ReferencedSeriesSequence=series, **elements)
    tags = [[TAGS.PatientsName, TAGS.PixelSpacing], [TAGS.Rows, TAGS.PatientAge]]
    got = tf.function(tfio.image.decode_dicom_data)(data, np.array(tags))
    assert got.numpy().tolist() == [[b"Doe^Jan", b"0.50\\2"], [b"24", b""]]
    wanted = {
        "0x0010,0x0010": "Doe^Jan",
        "[0x0002,0x0010]": syntax,
        "DiffusionBValue": "0.25",
        "[0x0008,0x1115][1][0x0008,0x1155]": "1.2.4",
        "[0x0008,0x1115][2][0x0008,0x1155]": "",
    }
    got = tfio.image.decode_dicom_data(data, list(wanted))
    assert [each.decode() for each in got.numpy()] == list(wanted.values())
    for contents, tag in [
        (data, "zz"),
        (data, "0008,1115"),
        (b"junk" * 99, "Rows"),
        (data[:400], "Rows"),
    ]:
        with pytest.raises(Invalid):
            tfio.image.decode_dicom_data(contents, tag)


def test_older_spellings_of_keywords():
    assert TAGS.PatientsMothersBirthName == TAGS.PatientMotherBirthName == 0x00101060
    assert (TAGS.NumberofFrames, TAGS.ExposureinAs) == (0x00280008, 0x00181153)
    assert isinstance(TAGS.Rows, np.uint32) and len(dir(TAGS)) > 4023
    assert not hasattr(TAGS, "NoSuchThing")


def test_volume(tmp_path):
    def write(name, number, x, series="1.1"):
        place = {"ImagePositionPatient": [x, 0, 0], "ImageOrientationPatient": [0, 1, 0, 0, 0, -1]}
        elements = {"SeriesInstanceUID": series, "PixelSpacing": [0.5, 0.7], **place, **CT}
        (tmp_path / name).write_bytes(dicom(SIGNED[number : number + 1], **elements))

    # The normal points down the x axis, so neither the names nor x give the order.
    for name, number, x in [("b", 0, 5), ("c.dcm", 1, 2.5), ("a.dcm", 2, 0)]:
        write(name, number, x)
    (tmp_path / "README.txt").write_text("A scan.")
    volume = tf.function(tfio.image.read_dicom_volume)(tf.constant(str(tmp_path)))
    np.testing.assert_array_equal(volume.pixels, SIGNED - 1024)
    assert volume.spacing.numpy().tolist() == [2.5, 0.5, 0.7]

    write("d.dcm", 0, -10)
    with pytest.warns(UserWarning, match="none is missing"):
        tfio.image.read_dicom_volume(tmp_path)
    write("d.dcm", 0, 0)
    with pytest.raises(Invalid, match=r"d\.dcm.*same place"):
        tfio.image.read_dicom_volume(tmp_path)
    write("d.dcm", 0, 0, "1.2")
    with pytest.raises(Invalid, match=r"'1\.1', '1\.2'.*series="):
        tfio.image.read_dicom_volume(tmp_path)
    assert len(tfio.image.read_dicom_volume(tmp_path, series="1.1").pixels) == 3
    (tmp_path / "d.dcm").write_bytes((tmp_path / "a.dcm").read_bytes()[:500])
    with pytest.raises(Invalid, match=r"d\.dcm"):
        tfio.image.read_dicom_volume(tmp_path)
