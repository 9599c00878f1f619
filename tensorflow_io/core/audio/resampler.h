// A polyphase resampler with no delay: output j lies at input time j * rate_in / rate_out.
//
// The filter is a Kaiser-windowed sinc, flat to 91% of the lower Nyquist frequency and about 100 dB
// down from that frequency on. The signal is taken as zero beyond its ends.
//
// Note [The resampler is its own adjoint]
// The weight between an input and an output depends only on the time between them, measured at the
// lower rate, and on the factor min(1, rate_out / rate_in). So the gradient of resampling is
// rate_out / rate_in times resampling the other way.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "tensorflow_io/core/base/array.h"

namespace tfio::audio {

enum class Simd { kPortable, kAvx2, kAvx512 };

// The best that this processor has.
Simd BestSimd();

class Resampler {
 public:
  // Shares the filters of recently used ratios.
  static std::shared_ptr<const Resampler> For(int64_t rate_in, int64_t rate_out);
  // Throws unless both rates are positive and within a factor of 1024.
  Resampler(int64_t rate_in, int64_t rate_out);

  // floor(frames * rate_out / rate_in)
  int64_t OutputFrames(int64_t frames) const;
  // How many input frames have a say in the first `frames` of the output.
  int64_t InputFrames(int64_t frames) const;

  // Both signals are interleaved, and the output may have any length.
  void Run(const float* in, int64_t in_frames, int64_t channels, float* out, int64_t out_frames,
           Simd simd = BestSimd()) const;

 private:
  int64_t FirstInput(int64_t tile) const;
  void FillTile(int64_t tile, float* weights) const;
  void RunChannel(const float* in, float* out, int64_t out_frames, int64_t stride, Simd simd) const;

  // The pattern of weights repeats after this many outputs and inputs.
  int64_t period_out_, period_in_;
  int64_t reach_;  // Of the filter to each side, in inputs.
  int64_t taps_;   // Inputs under one tile of outputs.
  Buffer table_;   // Every tile's weights, unless they are too many to keep.
};

}  // namespace tfio::audio
