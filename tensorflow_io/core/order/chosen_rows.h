// Some of a table's rows, as one bit for each. python/ops/readers/selection.py makes it.
#pragma once

#include <cstdint>

#include "tensorflow_io/core/base/error.h"

namespace tfio {

class ChosenRows {
 public:
  // Each line is the number of chosen rows before it, and then the bits of 512 rows.
  static constexpr int64_t kWords = 8, kLineSize = 1 + kWords;

  ChosenRows(const int64_t* lines, int64_t count) : lines_(lines), count_(count) {}

  // The id of the chosen row that has `number` chosen rows before it.
  int64_t Id(int64_t number) const {
    int64_t low = 0, high = count_;
    while (high - low > 1) {
      const int64_t middle = low + (high - low) / 2;
      (lines_[middle * kLineSize] <= number ? low : high) = middle;
    }
    const int64_t* line = lines_ + low * kLineSize;
    if (count_ > 0 && line[0] >= 0 && number >= line[0]) {
      for (int64_t word = 0, left = number - line[0]; word < kWords; ++word) {
        uint64_t bits = line[1 + word];
        if (const int ones = __builtin_popcountll(bits); left >= ones) {
          left -= ones;
          continue;
        }
        while (left--) bits &= bits - 1;
        return (low * kWords + word) * 64 + __builtin_ctzll(bits);
      }
    }
    throw Error(TF_INVALID_ARGUMENT, "the selection has no row ", number);
  }

 private:
  const int64_t* lines_;
  int64_t count_;
};

}  // namespace tfio
