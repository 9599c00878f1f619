// AIFF and AIFF-C. FFmpeg refuses one that was written to a pipe, and little-endian samples of more
// than 16 bits.
//
//   "FORM" | size (4), or zero if unknown | "AIFF" or "AIFC" | chunks

#include "tensorflow_io/core/audio/sndfile.h"

namespace tfio::audio {

std::unique_ptr<Decoder> OpenAiff(Bytes& bytes, int64_t start) {
  const int64_t claimed = BigEndian(bytes.View(start, 8), 4, 4), left = bytes.size - start - 8;
  // SoX writes a little under 2 GiB for unknown.
  if (claimed > left && claimed < 0x7f000000) {
    throw bytes.Damaged("it claims ", claimed, " bytes, but holds ", left);
  }
  return OpenWithSndfile(bytes, {"", {{start, bytes.size}}});
}

}  // namespace tfio::audio
