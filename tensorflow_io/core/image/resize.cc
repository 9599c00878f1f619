#include "tensorflow_io/core/image/resize.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace tfio::image {
namespace {

// One pixel. With fewer than four channels, the spare lanes hold the next pixel's and are ignored.
using Lanes = float __attribute__((vector_size(16), aligned(4), may_alias));

float WhiteOf(TF_DataType dtype) {
  return dtype == TF_UINT8 ? 255 : dtype == TF_UINT16 ? 65535 : 1;
}

// The AVX2 forms do the same sums in the same order, so every machine gives the same pixels. Each
// returns how many values it has done.
#ifdef __x86_64__
bool HasAvx2() { return __builtin_cpu_supports("avx2"); }

__attribute__((target("avx2"))) int64_t BlendWide(const uint8_t* rows, int64_t stride,
                                                  const float* weights, int64_t taps, int64_t count,
                                                  float* out) {
  int64_t x = 0;
  for (; x + 32 <= count; x += 32) {
    __m256 sums[4] = {};
    for (int64_t tap = 0; tap < taps; ++tap) {
      const __m256 weight = _mm256_set1_ps(weights[tap]);
#pragma GCC unroll 4
      for (int part = 0; part < 4; ++part) {
        const auto* bytes = reinterpret_cast<const __m128i*>(rows + tap * stride + x + 8 * part);
        sums[part] += weight * _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadl_epi64(bytes)));
      }
    }
#pragma GCC unroll 4
    for (int part = 0; part < 4; ++part) _mm256_storeu_ps(out + x + 8 * part, sums[part]);
  }
  return x;
}

__attribute__((target("avx2"))) int64_t RoundWide(const float* line, int64_t count, uint8_t* out) {
  int64_t x = 0;
  for (const __m256 half = _mm256_set1_ps(0.5f); x + 16 <= count; x += 16) {
    const __m256i low = _mm256_cvttps_epi32(_mm256_loadu_ps(line + x) + half);
    const __m256i high = _mm256_cvttps_epi32(_mm256_loadu_ps(line + x + 8) + half);
    const __m256i words = _mm256_permute4x64_epi64(_mm256_packs_epi32(low, high), 0xd8);
    const __m128i bytes =
        _mm_packus_epi16(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1));
    _mm_storeu_si128(reinterpret_cast<__m128i*>(out + x), bytes);
  }
  return x;
}
#else
bool HasAvx2() { return false; }
int64_t BlendWide(const uint8_t*, int64_t, const float*, int64_t, int64_t, float*) { return 0; }
int64_t RoundWide(const float*, int64_t, uint8_t*) { return 0; }
#endif

template <typename In>
void BlendRows(const char* data, int64_t stride, const float* weights, int64_t taps, int64_t count,
               float* out) {
  const In* rows = reinterpret_cast<const In*>(data);
  int64_t x = 0;
  if constexpr (sizeof(In) == 1) {
    if (HasAvx2()) x = BlendWide(rows, stride, weights, taps, count, out);
  }
  for (; x < count; ++x) {
    float sum = 0;
    for (int64_t tap = 0; tap < taps; ++tap) sum += weights[tap] * rows[tap * stride + x];
    out[x] = sum;
  }
}

// A number of taps that the compiler knows, if it is not zero, lets it unroll the inner loop.
template <int kTaps>
void BlendColumns(const float* line, const Taps& across, const Lanes* weights, int64_t channels,
                  float* out) {
  const int64_t taps = kTaps ? kTaps : across.count, low = across.low;
  for (const int64_t first : across.first) {
    const float* in = line + (first - low) * channels;
    Lanes sum = weights[0] * *reinterpret_cast<const Lanes*>(in);
#pragma GCC unroll 6
    for (int64_t tap = 1; tap < taps; ++tap) {
      sum += weights[tap] * *reinterpret_cast<const Lanes*>(in + tap * channels);
    }
    *reinterpret_cast<Lanes*>(out) = sum;
    out += channels, weights += taps;
  }
}

