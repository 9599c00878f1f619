"""The calls of audio, video, images, colour and filters."""

from __future__ import annotations

from typing import Any

import numpy as np
import tensorflow as tf

from tools.differential import Call, resolve

_RGB = tf.constant(np.random.default_rng(0).random((2, 15, 17, 3)), tf.float32)
_BYTES = tf.cast(_RGB * 256, tf.uint8)
_TONE = tf.constant(0.5 * np.sin(np.arange(2000) / 9), tf.float32)
_PCM = tf.cast(_TONE[:, None] * 30000, tf.int16)
_BURSTS = tf.constant([0, 0, 0.5, 0.7, 0, 0, 0.3, 0])
_RAW = np.random.default_rng(0).integers(60, 200, 96, np.uint8).tobytes()
_BOXES = [[[0.1, 0.1, 0.9, 0.8]]] * 2
_NO_FFMPEG = "Needed system libraries"
_SCANS = "gray signed ct sloped inverted table rgb palette rle jpeg lossless jpeg-ls jpeg-2000"
read = tf.io.read_file


def _with(name: str, *arguments: Any, **options: Any) -> Call:
    return Call(name, lambda f: f(*arguments), **options)


def _decode(name: str, file: str, *arguments: Any, **options: Any) -> Call:
    return Call(
        name, lambda f: f(read(file), *arguments), f"{file} {arguments or ''}".strip(), **options
    )


def _sound(tensor: Any) -> Any:
    return [tensor.shape, tensor.rate, tensor.dtype, tensor[5], tensor[10:20]]


def _masked(f: Any) -> Any:
    """Which band is masked is random."""
    results = [f(tf.ones([9, 8]), 5).numpy() for _ in range(50)]
    return [
        np.unique(results),
        [all(np.ptp(x, axis).max() == 0 for x in results) for axis in (0, 1)],
    ]


def _masked_with_a_channel(f: Any) -> Any:
    """Whether the band is the same all along the first axis. The old library needed a square."""
    return all(np.ptp(f(tf.ones([9, 9, 1]), 5).numpy(), 0).max() == 0 for _ in range(20))


def _rate_in_a_graph(f: Any) -> Any:
    return tf.data.Dataset.from_tensor_slices(["a.ogg"]).map(lambda name: f(name, tf.int16).rate)


def _round_trip(format: str, samples: Any, **options: Any) -> Call:
    dtype = {"dtype": tf.int16} if samples is _PCM else {}
    return Call(
        f"audio.encode_{format}",
        lambda f: resolve(f"audio.decode_{format}")(f(samples, 44100), **dtype),
        **options,
    )


def _pages(tensor: Any) -> Any:
    return [tensor.keys, tensor(1).shape, tensor(1).dtype, tensor(0).to_tensor(), tensor(1)[2:5]]


def _color(space: str, tolerance: float) -> list[Call]:
    image, forth = _BYTES if space == "ycbcr" else _RGB, f"experimental.color.rgb_to_{space}"
    # Less vivid than pure noise, so that it is inside the RGB cube in each space.
    other = {"lab": _RGB * [50, 20, 20] + [25, -10, -10], "ycbcr": _BYTES // 8 + 112}.get(
        space, _RGB
    )
    back = f"experimental.color.{space}_to_rgb"
    return [_with(forth, image, tolerance=tolerance), _with(back, other, tolerance=tolerance)]


def _filter(name: str, *arguments: Any) -> list[Call]:
    def call(mode: str | None, constant: float | None) -> Call:
        options = {"mode": mode, "constant_values": constant}
        title = f"{arguments} {mode}"
        return Call(
            f"experimental.filter.{name}", lambda f: f(_RGB, *arguments, **options), title, 1e-4
        )

    return [call(None, None), call("constant", 0.5), call("REFLECT", None), call("symmetric", None)]


