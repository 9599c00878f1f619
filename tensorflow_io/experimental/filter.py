"""Image filters. See docs/images.md."""

from tensorflow_io.python.ops.images.filters import gaussian, laplacian, sobel, prewitt, gabor

__all__ = ["gabor", "gaussian", "laplacian", "prewitt", "sobel"]
