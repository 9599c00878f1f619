"""Image and DICOM files, written by other libraries."""

import io
import struct

import imagecodecs
import numpy as np
import OpenEXR
import pydicom
import tifffile
from PIL import Image
from pydicom import uid


def picture(height=24, width=40, channels=3, dtype=np.uint8, seed=0):
    """Gradients and a little noise, which differ in each channel."""
    y, x, c = np.ogrid[:height, :width, :channels]
    noise = np.random.default_rng(seed).random((height, width, channels))
    values = 0.47 + 0.45 * np.sin(y / (9 + c) + seed) * np.cos(x / (13 - c)) + 0.04 * noise
    return (values * (np.iinfo(dtype).max if np.dtype(dtype).kind in "iu" else 1)).astype(dtype)


def pillow(array, format, *more, **options):
    first, *rest = (Image.fromarray(np.squeeze(each)) for each in (array, *more))
    options |= {"save_all": True, "append_images": rest} if rest else {}
    first.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def tiff(*pages, bigtiff=False, byteorder=None, **options):
    with tifffile.TiffWriter(file := io.BytesIO(), bigtiff=bigtiff, byteorder=byteorder) as writer:
        for page in pages:
            rgb = page.ndim == 3 and page.shape[2] in (3, 4)
            writer.write(page, **{"photometric": "rgb" if rgb else "minisblack"} | options)
    return file.getvalue()


def exr(*parts, compression=OpenEXR.ZIP_COMPRESSION):
    """Each part is a dict of channels."""
    header = {"compression": compression, "type": OpenEXR.scanlineimage}
    made = [
        OpenEXR.Part(dict(header), {key: x.copy() for key, x in part.items()}, f"part{number}")
        for number, part in enumerate(parts)
    ]
    OpenEXR.File(made).write(file := io.BytesIO())
    return file.getvalue()


def hdr(array):
    return bytes(imagecodecs.rgbe_encode(array))


def oriented_jpeg(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return pillow(picture(), "JPEG", exif=exif)


def every_format():
    """Name -> (file, its pixels, how far a decoder may be from them)."""
    rgb, rgba, gray = picture(), picture(channels=4), picture(channels=1)
    deep, real = picture(dtype=np.uint16), picture(dtype=np.float32)
    few = rgb // 64 * 64
    return {
        "avif": (pillow(rgb, "AVIF", quality=100, subsampling="4:4:4"), rgb, 3),
        "bmp": (pillow(rgb, "BMP"), rgb, 0),
        "bmp-gray": (pillow(gray, "BMP"), gray, 0),
        "exr": (exr(dict(zip("RGB", real.transpose(2, 0, 1), strict=True))), real, 0),
        "gif": (pillow(few, "GIF"), few, 0),
        "hdr": (hdr(real), real, 0.01),
        "jpeg": (pillow(rgb, "JPEG", quality=100, subsampling=0), rgb, 4),
        "jp2": (pillow(rgba, "JPEG2000"), rgba, 0),
        "jp2-16": (pillow(deep[..., :1], "JPEG2000"), deep[..., :1], 0),
        "png": (pillow(rgba, "PNG"), rgba, 0),
        "png-16": (pillow(deep[..., :1], "PNG"), deep[..., :1], 0),
        "ppm": (pillow(rgb, "PPM"), rgb, 0),
        "pgm-16": (b"P5 40 24 65535\n" + deep[..., 0].astype(">u2").tobytes(), deep[..., :1], 0),
        "tiff": (pillow(rgb, "TIFF", compression="tiff_lzw"), rgb, 0),
        "tiff-16": (tiff(deep, compression="zlib", tile=(16, 16), byteorder=">"), deep, 0),
        "tiff-float": (tiff(real[..., 0], bigtiff=True, rowsperstrip=5), real[..., :1], 0),
        "webp": (pillow(rgb, "WEBP", lossless=True), rgb, 0),
        "webp-alpha": (pillow(rgba, "WEBP", lossless=True, exact=True), rgba, 0),
    }


_ENCODERS = {
    uid.JPEGBaseline8Bit: lambda x, bits: imagecodecs.jpeg8_encode(x, 100, subsampling="444"),
    uid.JPEGLosslessSV1: lambda x, bits: imagecodecs.jpeg8_encode(
        x, lossless=True, bitspersample=bits
    ),
    uid.JPEGLSLossless: lambda x, bits: imagecodecs.jpegls_encode(x),
    uid.JPEG2000Lossless: lambda x, bits: imagecodecs.jpeg2k_encode(x, 0, codecformat="j2k"),
}


def dicom(pixels, bits=None, color="MONOCHROME2", syntax=uid.ExplicitVRLittleEndian, **elements):
    """`pixels` is [frames, height, width, channels]."""
    scan, bits = pydicom.Dataset(), bits or 8 * pixels.itemsize
    scan.SOPClassUID = uid.CTImageStorage
    frames = pixels if pixels.shape[3] == 3 else pixels[..., 0]
    scan.set_pixel_data(frames if len(frames) > 1 else frames[0], color, bits)
    if syntax == uid.RLELossless:
        scan.compress(syntax, encoding_plugin="pydicom")
    elif syntax in _ENCODERS:
        if syntax != uid.JPEG2000Lossless:
            frames = frames.view(f"u{frames.itemsize}") & (1 << bits) - 1
        encoded = [bytes(_ENCODERS[syntax](frame, bits)) for frame in frames]
        scan.PixelData = pydicom.encaps.encapsulate(encoded)
        scan["PixelData"].VR, scan["PixelData"].is_undefined_length = "OB", True
    scan.file_meta.TransferSyntaxUID = syntax
    for keyword, value in elements.items():
        setattr(scan, keyword, value)
    scan.save_as(file := io.BytesIO(), enforce_file_format=True)
    return file.getvalue()


def item(**elements):
    dataset = pydicom.Dataset()
    dataset.update(elements)
    return dataset


def palette_dicom(indices, table):
    """`table` is uint16 [256, 3]."""
    elements = {}
    for name, column in zip(("Red", "Green", "Blue"), table.T, strict=True):
        elements[f"{name}PaletteColorLookupTableDescriptor"] = [256, 0, 16]
        elements[f"{name}PaletteColorLookupTableData"] = struct.pack("<256H", *column)
    return dicom(indices, color="PALETTE COLOR", **elements)


def overlaid_dicom(pixels, syntax=uid.ExplicitVRLittleEndian):
    """With an overlay that covers the third pixel of the first row."""
    scan = pydicom.dcmread(io.BytesIO(dicom(pixels, syntax=syntax)))
    elements = {0x10: ("US", 1), 0x11: ("US", 2), 0x40: ("CS", "G"), 0x50: ("SS", [1, 2])}
    for tag, (kind, value) in (elements | {0x3000: ("OW", b"\2\0")}).items():
        scan.add_new((0x6000, tag), kind, value)
    scan.save_as(file := io.BytesIO())
    return file.getvalue()
