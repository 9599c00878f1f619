// Arrays that we own. They need no TensorFlow, so any thread may hold one at any time.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "tensorflow_io/core/abi/c_api.h"
#include "tensorflow_io/core/base/memory.h"

namespace tfio {

using Dims = std::vector<int64_t>;

// Bytes per element of a tensor; for TF_STRING, of the TString itself.
size_t SizeOf(TF_DataType dtype);
std::string_view NameOf(TF_DataType dtype);
// The product of dims[first...]. Throws if one is negative or the product passes 2^56.
int64_t ElementCount(const Dims& dims, size_t first = 0);
// "[2, None, 3]", where None stands for a negative size.
std::string Describe(const Dims& dims);

// Uninitialised bytes, aligned so that a tensor can adopt them without a copy.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(size_t size);
  Buffer(const void* data, size_t size);
  // Uses memory that `lender` keeps alive. It may have any alignment, and must not be written to.
  Buffer(const char* data, size_t size, std::shared_ptr<const void> lender);

  char* data() const { return data_.get(); }
  size_t size() const { return data_.get_deleter().size; }

 private:
  struct Free {
    size_t size;
    std::shared_ptr<const void> lender;
    void operator()(char* data) const {
      if (!lender) FreeBytes(data, size);
    }
  };
  std::unique_ptr<char, Free> data_{nullptr, Free{0, nullptr}};
};

struct Array {
  TF_DataType dtype = TF_UINT8;
  Dims dims;
  Buffer data;
  // Strings lie end to end in `data`: number i is data[offsets[i], offsets[i + 1]).
  std::vector<int64_t> offsets;

  static Array Uninitialized(TF_DataType dtype, Dims dims);
  static Array Int64(int64_t value);
  static Array String(std::string_view text);
  static Array Strings(Dims dims, const std::vector<std::string_view>& texts);

  // These two throw if the array has another type or too few elements.
  int64_t int64_at(int64_t index = 0) const;
  std::string_view string_at(int64_t index = 0) const;

  int64_t size() const { return ElementCount(dims); }
  size_t bytes() const { return data.size() + offsets.size() * sizeof(int64_t); }
};

// Copies `count + 1` offsets, shifted to start at zero. Throws unless they rise within [0, limit].
std::vector<int64_t> CheckedOffsets(const int64_t* offsets, int64_t count, int64_t limit);

}  // namespace tfio
