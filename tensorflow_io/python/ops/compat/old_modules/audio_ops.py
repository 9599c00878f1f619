"""`tfio.audio`, under the name `tensorflow_io.python.ops.audio_ops`."""

from tensorflow_io import audio as _audio

__all__ = _audio.__all__
globals().update({name: getattr(_audio, name) for name in __all__})
