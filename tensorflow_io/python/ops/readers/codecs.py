"""What `decode=` takes: descriptions of how to decode a column. core/decode/ does the work."""

from __future__ import annotations

import abc
import dataclasses
import math
import os
from collections.abc import Sequence
from typing import Any, ClassVar

import tensorflow as tf

from tensorflow_io.python.ops.audio.samples import positive
from tensorflow_io.python.ops.image.codecs import picture_form
from tensorflow_io.python.ops.runtime import errors
from tensorflow_io.python.ops.runtime.hints import DTypeLike
from tensorflow_io.python.sources import locations, tokens
from tensorflow_io.python.sources.images import headers

_FORMAT, _MAX_SIDE = "tfio-codec/1", 1 << 16


class Codec(abc.ABC):
    #: Whether a column of text names the files to decode.
    takes_paths: ClassVar[bool] = True

    @property
    @abc.abstractmethod
    def text(self) -> str:
        """The codec as a graph stores it."""

    @property
    @abc.abstractmethod
    def spec(self) -> Any:
        """That of one decoded sample."""

    @property
    def is_random(self) -> bool:
        return False

    @property
    def asset(self) -> str:
        """A file that it needs. It is no part of `text`, so that it may move."""
        return ""


@dataclasses.dataclass(frozen=True)
class Image(Codec):
    """Decodes a picture of any format to upright `[height, width, channels]`.

    Args:
        size: The `(height, width)` to resize to. By default each picture keeps its own.
        channels: 1 for grey, 3 for RGB or 4 for RGBA.
        crop: None stretches the whole picture to `size`. "center" takes the largest part of that
            shape. "random" takes 8% to 100% of the area, stretched by up to a third.
        flip: Whether to mirror half of the pictures, chosen at random.
        dtype: uint8, uint16 or float32. White is 255, 65535 or 1.
        seed: The crop and flip depend only on it, the epoch and the row.

    Raises:
        ValueError: If a setting is not one of those listed.

    Examples:
        >>> codec = tfio.image.Image((16, 16), crop="center")
        >>> photos = tfio.read("photos.parquet", decode={"image": codec})
        >>> next(iter(photos))["image"].shape
        TensorShape([16, 16, 3])
    """

    size: Sequence[int] | None = None
    channels: int = 3
    crop: str | None = None
    flip: bool = False
    dtype: DTypeLike = tf.uint8
    seed: int = 0

    def __post_init__(self) -> None:
        channels, dtype = picture_form(self.channels, self.dtype)
        checked = {"channels": channels, "dtype": dtype, "size": _checked_size(self.size)}
        vars(self).update(checked)
        if self.crop not in (None, "center", "random"):
            raise ValueError(f"crop is None, 'center' or 'random', not {self.crop!r}.")
        if self.crop and not self.size:
            raise ValueError("crop needs the size to crop to, such as size=(224, 224).")
        if not isinstance(self.seed, int):
            raise TypeError(f"seed is an integer, not {self.seed!r}.")

    @property
    def text(self) -> str:
        height, width = self.size or (-1, -1)
        form = f"{height} {width} {self.channels} {tf.as_dtype(self.dtype).as_datatype_enum}"
        chance = f"{self.crop or 'none'} {int(bool(self.flip))} {self.seed % (1 << 63)}"
        return f"{_FORMAT} image {form} {chance}"

    @property
    def spec(self) -> Any:
        return tf.TensorSpec([*(self.size or (None, None)), self.channels], self.dtype)

    @property
    def is_random(self) -> bool:
        return self.crop == "random" or bool(self.flip)


def _checked_size(size: Any) -> tuple[int, ...] | None:
    limit = headers.max_pixels()
    if size is None:
        return None
    if not hasattr(size, "__len__") or len(size) != 2:
        raise ValueError(f"size is (height, width), not {size!r}.")
    sides = tuple(positive(side, "size") for side in size)
    if max(sides) > _MAX_SIDE or math.prod(sides) > limit:
        raise ValueError(f"size={sides} is over {_MAX_SIDE} a side, or TFIO_MAX_IMAGE_PIXELS.")
    return sides


@dataclasses.dataclass(frozen=True)
class Audio(Codec):
    """Decodes sound of any format to float32 `[samples, channels]`.

    Args:
        rate: The rate to resample to. Without it, all files must have the same.
        channels: How many to give. If a file has another number, each is their mean.
        duration_seconds: Cuts longer files, and pads shorter ones with silence. It needs `rate`.

    Raises:
        ValueError: If a setting is not positive, or `duration_seconds` comes without `rate`.

    Examples:
        >>> codec = tfio.audio.Audio(rate=8000, channels=1, duration_seconds=0.5)
        >>> sounds = tfio.read("sounds.parquet", decode={"audio": codec})
        >>> next(iter(sounds))["audio"].shape
        TensorShape([4000, 1])
    """

    rate: int | None = None
    channels: int | None = None
    duration_seconds: float | None = None

    def __post_init__(self) -> None:
        for name in ("rate", "channels"):
            if (value := getattr(self, name)) is not None:
                vars(self)[name] = positive(value, name)
        if self.duration_seconds is not None and not 0 < self.duration_seconds < math.inf:
            raise ValueError(f"duration_seconds must be above zero, not {self.duration_seconds!r}.")
        if self.duration_seconds and not self.rate:
            raise ValueError("duration_seconds needs rate=, to make it a number of samples.")

    @property
    def frames(self) -> int | None:
        if not (self.duration_seconds and self.rate):
            return None
        return max(1, round(self.duration_seconds * self.rate))

    @property
    def text(self) -> str:
        return f"{_FORMAT} audio {self.rate or -1} {self.frames or -1} {self.channels or -1}"

    @property
    def spec(self) -> Any:
        if self.channels and not self.frames:
            return tf.RaggedTensorSpec([None, self.channels], tf.float32, 0)
        return tf.TensorSpec([self.frames, self.channels], tf.float32)


class Tokens(Codec):
    """Turns text into a list of int32 tokens. It needs the `text` extra.

    No text is cut or padded, whatever the tokenizer's file says.

    Args:
        tokenizer_file: The `tokenizer.json` of a Hugging Face tokenizer, on any store.
        special_tokens: Whether to add those that the tokenizer puts around each text.

    Raises:
        ValueError: If the file holds no tokenizer.

    Examples:
        >>> codec = tfio.text.Tokens("tokenizer.json")
        >>> rows = tfio.read("clicks.parquet", decode={"city": codec}).pack(64)
    """

    takes_paths = False

    def __init__(self, tokenizer_file: str | os.PathLike[str], special_tokens: bool = True) -> None:
        with errors.opening():
            self._file = locations.conceal(locations.normalize(tokenizer_file))
            self._settings = f"{tokens.digest_of(self._file)} {int(bool(special_tokens))}"

    @property
    def text(self) -> str:
        return f"{_FORMAT} tokens {self._settings}"

    @property
    def spec(self) -> Any:
        return tf.RaggedTensorSpec([None], tf.int32, 0)

    @property
    def asset(self) -> str:
        return self._file
