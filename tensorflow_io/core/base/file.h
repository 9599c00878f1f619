// A local file, open for reading at any offset from any thread.
#pragma once

#include <cstdint>
#include <string>

namespace tfio {

class File {
 public:
  // `name` is what messages call the file: its URL, if `path` is a downloaded copy.
  File(const std::string& path, std::string name);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  const std::string& name() const { return name_; }
  int64_t size() const { return size_; }
  // Changes whenever the file is written or replaced.
  std::string Version() const;
  // Reads fewer than `bytes` only at the end of the file. Throws if the file has been written
  // since it was opened.
  size_t Read(int64_t offset, char* out, size_t bytes) const;

 private:
  std::string name_, opened_version_;
  int descriptor_;
  int64_t size_;
};

}  // namespace tfio
