// The bytes of an audio file, wherever they are: in memory, on disk or behind a URL.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "tensorflow_io/core/base/error.h"

namespace tfio::audio {

// For one thread at a time.
class Bytes {
 public:
  virtual ~Bytes() = default;

  // Up to `count` bytes, fewer only at the end. The view lasts until the next call.
  virtual std::string_view View(int64_t offset, int64_t count) = 0;
  // Copies exactly `count` bytes, which must exist.
  void Copy(int64_t offset, int64_t count, char* out);
  // Whether the file was written to after it was opened.
  virtual bool Changed() const { return false; }
  // The same bytes for another thread, or null if that would cost requests.
  virtual std::unique_ptr<Bytes> Twin() const { return nullptr; }

  bool Has(int64_t offset, std::string_view text) {
    return offset >= 0 && View(offset, text.size()) == text;
  }

  template <typename... Parts>
  Error Damaged(const Parts&... cause) const {
    return Error(TF_DATA_LOSS, name, " is cut short or damaged: ", cause...,
                 ". Download or copy it again, or repair it with the ffmpeg program.");
  }

  // For a file that is sound, but that no one tensor and rate can stand for.
  Error ChangesFormat(std::optional<int64_t> offset = {}) const {
    return Error(TF_INVALID_ARGUMENT, name, " changes its rate, channels or depth",
                 offset ? Concat(" at byte ", *offset) : "",
                 ". Convert it to one format with the ffmpeg program.");
  }

  // Whether reading all of it would cost no requests.
  bool IsAtHand() const;

  std::string name;      // For messages. It holds no secret.
  std::string location;  // Empty for contents in memory.
  std::string version;
  int64_t size = 0;
};

// `contents` must outlive the result.
std::unique_ptr<Bytes> BytesInMemory(std::string_view contents);
// A local path needs no Python. Any other URL is read through it, a range at a time.
std::unique_ptr<Bytes> BytesAt(const std::string& location);
bool IsLocal(std::string_view location);

// Both give 0 for bytes that are not there, so a caller may parse first and check afterwards.
uint64_t BigEndian(std::string_view data, size_t offset, int bytes);
uint64_t LittleEndian(std::string_view data, size_t offset, int bytes);

// The checksums of FLAC and Ogg: most significant bit first, starting from zero.
template <typename Word, Word kPolynomial>
Word Crc(std::string_view data, Word crc = 0) {
  constexpr int kShift = 8 * sizeof(Word) - 8;
  static const struct Table {
    Table() {
      for (uint32_t byte = 0; byte < 256; ++byte) {
        Word word = byte << kShift;
        for (int i = 0; i < 8; ++i) word = (word << 1) ^ (word >> (kShift + 7) ? kPolynomial : 0);
        words[byte] = word;
      }
    }
    Word words[256];
  } table;
  for (uint8_t byte : data) crc = (uint64_t{crc} << 8) ^ table.words[(crc >> kShift) ^ byte];
  return crc;
}

// The offset after any ID3v2 tags that start at `offset`.
int64_t SkipLeadingTags(Bytes& bytes, int64_t offset);
// The offset of any ID3v1 and APE tags that end the file.
int64_t EndBeforeTags(Bytes& bytes);

}  // namespace tfio::audio
