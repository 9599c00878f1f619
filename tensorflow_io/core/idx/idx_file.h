// The IDX format of MNIST, plain or gzipped. All numbers are big-endian:
//   0, 0, type, rank | rank x u32 sizes | the values, in C order
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tensorflow_io/core/base/array.h"
#include "tensorflow_io/core/base/file.h"
#include "tensorflow_io/core/idx/gzip_reader.h"

namespace tfio {

// For one thread at a time.
class IdxFile {
 public:
  static constexpr int64_t kMaxRowBytes = int64_t{256} << 20;

  // Reads the header, and checks what it claims against the size of the file.
  IdxFile(const std::string& path, std::string name);

  const File& file() const { return file_; }
  TF_DataType dtype() const { return dtype_; }
  const Dims& dims() const { return dims_; }
  int64_t rows() const { return dims_[0]; }
  int64_t row_bytes() const { return row_bytes_; }

  // Rows [start, start + count), in this machine's byte order.
  Array Read(int64_t start, int64_t count);

 private:
  void ReadHeader();
  void CheckClaims();
  void CheckEnd();
  size_t ReadBytes(int64_t offset, char* out, size_t bytes);
  std::string Claim() const;

  File file_;
  const bool gzip_;
  // Two iterators may be at different places in the file, and gzip only reads forward.
  std::vector<std::unique_ptr<GzipReader>> cursors_;
  TF_DataType dtype_;
  Dims dims_;
  int64_t header_bytes_, row_bytes_;
};

}  // namespace tfio
