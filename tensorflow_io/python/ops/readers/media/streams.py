"""The streams of a media file by name, as rows and as lazy tensors, and live devices."""

from __future__ import annotations

import functools
import json
import os
import re
from typing import Any

import numpy as np
import tensorflow as tf

from tensorflow_io.python.ops.api.tensors.audio import one_location, shown_name
from tensorflow_io.python.ops.api.tensors.column import ColumnIOTensor
from tensorflow_io.python.ops.api.tensors.container import CollectionIOTensor
from tensorflow_io.python.ops.api.tensors.video import VideoIOTensor, checked_hwaccel
from tensorflow_io.python.ops.audio.samples import stored_dtype
from tensorflow_io.python.ops.readers.rows import TableRows, is_symbolic, open_rows
from tensorflow_io.python.ops.runtime import bridge, errors
from tensorflow_io.python.sources import locations, specs
from tensorflow_io.python.sources.base import Field
from tensorflow_io.python.sources.media import ffmpeg_audio, streams

_TEXT = Field("text", "string")


def stream_rows(filename: Any, stream: Any, dtype: Any, hwaccel: str | None) -> TableRows:
    name = specs.plain(tf.get_static_value(stream) if tf.is_tensor(stream) else stream)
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


class FFmpegAudioIOTensor(ColumnIOTensor):
    """An audio stream as `[samples, channels]`. Opening it decodes it once, to count them."""

    def __init__(self, url: str, stream: str) -> None:
        rows = open_rows(ffmpeg_audio.NAME, {"url": url, "stream": stream, "count": True})
        super().__init__(rows)
        assert isinstance(rows.source, ffmpeg_audio.AudioStream)
        #: Samples a second.
        self.rate = np.int64(rows.source.rate)


def stream_tensors(filename: Any) -> CollectionIOTensor:
    url = one_location(filename)
    if is_symbolic(url):
        raise ValueError(
            "The streams of a file cannot be listed while tracing with a tensor for its name. Use "
            "tfio.video.VideoIOTensor or tfio.audio.AudioIOTensor."
        )

    def member(name: str) -> Any:
        if name.startswith("v"):
            return VideoIOTensor(url, stream=int(name[2:]))
        if name.startswith("a"):
            return FFmpegAudioIOTensor(url, name)
        return ColumnIOTensor(
            open_rows(streams.SUBTITLES, {"url": url, "stream": name, "count": True})
        )

    with errors.opening():
        names = streams.stream_names(url)
    members = {name: functools.partial(member, name) for name in names}
    return CollectionIOTensor(shown_name(url, ""), members)


def decode_video(content: Any, index: Any = 0, name: str | None = None) -> tf.Tensor:
    """Decodes video stream number `index` of a file's bytes to uint8 RGB `[frames, h, w, 3]`."""
    spec = tf.TensorSpec([None, None, None, 3], tf.uint8)
    with errors.opening():
        return bridge.call("video.decode", [content, index], [spec], name=name)[0]


def captured_frames(device: Any, driver: str | None, options: Any) -> tf.data.Dataset:
    device = specs.plain(device.numpy() if tf.is_tensor(device) else device)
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
