// Each lane of a vector holds another frame, so a plain radix-2 FFT needs no shuffles. A frame's
// even and odd samples are the two parts of a complex signal of half its length.

#include "tensorflow_io/core/audio/spectrogram.h"

#include <algorithm>
#include <cmath>

#include "tensorflow_io/core/base/error.h"

namespace tfio::audio {
namespace {

constexpr int kLanes = 4;
using Lanes = float __attribute__((vector_size(kLanes * sizeof(float))));

struct Complex {
  Lanes real, imag;

  Complex Turned(float cosine, float sine) const {
    return {real * cosine - imag * sine, real * sine + imag * cosine};
  }
};

Lanes Magnitude(Lanes real, Lanes imag) {
  Lanes power = real * real + imag * imag;
#ifdef __SSE__
  return __builtin_ia32_sqrtps(power);
#else
  for (int i = 0; i < kLanes; ++i) power[i] = std::sqrt(power[i]);
  return power;
#endif
}

}  // namespace

Spectrogram::Spectrogram(int64_t size, int64_t window, int64_t stride)
    : half_(size / 2), stride_(stride) {
  if (size < 4 || size > 1 << 16 || (size & (size - 1)) || window < 2 || window > size ||
      window % 2 || stride < 1) {
    throw Error(TF_INVALID_ARGUMENT, "IoSpectrogram cannot take nfft=", size, ", window=", window,
                ", stride=", stride, ". Use tfio.audio.spectrogram.");
  }
  for (int64_t i = 0; i < window; ++i)
    window_.push_back(0.5 - 0.5 * std::cos(2 * M_PI * i / window));
  for (int64_t k = 0; k <= half_; ++k) {
    cosines_.push_back(std::cos(M_PI * k / half_));
    sines_.push_back(-std::sin(M_PI * k / half_));
  }
  reversed_.resize(half_);
  for (int64_t i = 1; i < half_; ++i) reversed_[i] = reversed_[i / 2] / 2 + i % 2 * (half_ / 2);
}

void Spectrogram::Run(const float* in, int64_t samples, float* out) const {
  const int64_t frames = Frames(samples), length = window_.size();
  std::vector<Complex> values(half_);
  std::vector<float> padded(kLanes * length);
  for (int64_t first = 0; first < frames; first += kLanes) {
    // Lanes past the last frame repeat it.
    const float* from[kLanes];
    float* to[kLanes];
    for (int lane = 0; lane < kLanes; ++lane) {
      const int64_t frame = std::min(first + lane, frames - 1), left = samples - frame * stride_;
      from[lane] = in + frame * stride_;
      to[lane] = out + frame * bins();
      if (left >= length) continue;
      float* copy = padded.data() + lane * length;
      std::fill(std::copy_n(from[lane], left, copy), copy + length, 0.0f);
      from[lane] = copy;
    }
    const auto windowed = [&](int64_t i) {
      return Lanes{from[0][i], from[1][i], from[2][i], from[3][i]} * window_[i];
    };
    for (int64_t i = 0; i < half_; ++i) {
      values[reversed_[i]] =
          2 * i < length ? Complex{windowed(2 * i), windowed(2 * i + 1)} : Complex{};
    }

    for (int64_t span = 1; span < half_; span *= 2) {
      for (int64_t k = 0, step = half_ / span; k < span; ++k) {
        const float cosine = cosines_[k * step], sine = sines_[k * step];
        for (int64_t i = k; i < half_; i += 2 * span) {
          const Complex a = values[i], b = values[i + span].Turned(cosine, sine);
          values[i] = {a.real + b.real, a.imag + b.imag};
          values[i + span] = {a.real - b.real, a.imag - b.imag};
        }
      }
    }

    // Bins k and half - k both come from the same two values.
    for (int64_t k = 0; k <= half_ / 2; ++k) {
      const Complex a = values[k], b = values[(half_ - k) & (half_ - 1)];
      const Complex even{a.real + b.real, a.imag - b.imag};
      const Complex odd = Complex{a.imag + b.imag, b.real - a.real}.Turned(cosines_[k], sines_[k]);
      const Lanes low = 0.5f * Magnitude(even.real + odd.real, even.imag + odd.imag);
      const Lanes high = 0.5f * Magnitude(even.real - odd.real, even.imag - odd.imag);
#pragma GCC unroll 4
      for (int lane = 0; lane < kLanes; ++lane) {
        to[lane][k] = low[lane];
        to[lane][half_ - k] = high[lane];
      }
    }
  }
}

}  // namespace tfio::audio
