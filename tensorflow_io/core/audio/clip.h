// Audio of any format, brought to one rate, channel count and length.
#pragma once

#include "tensorflow_io/core/audio/reader.h"

namespace tfio::audio {

// A negative number keeps what the file has.
struct ClipShape {
  int64_t rate = -1, channels = -1, frames = -1;
};

// float32 [frames, channels]. Another number of channels is their mean, repeated. A longer file is
// cut, and no more of it is decoded than that takes; a shorter one is padded with silence.
Array ReadClip(Reader& reader, ClipShape shape);

}  // namespace tfio::audio
