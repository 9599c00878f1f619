"""Image filters. See docs/images.md."""

from tensorflow_io.python.ops.images.filters import gabor, gaussian, laplacian, prewitt, sobel

__all__ = ["gabor", "gaussian", "laplacian", "prewitt", "sobel"]
