// AIFF, which FFmpeg refuses if it was written to a pipe.
//
//   "FORM" | size (4), or zero if unknown | "AIFF" | chunks

#include "tensorflow_io/core/audio/sndfile.h"

namespace tfio::audio {

std::unique_ptr<Decoder> OpenAiff(Bytes& bytes, int64_t start) {
  const int64_t claimed = BigEndian(bytes.View(start, 8), 4, 4), left = bytes.size - start - 8;
  // SoX writes a little under 2 GiB for unknown.
  if (claimed > left && claimed < 0x7f000000) {
    throw bytes.Damaged("it claims ", claimed, " bytes, but holds ", left);
  }
  auto stream = SndStream::Open(bytes, {"", {{start, bytes.size}}});
  if (!stream) return nullptr;
  // libsndfile numbers the encodings of 8 to 32 bits from 1 to 4.
  const int width = stream->format() & 0xffff;
  const Info info = stream->info(width == 1 ? TF_UINT8 : width == 2 ? TF_INT16 : TF_INT32);
  auto decoder = std::make_unique<SeekingDecoder>(std::move(stream), 0);
  decoder->info = info;
  return decoder;
}

}  // namespace tfio::audio
