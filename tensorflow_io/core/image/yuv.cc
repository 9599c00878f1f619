#include <algorithm>
#include <array>

#include "tensorflow_io/core/base/error.h"
#include "tensorflow_io/core/image/formats.h"

namespace tfio::image {
namespace {

// Sums of these are in 65536ths, and index `clamped` once shifted down.
struct Tables {
  static constexpr int kMargin = 384;

  Tables() {
    constexpr double kOne = 65536, kChroma = kOne * 255 / 224;
    for (int i = 0; i < 256; ++i) {
      luma[i] = kOne * ((i - 16) * 255.0 / 219 + kMargin + 0.5);
      red_v[i] = (i - 128) * kChroma * 1.402;
      green_u[i] = (i - 128) * kChroma * -0.344136;
      green_v[i] = (i - 128) * kChroma * -0.714136;
      blue_u[i] = (i - 128) * kChroma * 1.772;
    }
    for (int i = 0; i < 1024; ++i) clamped[i] = std::clamp(i - kMargin, 0, 255);
  }

  std::array<int32_t, 256> luma, red_v, green_u, green_v, blue_u;
  std::array<uint8_t, 1024> clamped;
};

// Each two pixels share a U and a V. Samples of one kind are `kStep` bytes apart.
template <int kStep>
void ConvertRow(const uint8_t* luma, const uint8_t* chroma, int64_t width, uint8_t* out) {
  static const Tables tables;
  for (int64_t x = 0; x < width; x += 2, luma += 2 * kStep, chroma += 2 * kStep, out += 6) {
    const uint8_t u = chroma[0], v = chroma[kStep];
    const int32_t red = tables.red_v[v], green = tables.green_u[u] + tables.green_v[v];
    const int32_t blue = tables.blue_u[u];
    const auto put = [&](int32_t y, uint8_t* pixel) {
      pixel[0] = tables.clamped[(y + red) >> 16];
      pixel[1] = tables.clamped[(y + green) >> 16];
      pixel[2] = tables.clamped[(y + blue) >> 16];
    };
    put(tables.luma[luma[0]], out);
    if (x + 1 < width) put(tables.luma[luma[kStep]], out + 3);
  }
}

int64_t Even(int64_t size) { return size + size % 2; }

void CheckSize(int64_t height, int64_t width) {
  if (std::min(height, width) < 1 || std::max(height, width) > 1 << 20) {
    throw Error(TF_INVALID_ARGUMENT, "size is [height, width], each from 1 to 1048576, not [",
                height, ", ", width, "].");
  }
}

Array Frame(const char* format, size_t found, size_t needed, int64_t height, int64_t width) {
  if (found != needed) {
    throw Error(TF_INVALID_ARGUMENT, "A frame of ", format, " with the size [", height, ", ", width,
                "] has ", needed, " bytes, but there are ", found, ". Check size and the format.");
  }
  return Array::Uninitialized(TF_UINT8, {height, width, 3});
}

}  // namespace

Array DecodeNv12(std::string_view contents, int64_t height, int64_t width) {
  CheckSize(height, width);
  const size_t bytes = height * width + Even(height) / 2 * Even(width);
  Array image = Frame("NV12", contents.size(), bytes, height, width);
  const auto* in = reinterpret_cast<const uint8_t*>(contents.data());
  auto* out = reinterpret_cast<uint8_t*>(image.data.data());
  for (int64_t y = 0; y < height; ++y) {
    ConvertRow<1>(in + y * width, in + height * width + y / 2 * Even(width), width,
                  out + y * width * 3);
  }
  return image;
}

Array DecodeYuy2(std::string_view contents, int64_t height, int64_t width) {
  CheckSize(height, width);
  Array image = Frame("YUY2", contents.size(), height * Even(width) * 2, height, width);
  const auto* in = reinterpret_cast<const uint8_t*>(contents.data());
  auto* out = reinterpret_cast<uint8_t*>(image.data.data());
  for (int64_t y = 0; y < height; ++y, in += Even(width) * 2) {
    ConvertRow<2>(in, in + 1, width, out + y * width * 3);
  }
  return image;
}

}  // namespace tfio::image
