"""More image formats."""

from tensorflow_io.python.ops.image.boxes import draw_bounding_boxes
from tensorflow_io.python.ops.image.codecs import (
    decode_avif,
    decode_exr,
    decode_exr_info,
    decode_hdr,
    decode_jp2,
    decode_jpeg_exif,
    decode_nv12,
    decode_obj,
    decode_pnm,
    decode_tiff,
    decode_tiff_info,
    decode_yuy2,
)

__all__ = [
    "decode_avif",
    "decode_exr",
    "decode_exr_info",
    "decode_hdr",
    "decode_jp2",
    "decode_jpeg_exif",
    "decode_nv12",
    "decode_obj",
    "decode_pnm",
    "decode_tiff",
    "decode_tiff_info",
    "decode_yuy2",
    "draw_bounding_boxes",
]
