// Outputs are made 16 at a time: a tile. Each input is broadcast and multiplied by its 16 weights,
// for the same tile of several periods at once. That is the inner loop of a matrix product, and
// needs no sums across a vector and no unaligned loads.

#include "tensorflow_io/core/audio/resampler.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <list>
#include <mutex>
#include <numeric>

#include "tensorflow_io/core/base/error.h"

namespace tfio::audio {
namespace {

constexpr int kTile = 16, kMaxRows = 8, kPeriodsAtOnce = 48;
constexpr int64_t kMaxRatio = 1024, kMaxTableBytes = 4 << 20;
constexpr size_t kCachedRatios = 16;

// The filter, with time counted in samples of the lower rate.
constexpr int kHalfWidth = 76, kStepsPerSample = 1024;
constexpr double kCutoff = 0.955, kKaiserBeta = 10.4, kPi = 3.14159265358979323846;

double Bessel(double x) {
  double sum = 1, term = 1;
  for (int k = 1; term > 1e-12 * sum; ++k) sum += term *= x * x / (4.0 * k * k);
  return sum;
}

// One half of the filter, so finely sampled that straight lines between points err by -120 dB.
const std::vector<float>& Prototype() {
  static const auto& prototype = *[] {
    constexpr int kPoints = kHalfWidth * kStepsPerSample;
    auto* points = new std::vector<float>(kPoints + 1);
    const auto window = [peak = Bessel(kKaiserBeta)](double edge) {
      return Bessel(kKaiserBeta * std::sqrt(1 - edge * edge)) / peak;
    };
    // The window changes slowly, and is dear to work out.
    constexpr int kRun = 32;
    for (int first = 0; first < kPoints; first += kRun) {
      const double from = window(double(first) / kPoints),
                   to = window(double(first + kRun) / kPoints);
      for (int i = first; i < first + kRun; ++i) {
        const double angle = kPi * kCutoff * i / kStepsPerSample,
                     sinc = i ? std::sin(angle) / angle : 1;
        (*points)[i] = kCutoff * sinc * (from + (to - from) * (i - first) / kRun);
      }
    }
    return points;
  }();
  return prototype;
}

// sums[row][i] = sum over taps of rows[row][tap] * weights[tap][i]
template <typename Vector, int kRows>
[[gnu::always_inline]] inline void Multiply(const float* weights, int64_t taps,
                                            const float* const* rows, float* sums) {
  constexpr int kVectors = kTile * sizeof(float) / sizeof(Vector);
  Vector totals[kRows][kVectors] = {};
  const auto* next = reinterpret_cast<const Vector*>(weights);
  for (int64_t tap = 0; tap < taps; ++tap, next += kVectors) {
#pragma GCC unroll 8
    for (int row = 0; row < kRows; ++row) {
#pragma GCC unroll 4
      for (int i = 0; i < kVectors; ++i) totals[row][i] += next[i] * rows[row][tap];
    }
  }
#pragma GCC unroll 8
  for (int row = 0; row < kRows; ++row) {
#pragma GCC unroll 4
    for (int i = 0; i < kVectors; ++i) {
      reinterpret_cast<Vector*>(sums)[row * kVectors + i] = totals[row][i];
    }
  }
}

using Floats4 = float __attribute__((vector_size(16)));

// The compiler makes SSE2 or NEON of this.
void MultiplyPortable(const float* weights, int64_t taps, const float* const* rows, float* sums) {
  Multiply<Floats4, 2>(weights, taps, rows, sums);
}

#ifdef __x86_64__
using Floats8 = float __attribute__((vector_size(32)));
using Floats16 = float __attribute__((vector_size(64)));

[[gnu::target("avx2,fma")]] void MultiplyAvx2(const float* weights, int64_t taps,
                                              const float* const* rows, float* sums) {
  Multiply<Floats8, 6>(weights, taps, rows, sums);
}

[[gnu::target("avx512f")]] void MultiplyAvx512(const float* weights, int64_t taps,
                                               const float* const* rows, float* sums) {
  Multiply<Floats16, 8>(weights, taps, rows, sums);
}
#endif

struct Kernel {
  void (*multiply)(const float*, int64_t, const float* const*, float*);
  int rows;
};

Kernel KernelFor([[maybe_unused]] Simd simd) {
#ifdef __x86_64__
  if (simd == Simd::kAvx512) return {MultiplyAvx512, 8};
  if (simd == Simd::kAvx2) return {MultiplyAvx2, 6};
#endif
  return {MultiplyPortable, 2};
}

int64_t CeilDiv(int64_t a, int64_t b) { return (a + b - 1) / b; }

int64_t MulDiv(int64_t a, int64_t b, int64_t c) {
  return std::min<__int128>(static_cast<__int128>(a) * b / c, INT64_MAX / 4);
}

}  // namespace

Simd BestSimd() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) return Simd::kAvx512;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return Simd::kAvx2;
#endif
  return Simd::kPortable;
}

