#include "tensorflow_io/core/audio/clip.h"

#include <algorithm>
#include <numeric>

#include "tensorflow_io/core/audio/resampler.h"

namespace tfio::audio {
namespace {

float* Floats(const Array& array) { return reinterpret_cast<float*>(array.data.data()); }

Array Remix(const Array& samples, int64_t channels, std::string_view name) {
  const int64_t frames = samples.dims[0], given = samples.dims[1];
  Array result = AllocateSamples(name, TF_FLOAT, {frames, channels});
  const float* in = Floats(samples);
  for (int64_t i = 0; i < frames; ++i, in += given) {
    const float mean = std::accumulate(in, in + given, 0.0f) / given;
    std::fill_n(Floats(result) + i * channels, channels, mean);
  }
  return result;
}

}  // namespace

Array ReadClip(Reader& reader, ClipShape shape) {
  const Info& info = reader.info();
  const std::string& name = reader.bytes().name;
  if (shape.rate < 0) shape.rate = info.rate;
  if (shape.channels < 0) shape.channels = info.channels;
  if (shape.channels == 0) throw Error(TF_INVALID_ARGUMENT, "channels must be at least 1.");
  std::shared_ptr<const Resampler> resampler;
  try {
    resampler = Resampler::For(info.rate, shape.rate);
  } catch (const Error& error) {
    throw Error(error.code(), name, ": ", error.what());
  }
  const int64_t available = resampler->OutputFrames(info.frames);
  if (shape.frames < 0) shape.frames = available;
  const int64_t kept = std::min(shape.frames, available);

  Array samples = ToFloat(reader.Read(0, std::min(info.frames, resampler->InputFrames(kept))));
  if (shape.channels != info.channels && info.channels > 1) samples = Remix(samples, 1, name);
  if (shape.rate != info.rate || shape.frames != samples.dims[0]) {
    const int64_t channels = samples.dims[1];
    Array fitted = AllocateSamples(name, TF_FLOAT, {shape.frames, channels});
    resampler->Run(Floats(samples), samples.dims[0], channels, Floats(fitted), kept);
    std::fill(Floats(fitted) + kept * channels, Floats(fitted) + fitted.size(), 0.0f);
    samples = std::move(fitted);
  }
  if (shape.channels != samples.dims[1]) samples = Remix(samples, shape.channels, name);
  return samples;
}

}  // namespace tfio::audio
