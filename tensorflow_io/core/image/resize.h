// An antialiased bilinear resize, with the weights that Pillow uses.
#pragma once

#include <cstdint>
#include <vector>

#include "tensorflow_io/core/base/array.h"

namespace tfio::image {

// For each output along one axis, the inputs that make it.
struct Taps {
  // The outputs cover [start, start + length) of an axis with `inputs` pixels, or with `reversed`
  // the same from its other end.
  Taps(double start, double length, int64_t inputs, int64_t outputs, bool reversed);

  // Every tap lies in [low, high), so no other input needs to be decoded.
  int64_t low, high;
  // Each output has `count` weights, for the inputs from its `first`.
  int64_t count = 1;
  std::vector<int64_t> first;
  std::vector<float> weights;
};

// A part of a picture: `data` is its pixel at (top, left).
struct Pixels {
  const char* data;
  TF_DataType dtype;
  int64_t top, left, width, channels;
};

// Writes [down's outputs, across's outputs, channels]; or with `transposed`, the first two swapped.
// Both dtypes are uint8, uint16 or float32, in which white is 255, 65535 and 1.
void Resize(const Pixels& pixels, const Taps& down, const Taps& across, bool transposed,
            TF_DataType dtype, char* out);

}  // namespace tfio::image