std::shared_ptr<const Resampler> Resampler::For(int64_t rate_in, int64_t rate_out) {
  using Entry = std::pair<std::pair<int64_t, int64_t>, std::shared_ptr<const Resampler>>;
  static auto& mutex = *new std::mutex;
  static auto& recent = *new std::list<Entry>;
  const std::pair rates(rate_in, rate_out);
  std::unique_lock lock(mutex);
  for (auto entry = recent.begin(); entry != recent.end(); ++entry) {
    if (entry->first != rates) continue;
    recent.splice(recent.begin(), recent, entry);
    return entry->second;
  }
  lock.unlock();
  const auto resampler = std::make_shared<const Resampler>(rate_in, rate_out);
  lock.lock();
  recent.emplace_front(rates, resampler);
  if (recent.size() > kCachedRatios) recent.pop_back();
  return resampler;
}

Resampler::Resampler(int64_t rate_in, int64_t rate_out) {
  const auto [low, high] = std::minmax(rate_in, rate_out);
  if (low < 1 || high > INT32_MAX || high > low * kMaxRatio) {
    throw Error(TF_INVALID_ARGUMENT, "Cannot resample from ", rate_in, " to ", rate_out,
                " Hz. Give positive rates that differ by a factor of at most ", kMaxRatio, ".");
  }
  const int64_t divisor = std::gcd(rate_in, rate_out), outputs = rate_out / divisor;
  // A short period is repeated until it fills its tiles.
  const int64_t repeats = outputs < 8 * kTile ? kTile / std::gcd<int64_t>(outputs, kTile) : 1;
  period_out_ = outputs * repeats;
  period_in_ = rate_in / divisor * repeats;
  reach_ = CeilDiv(kHalfWidth * rate_in, low);
  taps_ = 2 * reach_ + CeilDiv((kTile - 1) * rate_in, rate_out) + 1;

  const int64_t tiles = CeilDiv(period_out_, kTile), tile_bytes = taps_ * kTile * sizeof(float);
  if (rate_in == rate_out || tiles > kMaxTableBytes / tile_bytes) return;
  table_ = Buffer(tiles * tile_bytes);
  for (int64_t tile = 0; tile < tiles; ++tile) {
    FillTile(tile, reinterpret_cast<float*>(table_.data() + tile * tile_bytes));
  }
}

int64_t Resampler::OutputFrames(int64_t frames) const {
  return MulDiv(frames, period_out_, period_in_);
}

int64_t Resampler::InputFrames(int64_t frames) const {
  return period_in_ == period_out_ ? frames : MulDiv(frames, period_in_, period_out_) + reach_ + 1;
}

int64_t Resampler::FirstInput(int64_t tile) const {
  return tile * kTile * period_in_ / period_out_ - reach_ + 1;
}