X = "experimental.image."
DICOM = "image.decode_dicom_image"
CALLS = [
    _with("IODataset.from_audio", "a.wav"),
    _with("IODataset.graph().from_audio", "a.flac"),
    _with("audio.AudioIODataset", "a.ogg", tolerance=1e-4),
    _with("IODataset.from_ffmpeg", "a.mp4", "v:0", differs=_NO_FFMPEG),
    _with("IODataset.graph().from_ffmpeg", "a.wav", "a:0", differs=_NO_FFMPEG),
    Call("IOTensor.from_ffmpeg", lambda f: f("a.mp4").keys, differs=_NO_FFMPEG),
    _decode("experimental.ffmpeg.decode_video", "a.mp4", differs=_NO_FFMPEG),
    _with("experimental.IODataset.from_video", "a.mp4", differs="Failed on Linux"),
    Call("IOTensor.from_audio", lambda f: _sound(f("a.wav"))),
    Call("IOTensor.graph().from_audio", lambda f: _sound(f("a.flac"))),
    Call("audio.AudioIOTensor", lambda f: [_sound(t := f("a.wav")), repr(t)]),
    *(
        Call(f"audio.AudioIOTensor.{x}", lambda f: f.fget(resolve("audio.AudioIOTensor")("a.wav")))
        for x in ("dtype", "rate", "shape")
    ),
    Call("audio.AudioIOTensor.to_tensor", lambda f: f(resolve("audio.AudioIOTensor")("a.flac"))),
    _decode("audio.decode_wav", "a.wav", None, tf.int16),
    _decode("audio.decode_flac", "a.flac", None, tf.int16),
    _decode("audio.decode_vorbis", "a.ogg", tolerance=1e-4),
    _decode("audio.decode_mp3", "a.mp3", tolerance=1e-3),
    _decode("audio.decode_aac", "a.mp4", differs=_NO_FFMPEG),
    _round_trip("wav", _PCM),
    _round_trip("flac", _PCM),
    _round_trip("vorbis", _TONE[:, None], tolerance=0.1),
    _round_trip("mp3", _TONE[:, None], differs="MP3 length"),
    _round_trip("aac", _TONE[:, None], differs=_NO_FFMPEG),
    _with("audio.resample", _TONE, 16000, 8000, differs="Lagged, and lost the tail"),
    _with("audio.spectrogram", _TONE, 128, 100, 50, tolerance=1e-4),
    _with(
        "audio.inverse_spectrogram", _RGB[0, :, :, 0], 32, 32, 8, differs="The overall gain differs"
    ),
    _with("audio.melscale", _RGB[0, :, :, 0], 8000, 4, 0, 4000, tolerance=1e-5),
    _with("audio.dbscale", _RGB, 30, tolerance=1e-4),
    _with("audio.trim", _BURSTS, 0, 0.1),
    _with("audio.trim", -_BURSTS, 0, 0.1, variant="negative", differs="counted as silence"),
    _with("audio.split", _BURSTS, 0, 0.1),
    _with("audio.remix", _BURSTS, 0, tf.constant([[2, 4], [6, 7]], tf.int64)),
    *(
        _with("audio.fade", _TONE, 90, 70, x, variant=x, tolerance=1e-6)
        for x in ("linear", "logarithmic", "exponential")
    ),
    Call("audio.freq_mask", _masked),
    Call("audio.time_mask", _masked),
    Call("audio.time_mask", _masked_with_a_channel, "a channel", differs="on `[time, freq, 1]`"),
    Call("audio.AudioIOTensor", _rate_in_a_graph, "rate with a wrong dtype"),
    *(_decode("image.decode_webp", x) for x in ("webp", "webp-alpha", "webp-lossy")),
    Call("image.encode_bmp", lambda f: tf.io.decode_bmp(f(_BYTES[0]))),
    Call("image.encode_gif", lambda f: tf.io.decode_gif(f(_BYTES // 128 * 248))),
    Call(
        "image.encode_gif",
        lambda f: tf.io.decode_gif(f(_BYTES // 128 * 255)),
        "white",
        differs="`encode_gif`",
    ),
    _decode(X + "decode_avif", "avif", tolerance=3),
    _decode(X + "decode_exr", "exr", 0, "G", tf.float32),
    _decode(X + "decode_exr_info", "exr"),
    _decode(X + "decode_hdr", "hdr"),
    _decode(X + "decode_jp2", "jp2"),
    _decode(X + "decode_jp2", "jp2-16", tf.uint16),
    *(_decode(X + "decode_jpeg_exif", x) for x in ("jpeg", "jpeg-turned")),
    _with(X + "decode_nv12", _RAW[:72], [6, 8], tolerance=2),
    _with(X + "decode_yuy2", _RAW, [6, 8], tolerance=2),
    _decode(X + "decode_obj", "obj"),
    _decode(X + "decode_pnm", "ppm"),
    _decode(X + "decode_pnm", "pgm-16", tf.uint16),
    *(_decode(X + "decode_tiff", f"tiff{x}") for x in ("", "-16", "-alpha", "-jpeg")),
    _decode(X + "decode_tiff", "tiff-gray", 1),
    *(_decode(X + "decode_tiff_info", x) for x in ("tiff-16", "tiff-gray")),
    _with(X + "draw_bounding_boxes", _RGB, _BOXES),
    _with(X + "draw_bounding_boxes", _RGB, _BOXES, ["a"], variant="text", differs="Captions"),
    Call("IOTensor.from_tiff", lambda f: _pages(f("tiff-gray"))),
    _with("experimental.IODataset.from_tiff", "tiff-gray"),
    Call(
        "experimental.IOTensor.from_exr",
        lambda f: [(t := f("exr")).keys, t(0).columns, t(0)("R").to_tensor()],
    ),
    *(_decode(DICOM, f"{x}.dcm", tolerance=int(x == "jpeg")) for x in _SCANS.split()),
    *(_decode(DICOM, f"{x}.dcm", True, "lossy", "auto", tf.uint8) for x in ("ct-16", "inverted")),
    _decode(DICOM, "ct.dcm", True, "strict", "auto", tf.float32, tolerance=1e-6),
    _decode(DICOM, "ct-16.dcm", True, "lossy"),
    _decode(DICOM, "gray.dcm", True, "skip", "preserve", tf.uint8),
    _decode(DICOM, "obj"),
    _decode(DICOM, "ct-16.dcm", differs="An empty tensor"),
    _decode(DICOM, "ct.dcm", True, "strict", "preserve", tf.float32, differs="Hounsfield"),
    _decode(
        "image.decode_dicom_data",
        "gray.dcm",
        np.array([[0x100010, 0x280030], [0x280010, 0x101010]], np.uint32),
    ),
    _decode(
        "image.decode_dicom_data",
        "gray.dcm",
        ["0x0002,0x0010", "[0x0008,0x1115][0][0x0008,0x1155]"],
    ),
    _decode("image.decode_dicom_data", "inverted.dcm", 0x189087 + np.zeros(1, np.uint32)),
    Call("image.dicom_tags", lambda tags: [tags.PatientsName, tags.NumberofFrames, tags.Modality]),
    *(call for x in ("hsv", "xyz", "ydbdr", "yiq", "ypbpr", "yuv") for call in _color(x, 1e-5)),
    *_color("lab", 1e-3),
    *_color("ycbcr", 1),
    _with("experimental.color.rgb_to_lab", _RGB, "d50", "10", variant="D50", tolerance=1e-3),
    _with("experimental.color.rgb_to_bgr", _BYTES),
    _with("experimental.color.bgr_to_rgb", _RGB),
    _with("experimental.color.rgba_to_rgb", tf.concat([_RGB, _RGB[..., :1]], -1)),
    _with("experimental.color.rgb_to_rgba", _BYTES, differs="`rgb_to_rgba`"),
    _with("experimental.color.rgb_to_grayscale", _RGB, tolerance=1e-6),
    _with("experimental.color.rgb_to_grayscale", _BYTES, variant="uint8"),
    *_filter("gaussian", 5, 1.5),
    *_filter("gaussian", (4, 3), (1.0, 2.0)),
    *_filter("laplacian", (3, 5)),
    *_filter("sobel"),
    *_filter("prewitt"),
    *_filter("gabor", 0.3),
    *_filter("gabor", 0.3, np.array([1.0, 2.0]), 0.4, 3, 0.2),
    _with("experimental.filter.gabor", _RGB, 0.3, 1.5, differs="`gabor`"),
]
