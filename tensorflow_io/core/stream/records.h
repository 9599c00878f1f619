// Records from any stream, a column at a time.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tensorflow_io/core/base/array.h"

namespace tfio {

class Texts {
 public:
  void Add(std::string_view text) {
    data_ += text;
    offsets_.push_back(data_.size());
  }
  void AddAll(const Array& texts) {
    for (int64_t i = 0, count = texts.size(); i < count; ++i) Add(texts.string_at(i));
  }

  int64_t size() const { return offsets_.size() - 1; }
  size_t bytes() const { return data_.size(); }
  std::string_view operator[](int64_t i) const {
    return std::string_view(data_).substr(offsets_[i], offsets_[i + 1] - offsets_[i]);
  }

 private:
  std::string data_;
  std::vector<int64_t> offsets_ = {0};
};

// The members are in the order of IoStreamPoll's outputs, and of python/sources/streams/feed.py.
struct Records {
  Texts values, keys;
  // Where each came from, and where reading goes on after it.
  Texts partitions, cursors;
  // These are filled only if the spec has "details=1".
  Texts ids, header_names, header_values;
  std::vector<int64_t> header_counts, timestamps, tombstones;

  int64_t size() const { return values.size(); }
};

}  // namespace tfio
