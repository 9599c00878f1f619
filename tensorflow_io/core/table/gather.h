// Copies selected rows into the tensors of one batch.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tensorflow_io/core/table/table.h"

namespace tfio {

// What the graph was built to expect of a column.
struct ColumnSpec {
  TF_DataType dtype;
  size_t ragged_rank;
  // The shape of one value, if its rank is known. A negative size is unknown.
  std::optional<Dims> inner;
};

// Returns the memory of the next output, of this shape. For strings it holds empty TStrings.
using Allocator = std::function<void*(const Dims&)>;

// Allocates and fills, for each column, its row splits (outermost first) and then its values.
// `name` is the source's, for messages.
void Gather(const std::vector<Slice>& slices, const std::vector<ColumnSpec>& columns,
            const std::string& name, const Allocator& allocate);

// The values, if the slices are one whole block of one dense numeric column; otherwise null.
const Array* WholeBlock(const std::vector<Slice>& slices, const std::vector<ColumnSpec>& columns,
                        const std::string& name);

}  // namespace tfio
