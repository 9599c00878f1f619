#include "tensorflow_io/core/table/block.h"

#include "tensorflow_io/core/base/error.h"

namespace tfio {

size_t Block::bytes() const {
  // A fixed charge keeps a flood of tiny blocks within the budget too.
  size_t total = 1024;
  for (const Column& column : columns) {
    total += 256 + column.values.bytes();
    for (const auto& splits : column.splits) total += splits.size() * sizeof(int64_t);
  }
  return total;
}

int64_t Block::BytesOfRows(int64_t offset, int64_t count) const {
  int64_t total = 0;
  for (const Column& column : columns) {
    int64_t first = offset, end = offset + count;
    for (const auto& splits : column.splits) {
      total += (end - first) * sizeof(int64_t);
      first = splits[first], end = splits[end];
    }
    const Array& values = column.values;
    const int64_t per_item = ElementCount(values.dims, 1);
    first *= per_item, end *= per_item;
    total += values.dtype == TF_STRING
                 ? values.offsets[end] - values.offsets[first] + (end - first) * sizeof(int64_t)
                 : (end - first) * SizeOf(values.dtype);
  }
  return total;
}

void Block::Check() const {
  for (size_t i = 0; i < columns.size(); ++i) {
    int64_t count = rows;
    bool fits = true;
    for (const auto& splits : columns[i].splits) {
      fits = fits && static_cast<int64_t>(splits.size()) == count + 1;
      if (fits) count = splits.back();
    }
    const Dims& dims = columns[i].values.dims;
    if (!fits || dims.empty() || dims[0] != count) {
      throw Error(TF_INTERNAL, "column ", i, " of a block does not have its ", rows, " rows");
    }
  }
}

}  // namespace tfio
