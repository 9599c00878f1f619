// Sun's AU. FFmpeg refuses the little-endian kind, and takes a cut file for a shorter one.
//
//   ".snd", or "dns." if little-endian | start of the samples (4) | their size (4), or all ones if
//   unknown | encoding (4) | rate (4) | channels (4)

#include "tensorflow_io/core/audio/sndfile.h"

namespace tfio::audio {

std::unique_ptr<Decoder> OpenAu(Bytes& bytes, int64_t start) {
  const auto number = bytes.Has(start, ".snd") ? BigEndian : LittleEndian;
  std::string header(bytes.View(start, 12));
  if (header.size() < 12) throw bytes.Damaged("its header is incomplete");
  const int64_t claimed = number(header, 8, 4);
  const int64_t left = bytes.size - start - static_cast<int64_t>(number(header, 4, 4));
  if (claimed > left && claimed < 0x7f000000) {
    throw bytes.Damaged("it claims ", claimed, " bytes of samples, but holds ", left);
  }
  // FFmpeg and libsndfile pack G.72x differently, and only the length of the header tells whose
  // file it is: libsndfile writes no annotation.
  const uint64_t encoding = number(bytes.View(start, 16), 12, 4);
  const bool annotated = number(header, 4, 4) > 24;
  if (number == BigEndian && annotated && encoding >= 23 && encoding <= 26) return nullptr;
  // Some writers leave zero for unknown, which libsndfile would believe.
  if (claimed == 0) header.replace(8, 4, 4, '\xff');
  return OpenWithSndfile(bytes, {header, {{start + 12, bytes.size}}});
}

}  // namespace tfio::audio
