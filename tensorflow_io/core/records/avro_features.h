// Batches of Avro records as dense and sparse tensors.
#pragma once

#include "tensorflow_io/core/base/array.h"

namespace tfio::avro {

// For each feature of the plan: its values if it is dense, or else its indices, values and shape.
// Bytes after a record's end are ignored, since tensorflow-io 0.37.1 padded the ones it wrote.
std::vector<Array> ParseFeatures(std::string_view plan,
                                 const std::vector<std::string_view>& records);

}  // namespace tfio::avro
