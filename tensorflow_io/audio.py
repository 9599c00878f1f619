"""Reading, writing and transforming audio."""

from typing import TYPE_CHECKING

from tensorflow_io.python import lazy as _lazy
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

if TYPE_CHECKING:
    from tensorflow_io.python.ops.api.tensors.audio import AudioIODataset, AudioIOTensor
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

# These bring in the planner, which takes longer to import than a minute of sound takes to decode.
__getattr__, __dir__ = _lazy.exports(
    __name__,
    {
        "Audio": ".python.ops.readers.codecs:Audio",
        "AudioIODataset": ".python.ops.api.tensors.audio:AudioIODataset",
        "AudioIOTensor": ".python.ops.api.tensors.audio:AudioIOTensor",
    },
)
