// Values of one dtype, collected one at a time.
#pragma once

#include <cstring>
#include <limits>

#include "tensorflow_io/core/base/array.h"

namespace tfio::records {

// Each Put returns false if the dtype cannot hold the value.
class Column {
 public:
  explicit Column(TF_DataType dtype) : dtype_(dtype) {}

  TF_DataType dtype() const { return dtype_; }
  int64_t size() const { return size_; }
  bool is_real() const { return dtype_ == TF_FLOAT || dtype_ == TF_DOUBLE; }

  bool PutBool(bool value) { return dtype_ == TF_BOOL && Put(value); }

  bool PutInteger(int64_t value) {
    switch (dtype_) {
      case TF_INT64:
        return Put(value);
      case TF_INT32:
        return Narrow<int32_t>(value);
      case TF_INT16:
        return Narrow<int16_t>(value);
      case TF_INT8:
        return Narrow<int8_t>(value);
      case TF_UINT32:
        return Narrow<uint32_t>(value);
      case TF_UINT16:
        return Narrow<uint16_t>(value);
      case TF_UINT8:
        return Narrow<uint8_t>(value);
      default:
        return value >= 0 ? PutUnsigned(value) : PutReal(value);
    }
  }

  bool PutUnsigned(uint64_t value) { return dtype_ == TF_UINT64 ? Put(value) : PutReal(value); }

  bool PutReal(double value) {
    return dtype_ == TF_FLOAT ? Put(static_cast<float>(value)) : dtype_ == TF_DOUBLE && Put(value);
  }

  // A number in decimal.
  bool PutNumber(std::string_view text);

  bool PutText(std::string_view text) { return dtype_ == TF_STRING && PutStored(text); }

  // A value as a tensor stores it, or a string's bytes.
  bool PutStored(std::string_view bytes);

  // `dims` must hold `size()` values.
  Array Finish(Dims dims);

 private:
  template <typename T>
  bool Narrow(int64_t value) {
    return value >= std::numeric_limits<T>::min() && value <= std::numeric_limits<T>::max() &&
           Put(static_cast<T>(value));
  }

  template <typename T>
  bool Put(T value) {
    std::memcpy(Extend(sizeof value), &value, sizeof value);
    return true;
  }

  char* Extend(size_t bytes) {
    if (used_ + bytes > bytes_.size()) bytes_.resize(2 * (used_ + bytes) + 256);
    ++size_;
    used_ += bytes;
    return bytes_.data() + used_ - bytes;
  }

  TF_DataType dtype_;
  std::string bytes_;
  size_t used_ = 0;
  int64_t size_ = 0;
  std::vector<int64_t> offsets_{0};
};

Array Int64s(const std::vector<int64_t>& values, Dims dims);

}  // namespace tfio::records
