"""`set_configuration`, eagerly and as a node of a graph."""

from __future__ import annotations

import os
from typing import Any

import numpy as np
import tensorflow as tf

from tensorflow_io.python.ops.runtime import bridge, errors, library
from tensorflow_io.python.ops.runtime.hints import Text
from tensorflow_io.python.sources import configuration
from tensorflow_io.python.storage import settings, urls


def set_configuration(
    scheme: Text, key: Text, value: Text | float | None, name: str | None = None
) -> tf.Operation | None:
    """Gives one scheme a setting, in this process, in place of the environment's.

    Args:
        scheme: Such as "s3".
        key: The name of one of that store's variables, such as "S3_ENDPOINT"; for HDFS, a Hadoop
            property.
        value: Text, a number or a bool. None takes the setting back.
        name: A name for the operation.

    Returns:
        In a graph, the operation that applies the setting. Otherwise None.

    Raises:
        ValueError: If a value that may be a secret would be stored in a graph.

    Examples:
        >>> set_configuration = tfio.experimental.filesystem.set_configuration
        >>> set_configuration("s3", "AWS_REGION", "eu-north-1")
        >>> set_configuration("s3", "AWS_REGION", None)
    """
    scheme, key, value = map(_text, (scheme, key, value))
    if tf.executing_eagerly():
        with errors.opening():
            settings.configure(scheme, key, value)
        return None
    if isinstance(value, str) and (
        not isinstance(key, str) or settings.is_secret(key) or urls.redact(value) != value
    ):
        raise ValueError(
            "The value may be a secret, and a graph would store it. Call set_configuration "
            "eagerly, or feed the value to the graph as a tensor."
        )
    arguments = [scheme, key, "" if value is None else value, int(value is not None)]
    result = [tf.TensorSpec([], tf.int64)]
    return bridge.call(configuration.NAME, arguments, result, effect="write", name=name)[0].op


def oss() -> object:
    """Does nothing that is needed: `oss://` works without this call.

    Returns:
        The ops of the native library, as in the old library.

    Examples:
        >>> ops = tfio.experimental.oss()
    """
    return library.ops


def _text(given: Any) -> Any:
    if tf.is_symbolic_tensor(given):
        return given if given.dtype == tf.string else tf.strings.as_string(given)
    if tf.is_tensor(given):
        given = given.numpy()
    if isinstance(given, bool | np.bool_):
        return str(int(given))
    if isinstance(given, bytes | os.PathLike):
        return os.fsdecode(given)
    if not isinstance(given, str | int | float | np.number | None):
        raise TypeError(f"set_configuration takes text and numbers, not {type(given).__name__}.")
    return None if given is None else str(given)
