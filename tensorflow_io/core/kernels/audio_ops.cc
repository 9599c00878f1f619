// The ops on audio in memory: decoding, encoding, resampling and spectrograms.

#include "tensorflow_io/core/abi/op.h"
#include "tensorflow_io/core/audio/clip.h"
#include "tensorflow_io/core/audio/encoder.h"
#include "tensorflow_io/core/audio/resampler.h"
#include "tensorflow_io/core/audio/spectrogram.h"

namespace tfio {
namespace {

audio::Reader ReaderOf(const Context& context) {
  return audio::Reader(audio::BytesInMemory(context.StringInput(0, "contents")));
}

// Gives float32. A rate or channel count of -1 keeps the file's.
struct DecodeAudioKernel {
  static void InferShapes(Shapes& shapes) {
    shapes.RequireRank(0, 0);
    shapes.SetOutput(0, {-1, -1});
    shapes.SetOutput(1, {});
  }

  void Compute(Context& context) const {
    const int64_t rate = context.Int64Input(1, "rate");
    const int64_t channels = context.Int64Input(2, "channels");
    if (rate < -1 || channels < -1) {
      throw Error(TF_INVALID_ARGUMENT, "rate and channels must be positive.");
    }
    audio::Reader reader = ReaderOf(context);
    context.SetOutput(0, audio::ReadClip(reader, {rate, channels}));
    *context.Allocate(1, {}).data<int32_t>() = rate < 0 ? reader.info().rate : rate;
  }
};

// Gives the samples as they are stored.
struct DecodeAudioExactKernel {
  static void InferShapes(Shapes& shapes) {
    shapes.RequireRank(0, 0);
    shapes.SetOutput(0, {-1, -1});
  }

  void Compute(Context& context) const {
    audio::Reader reader = ReaderOf(context);
    const std::string_view found = NameOf(reader.info().dtype);
    if (reader.info().dtype != context.output_type(0)) {
      throw Error(TF_INVALID_ARGUMENT, reader.bytes().name, " holds ", found, " samples, not ",
                  NameOf(context.output_type(0)), ". Pass dtype=tf.", found,
                  ", or use tfio.audio.decode, which gives float32 for any file.");
    }
    context.SetOutput(0, reader.Read(0, reader.info().frames));
  }
};

struct AudioDtypeKernel {
  static void InferShapes(Shapes& shapes) { shapes.SetOutput(0, {}); }

  void Compute(Context& context) const {
    *context.Allocate(0, {}).data<int32_t>() = ReaderOf(context).info().dtype;
  }
};

class EncodeAudioKernel {
 public:
  explicit EncodeAudioKernel(const Attributes& attributes) : format_(attributes.String("format")) {}

  static void InferShapes(Shapes& shapes) {
    shapes.RequireRank(0, 2);
    shapes.SetOutput(0, {});
  }

  void Compute(Context& context) const {
    const Tensor samples = context.Input(0, "input ([samples, channels])", 2);
    const Dims dims = samples.dims();
    const audio::Info info{dims[0], dims[1], context.Int64Input(1, "rate"), samples.dtype()};
    context.SetOutput(0, Array::String(audio::Encode(format_, info, samples.data<char>())));
  }

 private:
  std::string format_;
};

// Takes [..., samples, channels], or [samples]. A length of -1 is the natural one.
struct ResampleKernel {
  static void InferShapes(Shapes&) {}

  void Compute(Context& context) const {
    const Tensor input = context.Input(0);
    Dims dims = input.dims();
    if (dims.empty()) throw Error(TF_INVALID_ARGUMENT, "Cannot resample a scalar.");
    const size_t axis = dims.size() == 1 ? 0 : dims.size() - 2;
    const int64_t in_frames = dims[axis], channels = ElementCount(dims, axis + 1);
    const auto resampler =
        audio::Resampler::For(context.Int64Input(1, "rate_in"), context.Int64Input(2, "rate_out"));
    const int64_t length = context.Int64Input(3, "length");
    dims[axis] = length < 0 ? resampler->OutputFrames(in_frames) : length;

    Array output = audio::AllocateSamples("Resampling", TF_FLOAT, dims);
    const int64_t step = dims[axis] * channels;
    for (int64_t i = 0, signals = step ? output.size() / step : 0; i < signals; ++i) {
      resampler->Run(input.data<float>() + i * in_frames * channels, in_frames, channels,
                     reinterpret_cast<float*>(output.data.data()) + i * step, dims[axis]);
    }
    context.SetOutput(0, std::move(output));
  }
};

// Takes [..., samples].
class SpectrogramKernel {
 public:
  explicit SpectrogramKernel(const Attributes& attributes)
      : transform_(attributes.Int("nfft"), attributes.Int("window"), attributes.Int("stride")) {}

  static void InferShapes(Shapes&) {}

  void Compute(Context& context) const {
    const Tensor input = context.Input(0);
    Dims dims = input.dims();
    if (dims.empty()) throw Error(TF_INVALID_ARGUMENT, "A scalar has no spectrogram.");
    const int64_t samples = dims.back(), step = transform_.Frames(samples) * transform_.bins();
    dims.back() = transform_.Frames(samples);
    dims.push_back(transform_.bins());
    Array output = Array::Uninitialized(TF_FLOAT, dims);
    for (int64_t i = 0, signals = samples ? input.size() / samples : 0; i < signals; ++i) {
      transform_.Run(input.data<float>() + i * samples, samples,
                     reinterpret_cast<float*>(output.data.data()) + i * step);
    }
    context.SetOutput(0, std::move(output));
  }

 private:
  audio::Spectrogram transform_;
};

const bool registered =
    RegisterOp<SpectrogramKernel>({"IoSpectrogram",
                                   {"samples: float"},
                                   {"magnitudes: float"},
                                   {"nfft: int", "window: int", "stride: int"}}) &&
    RegisterOp<DecodeAudioKernel>({"IoDecodeAudio",
                                   {"contents: string", "rate: int64", "channels: int64"},
                                   {"samples: float", "sample_rate: int32"},
                                   {}}) &&
    RegisterOp<DecodeAudioExactKernel>({"IoDecodeAudioExact",
                                        {"contents: string"},
                                        {"samples: dtype"},
                                        {"dtype: {uint8, int16, int32, float, double}"}}) &&
    RegisterOp<AudioDtypeKernel>({"IoAudioDtype", {"contents: string"}, {"dtype: int32"}, {}}) &&
    RegisterOp<EncodeAudioKernel>(
        {"IoEncodeAudio",
         {"samples: T", "rate: int64"},
         {"contents: string"},
         {"format: string", "T: {uint8, int16, int32, float, double}"}}) &&
    RegisterOp<ResampleKernel>(
        {"IoResample",
         {"samples: float", "rate_in: int64", "rate_out: int64", "length: int64"},
         {"resampled: float"},
         {}});

}  // namespace
}  // namespace tfio
