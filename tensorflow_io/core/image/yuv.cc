#include <algorithm>

#include "tensorflow_io/core/base/error.h"
#include "tensorflow_io/core/image/formats.h"

namespace tfio::image {
namespace {

// Pixels are converted this many at a time, in loops simple enough for the compiler to vectorize.
constexpr int kRun = 128;

// Where a processor has it, AVX2 is used. GCC's -O2 would leave these loops scalar.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define TFIO_VECTORIZED __attribute__((target_clones("avx2", "default"), optimize("O3")))
#else
#define TFIO_VECTORIZED
#endif

constexpr int16_t Gain(double gain) { return gain * 32 * 256 + 0.5; }

// (sample - 128) times a gain, in 32nds.
inline int16_t Scaled(uint8_t sample, int16_t gain) {
  return static_cast<int16_t>((sample - 128) * 256) * gain >> 16;
}

inline uint8_t Byte(int16_t sum) {
  return std::min<int16_t>(std::max<int16_t>(static_cast<int16_t>(sum >> 5), 0), 255);
}

// Each two pixels share the U and V at their place in `chroma`.
TFIO_VECTORIZED void ConvertRun(const uint8_t* __restrict luma, const uint8_t* __restrict chroma,
                                uint8_t* __restrict out) {
  constexpr double kLuma = 255.0 / 219, kChroma = 255.0 / 224;
  constexpr int16_t kGrey = ((128 - 16) * kLuma + 0.5) * 32 + 1;
  uint8_t u[kRun], v[kRun];
  for (int i = 0; i < kRun / 2; ++i) {
    u[2 * i] = u[2 * i + 1] = chroma[2 * i];
    v[2 * i] = v[2 * i + 1] = chroma[2 * i + 1];
  }
  for (int i = 0; i < kRun; ++i) {
    const int16_t y = Scaled(luma[i], Gain(kLuma)) + kGrey;
    out[3 * i] = Byte(y + Scaled(v[i], Gain(kChroma * 1.402)));
    out[3 * i + 1] =
        Byte(y - Scaled(u[i], Gain(kChroma * 0.344136)) - Scaled(v[i], Gain(kChroma * 0.714136)));
    out[3 * i + 2] = Byte(y + Scaled(u[i], Gain(kChroma * 1.772)));
  }
}

TFIO_VECTORIZED void Unpack(const uint8_t* __restrict packed, int64_t count,
                            uint8_t* __restrict luma, uint8_t* __restrict chroma) {
  for (int64_t i = 0; i < count; ++i) {
    luma[i] = packed[2 * i];
    chroma[i] = packed[2 * i + 1];
  }
}

int64_t Even(int64_t size) { return size + size % 2; }

void ConvertRow(const uint8_t* luma, const uint8_t* chroma, int64_t width, uint8_t* out) {
  for (; width >= kRun; width -= kRun, luma += kRun, chroma += kRun, out += 3 * kRun) {
    ConvertRun(luma, chroma, out);
  }
  if (!width) return;
  uint8_t last_luma[kRun] = {}, last_chroma[kRun] = {}, last[3 * kRun];
  std::copy_n(luma, width, last_luma);
  std::copy_n(chroma, Even(width), last_chroma);
  ConvertRun(last_luma, last_chroma, last);
  std::copy_n(last, 3 * width, out);
}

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
    ConvertRow(in + y * width, in + height * width + y / 2 * Even(width), width,
               out + y * width * 3);
  }
  return image;
}

Array DecodeYuy2(std::string_view contents, int64_t height, int64_t width) {
  CheckSize(height, width);
  Array image = Frame("YUY2", contents.size(), height * Even(width) * 2, height, width);
  const auto* in = reinterpret_cast<const uint8_t*>(contents.data());
  auto* out = reinterpret_cast<uint8_t*>(image.data.data());
  std::vector<uint8_t> luma(Even(width)), chroma(Even(width));
  for (int64_t y = 0; y < height; ++y, in += Even(width) * 2) {
    Unpack(in, Even(width), luma.data(), chroma.data());
    ConvertRow(luma.data(), chroma.data(), width, out + y * width * 3);
  }
  return image;
}

}  // namespace tfio::image
