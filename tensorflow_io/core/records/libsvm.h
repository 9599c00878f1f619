// Lines of LIBSVM text: `label [qid:n] index:value ... [# comment]`.
#pragma once

#include "tensorflow_io/core/base/array.h"

namespace tfio::records {

// `dims` is the shape of `lines`. Gives the sorted indices, the values and the shape of a sparse
// tensor with a new last axis of `width`, and then the labels.
std::vector<Array> DecodeLibsvm(const std::vector<std::string_view>& lines, const Dims& dims,
                                int64_t width, TF_DataType dtype, TF_DataType label_dtype);

}  // namespace tfio::records
