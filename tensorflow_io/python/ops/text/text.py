"""Lines of text: reading, matching, parsing and writing them."""

from __future__ import annotations

import operator
import re
from typing import Any, NamedTuple

import tensorflow as tf

from tensorflow_io.python import storage
from tensorflow_io.python.ops.runtime import bridge, errors, library
from tensorflow_io.python.ops.runtime.arguments import location, map_concealed, untensored
from tensorflow_io.python.ops.runtime.hints import (
    DTypeLike,
    Filename,
    Filenames,
    Integer,
    TensorLike,
    Text,
)
from tensorflow_io.python.sources import locations
from tensorflow_io.python.sources.formats import lines

# What may hold a parenthesis that opens no group; or else the opening of a group that captures.
_TOKEN = re.compile(
    r"\\Q.*?(?:\\E|\Z)|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^]])*\]|(\((?:\?P?<\w+>|(?!\?)))", re.S
)


class Matches(NamedTuple):
    output: tf.Tensor
    groups: tf.Tensor


def read_text(
    filename: Filename,
    *,
    offset: Integer = 0,
    length: Integer = -1,
    memory: Text = "",
    **kwargs: str | None,
) -> tf.Tensor:
    """Reads the lines of a file, without their endings.

    Args:
        filename: A path, URL or string tensor. The file may be compressed.
        offset: With `length`, picks the lines that begin in that range of bytes.
        length: -1 is to the end.
        memory: The contents, to use instead of the file.
        **kwargs: Only `name` has an effect.

    Returns:
        A vector of strings.

    Raises:
        tf.errors.OpError: If the file is missing or damaged.

    Examples:
        >>> tfio.experimental.text.read_text("points.libsvm").numpy().tolist()
        [b'1 1:0.5 3:2']
    """
    unnamed = isinstance(filename, str | bytes) and not filename
    (url,) = map_concealed(["" if unnamed else location(filename)])
    numbers = [
        tf.cast(tf.convert_to_tensor(x, dtype_hint=tf.int64), tf.int64) for x in (offset, length)
    ]
    result = [tf.TensorSpec([None], tf.string)]
    arguments = [url, memory, *numbers]
    return bridge.call("text.read", arguments, result, effect="read", name=kwargs.get("name"))[0]


def re2_full_match(input: TensorLike, pattern: str) -> Matches:
    """Matches each string as a whole against a regular expression.

    Args:
        input: Strings of any shape.
        pattern: The expression, in the syntax of RE2.

    Returns:
        Whether each string matches, and its groups along a new last axis. A group that took no part
        in a match is empty.

    Raises:
        tf.errors.InvalidArgumentError: If the pattern is malformed.

    Examples:
        >>> matches, groups = tfio.experimental.text.re2_full_match(["a=1"], "(.)=(.)")
        >>> groups.numpy().tolist()
        [[b'a', b'1']]
    """
    texts = tf.convert_to_tensor(input, tf.string)
    pattern = tf.compat.as_str(pattern)
    matched = tf.strings.regex_full_match(texts, pattern)
    tokens = list(_TOKEN.finditer(pattern))
    openings = [token.start() for token in tokens if token[1]]
    if tokens and tokens[-1][0].startswith(r"\Q") and not tokens[-1][0].endswith(r"\E"):
        pattern += r"\E"

    # A replacement can name only nine groups, so each pass lets just one of them capture.
    def group(start: int) -> tf.Tensor:
        one = _TOKEN.sub(lambda t: "(?:" if t[1] and t.start() != start else t[0], pattern)
        found = tf.strings.regex_replace(texts, rf"\A(?:{one})\z", r"\1", replace_global=False)
        return tf.where(matched, found, "")

    groups = tf.stack(list(map(group, openings)), -1) if openings else texts[..., None][..., :0]
    return Matches(matched, groups)


