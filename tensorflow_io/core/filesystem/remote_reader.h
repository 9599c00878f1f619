// A file being read through the storage layer. Any number of threads may read it.
#pragma once

#include <memory>
#include <string>

#include "tensorflow_io/core/filesystem/read_ahead.h"

namespace tfio {

class RemoteReader {
 public:
  explicit RemoteReader(std::string url);

  int64_t size() const { return std::atomic_load(&reader_)->size(); }
  // Reads fewer than `count` bytes only at the end of the file.
  uint64_t Read(uint64_t offset, uint64_t count, char* out);

 private:
  std::shared_ptr<ReadAhead> Open(bool* grows) const;

  const std::string url_;
  // Whether to look for more on reaching the end, as TensorBoard expects of a log it follows.
  bool grows_ = false;
  std::shared_ptr<ReadAhead> reader_;
};

}  // namespace tfio
