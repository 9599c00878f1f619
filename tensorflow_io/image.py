"""Image files and DICOM."""

from tensorflow_io.python.ops.api.tensors.images import read_tiff_window
from tensorflow_io.python.ops.image.codecs import decode, decode_webp, encode_bmp, encode_gif
from tensorflow_io.python.ops.image.dicom import (
    decode_dicom_data,
    decode_dicom_image,
    read_dicom_volume,
)
from tensorflow_io.python.ops.readers.codecs import Image
from tensorflow_io.python.sources.images.dicom_tags import dicom_tags

__all__ = [
    "Image",
    "decode",
    "decode_dicom_data",
    "decode_dicom_image",
    "decode_webp",
    "dicom_tags",
    "encode_bmp",
    "encode_gif",
    "read_dicom_volume",
    "read_tiff_window",
]
