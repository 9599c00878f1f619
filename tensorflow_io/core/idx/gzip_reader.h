// Reads a gzip file from start to end, through zlib-ng if it is installed and zlib otherwise.
#pragma once

#include <memory>

#include "tensorflow_io/core/base/array.h"
#include "tensorflow_io/core/base/file.h"

namespace tfio {

class GzipReader {
 public:
  // DEFLATE cannot expand by more than this.
  static constexpr int64_t kMaxRatio = 1032;

  static bool IsGzip(const File& file);

  explicit GzipReader(const File& file);
  ~GzipReader();

  // How many bytes have come out.
  int64_t position() const { return position_; }
  // Reads fewer than `bytes` only at the end, once every checksum has matched.
  size_t Read(char* out, size_t bytes);

 private:
  struct Stream;

  bool Refill();
  bool StartNextMember();

  const File& file_;
  std::unique_ptr<Stream> stream_;
  Buffer input_;
  int64_t file_offset_ = 0, position_ = 0;
  bool between_members_ = false;
};

}  // namespace tfio
