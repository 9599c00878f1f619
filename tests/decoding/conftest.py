import numpy as np
import pytest

from tests.images import samples
from tests.support.stores import s3, s3_proxy  # noqa: F401


def numbered(number, height=24, width=32):
    """A JPEG whose top left corner has the brightness 4 x number, with a pattern to its right."""
    pixels = samples.picture(height, width, seed=number)
    pixels[:, :16] = 4 * number
    return samples.pillow(pixels, "JPEG", quality=95)


def number_of(pixels):
    return np.rint(np.asarray(pixels)[..., 0, 0, 0] / 4).astype(int).tolist()


@pytest.fixture
def photos(tmp_path):
    """Picture n is in the class n // 20."""
    for number in range(60):
        folder = tmp_path / "photos" / ("cat", "dog", "eel")[number // 20]
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{number:02}.jpg").write_bytes(numbered(number))
    return tmp_path / "photos"
