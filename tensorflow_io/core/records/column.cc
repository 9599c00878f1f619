#include "tensorflow_io/core/records/column.h"

#include <cmath>

#include "tensorflow_io/core/base/error.h"
#include "tensorflow_io/core/base/number.h"

namespace tfio::records {

bool Column::PutNumber(std::string_view text) {
  if (!is_real()) {
    if (int64_t number; ParseInteger(text, number)) return PutInteger(number);
    if (uint64_t number; ParseInteger(text, number)) return PutUnsigned(number);
  }
  double number;
  if (!ParseReal(text, number)) return false;
  if (is_real()) return PutReal(number);
  // Writers spell a whole number as +1, 3.0 or 1e3 too.
  return std::abs(number) < 0x1p53 && number == std::trunc(number) && PutInteger(number);
}

bool Column::PutStored(std::string_view bytes) {
  if (dtype_ != TF_STRING && bytes.size() != SizeOf(dtype_)) return false;
  bytes.copy(Extend(bytes.size()), bytes.size());
  if (dtype_ == TF_STRING) offsets_.push_back(used_);
  return true;
}

Array Column::Finish(Dims dims) {
  if (ElementCount(dims) != size_) {
    throw Error(TF_INTERNAL, size_, " values cannot have the shape ", Describe(dims));
  }
  if (dtype_ != TF_STRING) offsets_.clear();
  return {dtype_, std::move(dims), Buffer(bytes_.data(), used_), std::move(offsets_)};
}

Array Int64s(const std::vector<int64_t>& values, Dims dims) {
  return {TF_INT64, std::move(dims), Buffer(values.data(), values.size() * sizeof(int64_t)), {}};
}

}  // namespace tfio::records
