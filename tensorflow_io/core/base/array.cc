#include "tensorflow_io/core/base/array.h"

#include <algorithm>
#include <cstring>

#include "tensorflow_io/core/abi/tstring.h"
#include "tensorflow_io/core/base/error.h"

namespace tfio {
namespace {

struct TypeInfo {
  TF_DataType dtype;
  size_t size;
  std::string_view name;
};

constexpr TypeInfo kTypes[] = {
    {TF_FLOAT, 4, "float32"},       {TF_DOUBLE, 8, "float64"},
    {TF_INT32, 4, "int32"},         {TF_UINT8, 1, "uint8"},
    {TF_INT16, 2, "int16"},         {TF_INT8, 1, "int8"},
    {TF_COMPLEX64, 8, "complex64"}, {TF_STRING, sizeof(TString), "string"},
    {TF_INT64, 8, "int64"},         {TF_BOOL, 1, "bool"},
    {TF_BFLOAT16, 2, "bfloat16"},   {TF_UINT16, 2, "uint16"},
    {TF_HALF, 2, "float16"},        {TF_COMPLEX128, 16, "complex128"},
    {TF_UINT32, 4, "uint32"},       {TF_UINT64, 8, "uint64"},
};

const TypeInfo& Info(TF_DataType dtype) {
  for (const TypeInfo& info : kTypes) {
    if (info.dtype == dtype) return info;
  }
  throw Error(TF_INVALID_ARGUMENT, "dtype number ", static_cast<int>(dtype), " is not supported");
}

void CheckElement(const Array& array, TF_DataType dtype, int64_t index) {
  if (array.dtype != dtype || index < 0 || index >= array.size()) {
    throw Error(TF_INTERNAL, "wanted ", NameOf(dtype), " element ", index, " of a ",
                NameOf(array.dtype), " array of shape ", Describe(array.dims));
  }
}

}  // namespace

size_t SizeOf(TF_DataType dtype) { return Info(dtype).size; }

std::string_view NameOf(TF_DataType dtype) { return Info(dtype).name; }

int64_t ElementCount(const Dims& dims, size_t first) {
  int64_t count = 1;
  for (size_t i = first; i < dims.size(); ++i) {
    if (dims[i] < 0 || __builtin_mul_overflow(count, dims[i], &count) || count >> 56) {
      throw Error(TF_INVALID_ARGUMENT, "no array can have the shape ", Describe(dims));
    }
  }
  return count;
}

std::string Describe(const Dims& dims) {
  std::string text;
  for (int64_t dim : dims) {
    text += Concat(text.empty() ? "" : ", ", dim < 0 ? "None" : std::to_string(dim));
  }
  return "[" + text + "]";
}

Buffer::Buffer(size_t size) : data_(AllocateBytes(size), Free{size, nullptr}) {}

Buffer::Buffer(const char* data, size_t size, std::shared_ptr<const void> lender)
    : data_(const_cast<char*>(data), Free{size, std::move(lender)}) {}

Buffer::Buffer(const void* data, size_t size) : Buffer(size) {
  if (size) std::memcpy(data_.get(), data, size);
}

Array Array::Uninitialized(TF_DataType dtype, Dims dims) {
  Buffer data(ElementCount(dims) * SizeOf(dtype));
  return {dtype, std::move(dims), std::move(data), {}};
}

Array Array::Int64(int64_t value) { return {TF_INT64, {}, Buffer(&value, sizeof value), {}}; }

Array Array::String(std::string_view text) { return Strings({}, {text}); }

Array Array::Strings(Dims dims, const std::vector<std::string_view>& texts) {
  std::vector<int64_t> offsets = {0};
  for (std::string_view text : texts) offsets.push_back(offsets.back() + text.size());
  Buffer data(offsets.back());
  for (size_t i = 0; i < texts.size(); ++i) {
    std::copy(texts[i].begin(), texts[i].end(), data.data() + offsets[i]);
  }
  return {TF_STRING, std::move(dims), std::move(data), std::move(offsets)};
}

int64_t Array::int64_at(int64_t index) const {
  CheckElement(*this, TF_INT64, index);
  return reinterpret_cast<const int64_t*>(data.data())[index];
}

std::string_view Array::string_at(int64_t index) const {
  CheckElement(*this, TF_STRING, index);
  return {data.data() + offsets[index], static_cast<size_t>(offsets[index + 1] - offsets[index])};
}

std::vector<int64_t> CheckedOffsets(const int64_t* offsets, int64_t count, int64_t limit) {
  std::vector<int64_t> result(offsets, offsets + count + 1);
  const int64_t first = result.front();
  if (first < 0 || result.back() > limit || !std::is_sorted(result.begin(), result.end())) {
    throw Error(TF_INVALID_ARGUMENT, "the offsets of a string or list column are damaged");
  }
  for (int64_t& offset : result) offset -= first;
  return result;
}

}  // namespace tfio
