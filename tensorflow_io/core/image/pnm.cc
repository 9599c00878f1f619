#include <algorithm>
#include <cstring>

#include "tensorflow_io/core/base/error.h"
#include "tensorflow_io/core/image/formats.h"

namespace tfio::image {
namespace {

template <typename... Parts>
[[noreturn]] void Fail(const Parts&... parts) {
  throw Error(TF_INVALID_ARGUMENT, "Cannot decode the PNM image: ", parts...);
}

constexpr char kCutShort[] = "it is cut short or damaged. Download or copy it again.";

bool IsSpace(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

class Tokens {
 public:
  explicit Tokens(std::string_view text) : at_(text.data()), end_(at_ + text.size()) {}

  // Bitmaps need no space between their digits.
  int64_t Number(bool one_digit = false) {
    for (SkipComment(); at_ != end_ && IsSpace(*at_); SkipComment()) ++at_;
    const char* const first = at_;
    int64_t value = 0;
    while (at_ != end_ && *at_ >= '0' && *at_ <= '9' && !(one_digit && at_ != first)) {
      if ((value = value * 10 + *at_++ - '0') > INT32_MAX) Fail(kCutShort);
    }
    if (at_ == first) Fail(kCutShort);
    return value;
  }

  // What follows the one space that ends the header. Windows programs end it with two.
  std::string_view Raster(size_t size) {
    SkipComment();
    const size_t left = end_ - at_;
    if (left <= size || !IsSpace(*at_)) Fail(kCutShort);
    return {at_ + 1 + (left == size + 2 && at_[0] == '\r' && at_[1] == '\n'), size};
  }

 private:
  void SkipComment() {
    if (at_ == end_ || *at_ != '#') return;
    while (at_ != end_ && *at_ != '\n' && *at_ != '\r') ++at_;
  }

  const char *at_, *end_;
};

template <typename T, typename Sample>
void Fill(Array& image, int64_t maximum, Sample sample) {
  T* out = reinterpret_cast<T*>(image.data.data());
  int64_t largest = 0;
  for (int64_t i = 0, count = image.size(); i < count; ++i) {
    const int64_t value = sample(i);
    largest = std::max(largest, value);
    out[i] = value;
  }
  if (largest > maximum) Fail("a sample of ", largest, " is above its maximum of ", maximum, ".");
}

}  // namespace

Array DecodePnm(std::string_view contents, int64_t max_pixels) {
  if (contents.size() < 2 || contents[0] != 'P' || contents[1] < '1' || contents[1] > '6') {
    Fail("it does not start with P1 to P6. For other formats, use tfio.image.decode.");
  }
  const int kind = contents[1] - '0';
  const bool text = kind <= 3, bitmap = kind % 3 == 1;
  Tokens tokens(contents.substr(2));
  const int64_t width = tokens.Number(), height = tokens.Number();
  const int64_t maximum = bitmap ? 1 : tokens.Number(), channels = kind % 3 ? 1 : 3;
  if (!width || !height || !maximum || maximum > 65535) Fail(kCutShort);
  if (width * height > max_pixels) {
    Fail("it claims ", width * height, " pixels, and the limit is ", max_pixels,
         ". If that is right, raise TFIO_MAX_IMAGE_PIXELS.");
  }
  const Dims dims{height, width, channels};
  const bool wide = maximum > 255;
  const size_t count = ElementCount(dims), row_bytes = (width + 7) / 8;
  if (text && count > contents.size()) Fail(kCutShort);
  const auto* raster = reinterpret_cast<const uint8_t*>(
      text ? nullptr : tokens.Raster(bitmap ? height * row_bytes : count << wide).data());

  Array image = Array::Uninitialized(wide ? TF_UINT16 : TF_UINT8, dims);
  if (bitmap) {
    Fill<uint8_t>(image, 255, [&](int64_t i) {
      const int64_t x = i % width;
      const int64_t black =
          text ? tokens.Number(true) : raster[i / width * row_bytes + x / 8] >> (7 - x % 8) & 1;
      if (black > 1) Fail(kCutShort);
      return black ? 0 : 255;
    });
  } else if (text) {
    const auto next = [&](int64_t) { return tokens.Number(); };
    wide ? Fill<uint16_t>(image, maximum, next) : Fill<uint8_t>(image, maximum, next);
  } else if (wide) {
    Fill<uint16_t>(image, maximum,
                   [=](int64_t i) { return raster[2 * i] << 8 | raster[2 * i + 1]; });
  } else if (maximum < 255) {
    Fill<uint8_t>(image, maximum, [=](int64_t i) { return raster[i]; });
  } else {
    std::memcpy(image.data.data(), raster, count);
  }
  return image;
}

}  // namespace tfio::image
