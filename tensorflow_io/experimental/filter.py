"""Image filters."""

from tensorflow_io.python.ops.image.filters import gabor, gaussian, laplacian, prewitt, sobel

__all__ = ["gabor", "gaussian", "laplacian", "prewitt", "sobel"]