def decode_libsvm(
    content: TensorLike,
    num_features: int,
    dtype: DTypeLike | None = None,
    label_dtype: DTypeLike | None = None,
) -> tuple[tf.SparseTensor, tf.Tensor]:
    """Parses lines of `label index:value ...`. Indices are used as they are written.

    Args:
        content: The lines, as strings of any shape.
        num_features: The width of a row, which is more than the largest index.
        dtype: That of the features. The default is float32.
        label_dtype: That of the labels. The default is int64.

    Returns:
        The features as a sparse tensor with a last axis of `num_features`, and the labels.

    Raises:
        tf.errors.InvalidArgumentError: If a line is malformed, or an index is too large.

    Examples:
        >>> features, labels = tfio.experimental.text.decode_libsvm(["1 2:0.5"], 3)
        >>> tf.sparse.to_dense(features).numpy().tolist()
        [[0.0, 0.0, 0.5]]
    """
    texts, width = tf.convert_to_tensor(content, tf.string), operator.index(num_features)
    if width < 1:
        raise ValueError(f"num_features must be at least 1, not {width}.")
    indices, values, shape, labels = library.ops.io_decode_libsvm(
        texts, num_features=width, dtype=dtype or tf.float32, label_dtype=label_dtype or tf.int64
    )
    labels.set_shape(texts.shape)
    features = tf.SparseTensor(indices, values, shape)
    if not tf.executing_eagerly():
        features.set_shape(texts.shape.concatenate([width]))
    return features, labels


class TextOutputSequence:
    """Appends lines to a file in the order of their indices, whatever order they come in.

    Args:
        filenames: A path or URL, or a list of one.

    Raises:
        ValueError: If there are several names.

    Examples:
        >>> lines = tfio.experimental.text.TextOutputSequence("lines.txt")
    """

    def __init__(self, filenames: Filenames) -> None:
        urls = location(filenames)
        if isinstance(urls, list) and len(urls) != 1:
            raise ValueError(f"TextOutputSequence writes one file, not {len(urls)}.")
        self._url = locations.reveal(urls[0] if isinstance(urls, list) else urls)
        self._waiting: dict[int, bytes] = {}
        self._next = 0

    def setitem(self, index: Integer, item: Text) -> None:
        """Sets one line. It returns once every line before the first missing one is written.

        Args:
            index: The number of the line, from 0.
            item: Its text.

        Raises:
            ValueError: If that line has been set already.

        Examples:
            >>> lines = tfio.experimental.text.TextOutputSequence("lines.txt")
            >>> lines.setitem(1, "second")
            >>> lines.setitem(0, "first")
        """
        index = int(index)
        if index < self._next or index in self._waiting:
            raise ValueError(f"Item {index} is negative or set already; each index takes one item.")
        self._waiting[index] = tf.compat.as_bytes(untensored(item))
        stop = self._next
        while stop in self._waiting:
            stop += 1
        if ready := range(self._next, stop):
            with errors.opening():
                lines.write(self._url, b"".join(self._waiting[i] + b"\n" for i in ready), True)
            for each in ready:
                del self._waiting[each]
            self._next = stop


def write(url: Any, texts: Any, append: bool = True) -> tf.Tensor:
    """The op that puts strings in a file, end to end."""
    arguments = [*map_concealed([url]), tf.convert_to_tensor(texts, tf.string), append]
    return bridge.call("text.write", arguments, [tf.TensorSpec([], tf.bool)], effect="write")[0]


def to_file(dataset: tf.data.Dataset, filename: Any) -> tf.Tensor:
    spec, url = dataset.element_spec, location(filename)
    if not isinstance(spec, tf.TensorSpec) or spec.dtype != tf.string:
        raise TypeError(f"to_file writes a dataset of strings, not of {spec}. Try tfio.write.")
    total = tf.zeros([spec.shape.rank] if spec.shape.rank is not None else [], tf.int32)
    if tf.executing_eagerly():
        with errors.opening(), storage.open(locations.reveal(url), "wb") as file:
            for texts in dataset:
                file.write(tf.strings.reduce_join(tf.reshape(texts, [-1])).numpy())
                total += tf.shape(texts)
        return total

    def add(total: tf.Tensor, texts: tf.Tensor) -> tf.Tensor:
        with tf.control_dependencies([write(url, texts)]):
            return total + tf.shape(texts)

    with tf.control_dependencies([write(url, "", append=False)]):
        return dataset.reduce(tf.identity(total), add)
