"""The frames of a live device."""

from __future__ import annotations

import json
import os
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.runtime import bridge
from tensorflow_io.python.ops.runtime.arguments import untensored
from tensorflow_io.python.sources import locations, specs


def captured_frames(device: Any, driver: str | None, options: Any) -> tf.data.Dataset:
    device = specs.as_json_data(untensored(device))
    device = os.fspath(device) if isinstance(device, os.PathLike) else str(device)
    settings = {key: str(value) for key, value in dict(options or {}).items()}
    request = json.dumps(specs.map_text(locations.conceal, [device, driver, settings]))

    @tf.autograph.experimental.do_not_convert
    def read(number: tf.Tensor) -> tf.Tensor:
        spec = tf.TensorSpec([], tf.string)
        return bridge.call("video.capture", [request, number], [spec], effect="write")[0]

    @tf.autograph.experimental.do_not_convert
    def is_frame(frame: tf.Tensor) -> tf.Tensor:
        return tf.strings.length(frame) > 0

    return tf.data.Dataset.range(1 << 62).map(read).take_while(is_frame)
