#include "tensorflow_io/core/records/column.h"

#include "tensorflow_io/core/base/error.h"

namespace tfio::records {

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
