// Serves reads of a remote file from pieces that are fetched early, several at a time.
#pragma once

#include <unistd.h>

#include <functional>
#include <future>
#include <map>
#include <memory>
#include <mutex>

#include "tensorflow_io/core/base/array.h"

namespace tfio {

// Looks ahead by as much as has been read in a row, so a jump costs one small request and a scan
// keeps several large ones in flight. Any number of threads may read.
class ReadAhead {
 public:
  static constexpr int64_t kSmallestPiece = 64 << 10;
  static constexpr int64_t kLargestPiece = 8 << 20;
  static constexpr int64_t kWindow = 48 << 20;

  // Gives exactly the bytes asked for, or throws. It may outlive this object.
  using Fetch = std::function<Buffer(int64_t offset, int64_t size)>;

  ReadAhead(int64_t size, Fetch fetch) : size_(size), fetch_(std::move(fetch)) {}

  int64_t size() const { return size_; }
  // Reads fewer than `count` bytes only at the end of the file.
  int64_t Read(int64_t offset, int64_t count, char* out);

 private:
  struct Piece {
    int64_t start, end;
    std::shared_future<Buffer> data;
    uint64_t age;
  };

  Piece Cover(int64_t position, int64_t limit, int64_t piece_bytes);
  Piece Start(int64_t start, int64_t end);
  void Forget(const Piece& piece);

  const int64_t size_;
  const Fetch fetch_;

  std::mutex mutex_;
  std::map<int64_t, Piece> pieces_;  // By their end.
  int64_t held_bytes_ = 0, next_ = 0, run_ = 0;
  uint64_t clock_ = 0;
  pid_t process_ = getpid();
};

}  // namespace tfio
