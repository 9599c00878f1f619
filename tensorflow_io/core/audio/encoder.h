// Writes audio files into memory.
#pragma once

#include <string>
#include <string_view>

#include "tensorflow_io/core/audio/reader.h"

namespace tfio::audio {

// `format` is "wav", "flac", "vorbis", "opus" or "mp3". `samples` are interleaved.
std::string Encode(std::string_view format, const Info& info, const char* samples);

}  // namespace tfio::audio