void Resampler::FillTile(int64_t tile, float* weights) const {
  const std::vector<float>& points = Prototype();
  const double scale = std::min(1.0, double(period_out_) / period_in_);
  const double step = scale * kStepsPerSample, last = points.size() - 1;
  for (int i = 0; i < kTile; ++i) {
    const int64_t ahead = (tile * kTile + i) * period_in_ - FirstInput(tile) * period_out_;
    const double centre = double(ahead) / period_out_;
    for (int64_t tap = 0; tap < taps_; ++tap) {
      const double at = std::fabs(centre - tap) * step;
      float weight = 0;
      if (at < last) {
        const int point = at;
        weight = scale * (points[point] + (at - point) * (points[point + 1] - points[point]));
      }
      weights[tap * kTile + i] = weight;
    }
  }
}

void Resampler::Run(const float* in, int64_t in_frames, int64_t channels, float* out,
                    int64_t out_frames, Simd simd) const {
  if (out_frames == 0 || channels == 0) return;
  if (period_in_ == period_out_) {
    const int64_t shared = std::min(in_frames, out_frames) * channels;
    std::fill(std::copy_n(in, shared, out), out + out_frames * channels, 0.0f);
    return;
  }
  // Outputs that no input reaches are zero.
  const int64_t reached = std::min(out_frames, OutputFrames(in_frames + reach_) + 1);
  std::fill(out + reached * channels, out + out_frames * channels, 0.0f);
  // A few periods stay in the cache while every tile passes over them. Weights that have to be
  // worked out are used for the whole signal instead.
  const int64_t segment = table_.size() ? kPeriodsAtOnce * period_out_ : reached;
  std::vector<float> padded;
  for (int64_t done = 0; done < reached; done += segment) {
    const int64_t count = std::min(segment, reached - done);
    const int64_t first = done / period_out_ * period_in_ - reach_;
    padded.assign(reach_ + InputFrames(count) + taps_, 0);
    const int64_t end = std::min<int64_t>(in_frames, first + padded.size());
    for (int64_t channel = 0; channel < channels; ++channel) {
      for (int64_t i = std::max<int64_t>(0, first); i < end; ++i) {
        padded[i - first] = in[i * channels + channel];
      }
      RunChannel(padded.data() + reach_, out + done * channels + channel, count, channels, simd);
    }
  }
}

void Resampler::RunChannel(const float* in, float* out, int64_t out_frames, int64_t stride,
                           Simd simd) const {
  const Kernel kernel = KernelFor(simd);
  const int64_t tile_bytes = taps_ * kTile * sizeof(float);
  const bool tabled = table_.size() > 0;
  const Buffer scratch(tabled ? 0 : tile_bytes);

  for (int64_t phase = 0; phase < std::min(period_out_, out_frames); phase += kTile) {
    const int64_t tile = phase / kTile;
    auto* weights =
        reinterpret_cast<float*>(tabled ? table_.data() + tile * tile_bytes : scratch.data());
    if (!tabled) FillTile(tile, weights);
    const int64_t end = CeilDiv(out_frames - phase, period_out_);
    const int64_t width = std::min<int64_t>(kTile, period_out_ - phase), lead = FirstInput(tile);

    for (int64_t period = 0; period < end; period += kernel.rows) {
      const float* rows[kMaxRows];
      for (int row = 0; row < kernel.rows; ++row) {
        rows[row] = in + std::min(period + row, end - 1) * period_in_ + lead;
      }
      alignas(64) float sums[kMaxRows * kTile];
      kernel.multiply(weights, taps_, rows, sums);
      for (int row = 0; row < kernel.rows && period + row < end; ++row) {
        const int64_t at = (period + row) * period_out_ + phase;
        for (int64_t i = 0, count = std::min(width, out_frames - at); i < count; ++i) {
          out[(at + i) * stride] = sums[row * kTile + i];
        }
      }
    }
  }
}

}  // namespace tfio::audio
