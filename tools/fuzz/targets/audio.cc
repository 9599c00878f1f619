#include <algorithm>
#include <cstring>
#include <vector>

#include "tensorflow_io/core/audio/reader.h"
#include "tools/fuzz/targets/fuzzer.h"

namespace tfio {
namespace {

// Without this, nearly every mutation of an Ogg file would stop at its page's checksum.
void RepairOggChecksums(std::vector<char>& data) {
  const std::string_view all(data.data(), data.size());
  for (size_t at = 0; (at = all.find("OggS", at)) != all.npos && at + 27 <= all.size(); ++at) {
    const size_t segments = static_cast<uint8_t>(all[at + 26]);
    size_t size = 27 + segments;
    for (uint8_t length : all.substr(at + 27, segments)) size += length;
    std::memset(&data[at + 22], 0, 4);
    const uint32_t crc = audio::Crc<uint32_t, 0x04c11db7>(all.substr(at, size));
    std::memcpy(&data[at + 22], &crc, 4);
  }
}

}  // namespace

void Parse(std::string_view data) {
  std::vector<char> contents(data.begin(), data.end());
  RepairOggChecksums(contents);
  audio::Reader reader(audio::BytesInMemory({contents.data(), contents.size()}));
  const int64_t frames = reader.info().frames, count = std::min<int64_t>(frames, 2000);
  reader.Read(0, count);
  reader.Read(frames - count / 2, count / 2);
  reader.Read(frames / 3, count / 8, 3);
}

}  // namespace tfio

// libsndfile loses this when it refuses a Vorbis header, and returns no handle that we could close.
extern "C" __attribute__((visibility("default"))) const char* __lsan_default_suppressions() {
  return "leak:vorbis_info_init\n";
}
