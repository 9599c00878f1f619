"""Each image decoder in a parallel `map`, beside the old library's."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from tools.benchmarks.suites import Case, Contender, Job

REQUIREMENTS: list[str] = []

SIZE = 512

Decode = Callable[[Any, Any], Any]


@contextlib.contextmanager
def prepare(folder: Path) -> Iterator[dict[str, str]]:
    from pydicom import uid

    from tests.images import samples

    rgb, real = samples.picture(SIZE, SIZE), samples.picture(SIZE, SIZE, dtype="f4")
    scan = samples.picture(SIZE, SIZE, 1, "u2")[None] >> 4
    ct = {"RescaleSlope": 1, "RescaleIntercept": -1024}
    files = {
        "WebP": samples.pillow(rgb, "WEBP"),
        "AVIF": samples.pillow(rgb, "AVIF"),
        "JPEG 2000": samples.pillow(rgb, "JPEG2000", quality_layers=[20], irreversible=True),
        "TIFF": samples.pillow(rgb, "TIFF", compression="tiff_lzw"),
        "EXR": samples.exr({name: real[..., i].astype("f2") for i, name in enumerate("RGB")}),
        "HDR": samples.hdr(real),
        "PNM": samples.pillow(rgb, "PPM"),
        "NV12": rgb.tobytes()[: SIZE * SIZE * 3 // 2],
        "DICOM": samples.dicom(scan, 12, **ct),
        "DICOM, JPEG-LS": samples.dicom(scan, 12, syntax=uid.JPEGLSLossless, **ct),
    }
    for name, data in files.items():
        (folder / name).write_bytes(data)
    yield {}


def _case(name: str, count: int, decode: Decode) -> Case:
    def setup(folder: Path) -> Job:
        import tensorflow as tf

        import tensorflow_io as tfio

        files = tf.data.Dataset.from_tensors((folder / name).read_bytes()).repeat(count)
        # Flattened, since the old AVIF and EXR ops declare shapes that they do not give.
        images = files.map(lambda x: tf.reshape(decode(tfio, x), [-1]), tf.data.AUTOTUNE)
        list(images.take(1))  # Loads the codec.

        def job() -> tuple[float, float]:
            busy, start = time.process_time(), time.perf_counter()
            values = sum(image.shape.num_elements() for image in images)
            return values, (time.process_time() - busy) / (time.perf_counter() - start)

        return job

    contenders = [
        Contender("This library", setup),
        Contender("tensorflow-io 0.37.1", setup, True, 1),
    ]
    return Case(
        f"{count} x {name}, {SIZE} x {SIZE}", contenders, max_rounds=2, score="Cores in use"
    )


CASES = [
    _case("WebP", 300, lambda tfio, x: tfio.image.decode_webp(x)),
    _case("AVIF", 200, lambda tfio, x: tfio.experimental.image.decode_avif(x)),
    _case("JPEG 2000", 50, lambda tfio, x: tfio.experimental.image.decode_jp2(x)),
    _case("TIFF", 200, lambda tfio, x: tfio.experimental.image.decode_tiff(x)),
    _case("EXR", 100, lambda tfio, x: tfio.experimental.image.decode_exr(x, 0, "R", "float16")),
    _case("HDR", 200, lambda tfio, x: tfio.experimental.image.decode_hdr(x)),
    _case("PNM", 1000, lambda tfio, x: tfio.experimental.image.decode_pnm(x)),
    _case("NV12", 1000, lambda tfio, x: tfio.experimental.image.decode_nv12(x, [SIZE, SIZE])),
    _case("DICOM", 300, lambda tfio, x: tfio.image.decode_dicom_image(x)),
    _case("DICOM, JPEG-LS", 100, lambda tfio, x: tfio.image.decode_dicom_image(x)),
]