template <typename Out>
void Round(const float* line, int64_t count, char* data) {
  Out* out = reinterpret_cast<Out*>(data);
  int64_t x = 0;
  if constexpr (sizeof(Out) == 1) {
    if (HasAvx2()) x = RoundWide(line, count, out);
  }
  for (constexpr float kWhite = Out(-1); x < count; ++x) out[x] = std::min(line[x] + 0.5f, kWhite);
}

}  // namespace

Taps::Taps(double start, double length, int64_t inputs, int64_t outputs, bool reversed) {
  const double step = length / outputs, reach = std::max(step, 1.0);
  const auto center = [&](int64_t output) {
    const double along = start + (output + 0.5) * step;
    return std::clamp(along - 0.5, 0.0, inputs - 1.0);
  };
  const auto from = [&](int64_t output) {
    return std::max<int64_t>(0, std::floor(center(output) - reach) + 1);
  };
  const auto to = [&](int64_t output) {
    return std::min<int64_t>(inputs, std::ceil(center(output) + reach));
  };
  low = from(0), high = to(outputs - 1);
  for (int64_t i = 0; i < outputs; ++i) count = std::max(count, to(i) - from(i));
  first.resize(outputs), weights.resize(outputs * count);
  for (int64_t i = 0; i < outputs; ++i) {
    const int64_t output = reversed ? outputs - 1 - i : i;
    const double middle = center(output);
    first[i] = std::min(from(output), high - count);
    const auto weight = [&](int64_t tap) {
      return std::max(0.0, 1 - std::abs(first[i] + tap - middle) / reach);
    };
    double total = 0;
    for (int64_t tap = 0; tap < count; ++tap) total += weight(tap);
    for (int64_t tap = 0; tap < count; ++tap) weights[i * count + tap] = weight(tap) / total;
  }
}

void Resize(const Pixels& pixels, const Taps& down, const Taps& across, bool transposed,
            TF_DataType dtype, char* out) {
  const int64_t channels = pixels.channels, stride = pixels.width * channels;
  const int64_t height = down.first.size(), width = across.first.size();
  const int64_t pixel_bytes = channels * SizeOf(dtype),
                wide = (across.high - across.low) * channels;
  const float scale = WhiteOf(dtype) / WhiteOf(pixels.dtype);
  std::vector<float> blended(wide + 4), line(width * channels + 4), spread;
  for (const float weight : across.weights) spread.insert(spread.end(), 4, weight * scale);
  std::vector<char> turned(transposed ? width * pixel_bytes : 0);

  const auto blend_rows = pixels.dtype == TF_UINT8    ? BlendRows<uint8_t>
                          : pixels.dtype == TF_UINT16 ? BlendRows<uint16_t>
                                                      : BlendRows<float>;
  constexpr decltype(&BlendColumns<0>) kByTaps[] = {BlendColumns<0>, BlendColumns<1>,
                                                    BlendColumns<2>, BlendColumns<3>,
                                                    BlendColumns<4>, BlendColumns<5>};
  const auto blend_columns = kByTaps[across.count < 6 ? across.count : 0];
  for (int64_t y = 0; y < height; ++y) {
    const int64_t at =
        (down.first[y] - pixels.top) * stride + (across.low - pixels.left) * channels;
    blend_rows(pixels.data + at * SizeOf(pixels.dtype), stride, &down.weights[y * down.count],
               down.count, wide, blended.data());
    blend_columns(blended.data(), across, reinterpret_cast<const Lanes*>(spread.data()), channels,
                  line.data());
    char* row = transposed ? turned.data() : out + y * width * pixel_bytes;
    if (dtype == TF_UINT8) Round<uint8_t>(line.data(), width * channels, row);
    if (dtype == TF_UINT16) Round<uint16_t>(line.data(), width * channels, row);
    if (dtype == TF_FLOAT) std::memcpy(row, line.data(), width * pixel_bytes);
    for (int64_t x = 0; transposed && x < width; ++x) {
      std::memcpy(out + (x * height + y) * pixel_bytes, row + x * pixel_bytes, pixel_bytes);
    }
  }
}

}  // namespace tfio::image
