// The magnitude of the short-time Fourier transform, in one pass and with no large temporaries.
#pragma once

#include <cstdint>
#include <vector>

namespace tfio::audio {

// As tf.signal.stft with pad_end=True. python/ops/audio/spectral.py says when this is used.
class Spectrogram {
 public:
  // Throws unless `size` is a power of two from 4 to 2^16, and `window` is even and fits in it.
  Spectrogram(int64_t size, int64_t window, int64_t stride);

  int64_t bins() const { return half_ + 1; }
  int64_t Frames(int64_t samples) const { return samples ? (samples - 1) / stride_ + 1 : 0; }
  // Writes [Frames(samples), bins()].
  void Run(const float* in, int64_t samples, float* out) const;

 private:
  int64_t half_, stride_;
  std::vector<float> window_;
  std::vector<float> cosines_, sines_;  // Of -2 pi k / size, for k up to size / 2.
  std::vector<int32_t> reversed_;       // Each index below size / 2, with its bits reversed.
};

}  // namespace tfio::audio
