// Audio files by spec: the text through which IoReadAudio and IoGather read one.
#pragma once

#include <string>
#include <string_view>

#include "tensorflow_io/core/audio/reader.h"

namespace tfio::audio {

struct OpenedFile {
  std::string spec, name;
  Info info;
};

OpenedFile OpenFile(const std::string& location);
// Throws unless `given` is zero, or the dtype of the samples in the file `name`.
void RequireDtype(std::string_view name, const Info& info, int given);
// The frames [start:stop:step], by Python's rules. It goes on with a decoder that an earlier call
// left, if there is one, and is safe on any thread. `dtype` is checked by RequireDtype.
Array ReadFile(std::string_view spec, int64_t start, int64_t stop, int64_t step = 1, int dtype = 0);

}  // namespace tfio::audio
