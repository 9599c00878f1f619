"""Colour spaces. See docs/images.md."""

from tensorflow_io.python.ops.images.color import rgb_to_bgr, bgr_to_rgb, rgb_to_rgba, rgba_to_rgb, rgb_to_grayscale, rgb_to_ycbcr, ycbcr_to_rgb, rgb_to_ypbpr, ypbpr_to_rgb, rgb_to_ydbdr, ydbdr_to_rgb, rgb_to_hsv, hsv_to_rgb, rgb_to_yiq, yiq_to_rgb, rgb_to_yuv, yuv_to_rgb, rgb_to_xyz, xyz_to_rgb, rgb_to_lab, lab_to_rgb

__all__ = ['bgr_to_rgb', 'hsv_to_rgb', 'lab_to_rgb', 'rgb_to_bgr', 'rgb_to_grayscale', 'rgb_to_hsv', 'rgb_to_lab', 'rgb_to_rgba', 'rgb_to_xyz', 'rgb_to_ycbcr', 'rgb_to_ydbdr', 'rgb_to_yiq', 'rgb_to_ypbpr', 'rgb_to_yuv', 'rgba_to_rgb', 'xyz_to_rgb', 'ycbcr_to_rgb', 'ydbdr_to_rgb', 'yiq_to_rgb', 'ypbpr_to_rgb', 'yuv_to_rgb']
