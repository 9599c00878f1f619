// Decodes a part of a JPEG with libjpeg-turbo, and scales it inside the DCT.
#pragma once

#include <memory>
#include <string_view>

#include "tensorflow_io/core/base/array.h"

namespace tfio::image {

// A method that gives false has met something that it leaves to the decoders in Python: damage,
// CMYK, more than 8 bits, or a machine without the library. They decode it, or say what is wrong.
class Jpeg {
 public:
  // Rows [top, bottom) and columns [left, right) of the scaled picture.
  struct Region {
    int64_t top, bottom, left, right;
  };

  // `contents` must outlive it.
  explicit Jpeg(std::string_view contents);
  ~Jpeg();

  bool ReadHeader();
  int64_t height() const;
  int64_t width() const;
  // A progressive file keeps all its coefficients while it is decoded.
  bool is_progressive() const;

  // Gives uint8 [rows, columns, channels], at 1 / `shrink` of the size. It may widen the region.
  bool Decode(int shrink, int channels, Region& region, Array& pixels);

 private:
  struct State;
  std::string_view contents_;
  std::unique_ptr<State> state_;
};

}  // namespace tfio::image
