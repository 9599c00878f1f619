"""The streams of a media file by name, as rows."""

from __future__ import annotations

import re
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.audio.samples import stored_dtype
from tensorflow_io.python.ops.readers.media.video import checked_hwaccel
from tensorflow_io.python.ops.readers.rows import TableRows, open_rows
from tensorflow_io.python.ops.runtime.arguments import one_location
from tensorflow_io.python.sources import specs
from tensorflow_io.python.sources.base import Field
from tensorflow_io.python.sources.media import ffmpeg_audio, streams

_TEXT = Field("text", "string")


def stream_rows(filename: Any, stream: Any, dtype: Any, hwaccel: str | None) -> TableRows:
    name = specs.as_json_data(tf.get_static_value(stream) if tf.is_tensor(stream) else stream)
    if not isinstance(name, str) or not re.fullmatch(r"[vas]:\d+", name):
        raise ValueError(f'A stream is named like "v:0", "a:0" or "s:0", not {stream!r}.')
    arguments = {"url": one_location(filename), "stream": name}
    if name.startswith("v"):
        arguments["hwaccel"] = checked_hwaccel(hwaccel) or None
        return open_rows(
            streams.VIDEO, arguments, fields=[Field("frames", "uint8", (None, None, 3))]
        )
    if name.startswith("s"):
        return open_rows(streams.SUBTITLES, arguments, fields=[_TEXT])
    fields = None if dtype is None else [Field("samples", stored_dtype(dtype).name, (None,))]
    return open_rows(ffmpeg_audio.NAME, arguments, fields=fields)


def raw_video_rows(filename: Any, hwaccel: str | None) -> TableRows:
    arguments = {"url": one_location(filename), "hwaccel": checked_hwaccel(hwaccel) or None}
    return open_rows(streams.RAW_VIDEO, arguments, fields=[Field("frames", "string")])
