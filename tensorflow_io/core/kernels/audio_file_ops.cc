// The ops that read audio by path or URL: IoOpenAudio, IoReadAudio and IoReadAudioClips.

#include <algorithm>

#include "tensorflow_io/core/abi/op.h"
#include "tensorflow_io/core/audio/clip.h"
#include "tensorflow_io/core/audio/files.h"
#include "tensorflow_io/core/base/thread_pool.h"

namespace tfio {
namespace {

// Threads for one batch of remote files, which mostly wait.
constexpr int kRemoteThreads = 16;

class OpenAudioKernel {
 public:
  // `expected_dtype` is a TF_DataType, or 0 for any.
  explicit OpenAudioKernel(const Attributes& attributes)
      : expected_(attributes.Int("expected_dtype")) {}

  static void InferShapes(Shapes& shapes) {
    shapes.RequireRank(0, 0);
    shapes.SetOutput(0, {});
    shapes.SetOutput(1, {2});
    shapes.SetOutput(2, {});
    shapes.SetOutput(3, {});
  }

  void Compute(Context& context) const {
    const auto file = audio::OpenFile(std::string(context.StringInput(0, "filename")));
    audio::RequireDtype(file.name, file.info, expected_);
    context.SetOutput(0, Array::String(file.spec));
    const Tensor shape = context.Allocate(1, {2});
    shape.data<int64_t>()[0] = file.info.frames;
    shape.data<int64_t>()[1] = file.info.channels;
    *context.Allocate(2, {}).data<int32_t>() = file.info.rate;
    *context.Allocate(3, {}).data<int32_t>() = file.info.dtype;
  }

 private:
  int64_t expected_;
};

struct ReadAudioKernel {
  static void InferShapes(Shapes& shapes) { shapes.SetOutput(0, {-1, -1}); }

  void Compute(Context& context) const {
    context.SetOutput(
        0, audio::ReadFile(context.StringInput(0, "spec"), context.Int64Input(1, "start"),
                           context.Int64Input(2, "stop"), context.Int64Input(3, "step"),
                           context.output_type(0)));
  }
};

class ReadAudioClipsKernel {
 public:
  explicit ReadAudioClipsKernel(const Attributes& attributes)
      : shape_{attributes.Int("rate"), attributes.Int("channels"), attributes.Int("frames")},
        convert_rate_(attributes.Bool("convert_rate")) {}

  static void InferShapes(Shapes& shapes) {
    shapes.RequireRank(0, 1);
    shapes.SetOutput(0, {-1, -1, -1});
  }

  void Compute(Context& context) const {
    const Tensor input = context.Input(0, "locations", 1);
    const TString* locations = input.data<TString>();
    const int64_t count = input.size();
    std::vector<Clip> clips(count);
    const bool local = !count || audio::IsLocal(locations[0].view());
    ForEach(count, local ? Cores() : kRemoteThreads,
            [&](int64_t i) { clips[i] = Read(std::string(locations[i].view())); });
    context.SetOutput(0, Stack(clips));
  }

 private:
  struct Clip {
    std::string name;
    Array samples;
  };

  Clip Read(const std::string& location) const {
    audio::Reader reader(audio::BytesAt(location));
    if (!convert_rate_ && reader.info().rate != shape_.rate) {
      throw Error(TF_INVALID_ARGUMENT, reader.bytes().name, " is at ", reader.info().rate,
                  " Hz, but the first file is at ", shape_.rate,
                  ". Pass rate= to bring them all to one rate.");
    }
    return {reader.bytes().name, audio::ReadClip(reader, shape_)};
  }

  static Array Stack(const std::vector<Clip>& clips) {
    const Dims dims = clips.empty() ? Dims{0, 0} : clips[0].samples.dims;
    Array batch = Array::Uninitialized(TF_FLOAT, {int64_t(clips.size()), dims[0], dims[1]});
    char* out = batch.data.data();
    for (const auto& [name, samples] : clips) {
      if (samples.dims != dims) {
        throw Error(TF_INVALID_ARGUMENT, "Cannot batch ", name, " of shape ",
                    Describe(samples.dims), " with ", clips[0].name, " of shape ", Describe(dims),
                    ". Pass duration_seconds= and channels=, or use padded_batch.");
      }
      out = std::copy_n(samples.data.data(), samples.data.size(), out);
    }
    return batch;
  }

  audio::ClipShape shape_;
  bool convert_rate_;
};

const bool registered =
    RegisterOp<OpenAudioKernel>({"IoOpenAudio",
                                 {"location: string"},
                                 {"spec: string", "shape: int64", "rate: int32", "dtype: int32"},
                                 {"expected_dtype: int = 0"},
                                 State::kBoth}) &&
    RegisterOp<ReadAudioKernel>({"IoReadAudio",
                                 {"spec: string", "start: int64", "stop: int64", "step: int64"},
                                 {"samples: dtype"},
                                 {"dtype: {uint8, int16, int32, float, double}"},
                                 State::kBoth}) &&
    RegisterOp<ReadAudioClipsKernel>(
        {"IoReadAudioClips",
         {"locations: string"},
         {"clips: float"},
         {"rate: int", "channels: int", "frames: int", "convert_rate: bool"},
         State::kBoth});

}  // namespace
}  // namespace tfio
