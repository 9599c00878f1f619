"""Reading, writing and transforming audio. See docs/audio.md."""

from tensorflow_io.python.ops.api.tensors.audio import AudioIODataset, AudioIOTensor
from tensorflow_io.python.ops.audio.codecs import (
    decode,
    decode_aac,
    decode_flac,
    decode_mp3,
    decode_opus,
    decode_vorbis,
    decode_wav,
    encode_aac,
    encode_flac,
    encode_mp3,
    encode_opus,
    encode_vorbis,
    encode_wav,
)
from tensorflow_io.python.ops.audio.editing import fade, remix, split, trim
from tensorflow_io.python.ops.audio.resampling import resample
from tensorflow_io.python.ops.audio.spectral import (
    dbscale,
    freq_mask,
    inverse_spectrogram,
    melscale,
    spectrogram,
    time_mask,
)
from tensorflow_io.python.ops.readers.codecs import Audio

__all__ = [
    "Audio",
    "AudioIODataset",
    "AudioIOTensor",
    "dbscale",
    "decode",
    "decode_aac",
    "decode_flac",
    "decode_mp3",
    "decode_opus",
    "decode_vorbis",
    "decode_wav",
    "encode_aac",
    "encode_flac",
    "encode_mp3",
    "encode_opus",
    "encode_vorbis",
    "encode_wav",
    "fade",
    "freq_mask",
    "inverse_spectrogram",
    "melscale",
    "remix",
    "resample",
    "spectrogram",
    "split",
    "time_mask",
    "trim",
]
