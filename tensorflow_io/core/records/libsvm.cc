#include "tensorflow_io/core/records/libsvm.h"

#include <algorithm>
#include <cmath>

#include "tensorflow_io/core/base/error.h"
#include "tensorflow_io/core/base/number.h"
#include "tensorflow_io/core/records/column.h"

namespace tfio::records {
namespace {

std::string_view NextWord(std::string_view& line) {
  const auto blank = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
  size_t start = 0;
  while (start < line.size() && blank(line[start])) ++start;
  size_t end = start;
  while (end < line.size() && !blank(line[end])) ++end;
  const std::string_view word = line.substr(start, end - start);
  line.remove_prefix(end);
  return word;
}

bool Put(std::string_view text, Column& column) {
  if (column.PutNumber(text)) return true;
  if (text == "nan" || text == "NaN") return column.PutReal(NAN);
  return (text == "inf" || text == "-inf") && column.PutReal(text[0] == '-' ? -INFINITY : INFINITY);
}

}  // namespace

std::vector<Array> DecodeLibsvm(const std::vector<std::string_view>& lines, const Dims& dims,
                                int64_t width, TF_DataType dtype, TF_DataType label_dtype) {
  Column values(dtype), labels(label_dtype);
  std::vector<int64_t> indices;
  std::vector<std::pair<int64_t, std::string_view>> features;
  Dims place(dims.size());
  for (std::string_view whole : lines) {
    const auto fail = [whole](const auto&... parts) {
      throw Error(TF_INVALID_ARGUMENT, "The LIBSVM line \"", whole.substr(0, 60), "\" ", parts...);
    };
    if (whole.substr(0, 3) == "\xef\xbb\xbf") whole.remove_prefix(3);
    std::string_view line = whole.substr(0, whole.find('#'));
    if (!Put(NextWord(line), labels)) {
      fail("does not start with a label that ", NameOf(label_dtype), " can hold. See label_dtype.");
    }
    features.clear();
    for (std::string_view word; !(word = NextWord(line)).empty();) {
      const size_t colon = word.find(':');
      if (word.substr(0, colon) == "qid") continue;
      int64_t index = 0;
      if (colon == word.npos || !ParseInteger(word.substr(0, colon), index) || index < 0) {
        fail("has a feature that is not index:value.");
      }
      if (index >= width) fail("has the index ", index, ", not below num_features=", width, ".");
      features.emplace_back(index, word.substr(colon + 1));
    }
    if (!std::is_sorted(features.begin(), features.end())) {
      std::sort(features.begin(), features.end());
    }
    int64_t previous = -1;
    for (const auto& [index, text] : features) {
      if (index == previous) fail("has the index ", index, " twice.");
      if (!Put(text, values)) fail("has a value that ", NameOf(dtype), " cannot hold. See dtype.");
      indices.insert(indices.end(), place.begin(), place.end());
      indices.push_back(previous = index);
    }
    for (size_t axis = dims.size(); axis-- && ++place[axis] == dims[axis];) place[axis] = 0;
  }
  Dims shape = dims;
  shape.push_back(width);
  const int64_t count = values.size(), rank = shape.size();
  std::vector<Array> results;
  results.push_back(Int64s(indices, {count, rank}));
  results.push_back(values.Finish({count}));
  results.push_back(Int64s(shape, {rank}));
  results.push_back(labels.Finish(dims));
  return results;
}

}  // namespace tfio::records
