// IoDecodeSamples: decodes one sample or a batch of them. Its other half is
// python/sources/samples.py, which fetches remote files and says where a bad sample is from.

#include <algorithm>
#include <atomic>
#include <cstring>

#include "tensorflow_io/core/abi/op.h"
#include "tensorflow_io/core/bridge/bridge.h"
#include "tensorflow_io/core/decode/codec.h"

namespace tfio {
namespace {

using decode::Sample;
using Texts = std::vector<std::string_view>;

// With nothing but bad samples, a dataset that repeats would never give an element.
constexpr int64_t kMostSkippedInARow = 10000;

// A scalar stands for every sample.
template <typename T>
const T& At(const Tensor& tensor, int64_t count, int64_t index) {
  if (tensor.rank() && tensor.size() != count) {
    throw Error(TF_INVALID_ARGUMENT, "the inputs of IoDecodeSamples differ in length");
  }
  return tensor.data<T>()[tensor.rank() ? index : 0];
}

Texts TextsOf(const Tensor& tensor, int64_t count) {
  Texts texts(count);
  for (int64_t i = 0; i < count; ++i) texts[i] = At<TString>(tensor, count, i).view();
  return texts;
}

Array Picked(const Texts& texts, const std::vector<int64_t>& numbers) {
  Texts picked;
  for (const int64_t number : numbers) picked.push_back(texts[number]);
  return Array::Strings({int64_t(picked.size())}, picked);
}

class DecodeSamplesKernel {
 public:
  explicit DecodeSamplesKernel(const Attributes& attributes)
      : codec_(decode::Codec::Of(attributes.String("codec"), attributes.String("asset"))),
        column_(attributes.String("column")),
        token_(attributes.String("token")),
        skips_(attributes.Bool("skip")) {}

  static void InferShapes(Shapes&) {}

  // Samples of a fixed shape are stacked, and others joined. A bad one has the length -1.
  void Compute(Context& context) const {
    const Tensor given = context.Input(0), named = context.Input(1), from = context.Input(2);
    const Tensor keys = context.Input(3);
    if (context.output_type(0) != codec_->dtype) {
      throw Error(TF_INVALID_ARGUMENT, "this codec gives ", NameOf(codec_->dtype));
    }
    const int64_t count = from.size();
    const Texts contents = TextsOf(given, count), paths = TextsOf(named, count);
    const Texts origins = TextsOf(from, count);
    std::vector<Sample> samples(count);
    for (int64_t i = 0; i < count; ++i) {
      samples[i].contents = contents[i], samples[i].key = At<int64_t>(keys, count, i);
    }

    const Dims& shape = codec_->shape;
    const bool is_fixed = *std::min_element(shape.begin(), shape.end()) >= 0;
    const int64_t bytes = is_fixed ? ElementCount(shape) * SizeOf(codec_->dtype) : 0;
    Array batch;
    if (is_fixed) {
      Dims dims = from.dims();
      dims.insert(dims.end(), shape.begin(), shape.end());
      batch = Array::Uninitialized(codec_->dtype, dims);
      for (int64_t i = 0; i < count; ++i) samples[i].out = batch.data.data() + i * bytes;
    }
    {
      const WithoutGil without_gil;
      const std::vector<Array> fetched = Locate(paths, origins, samples);
      codec_->DecodeAll(samples);
      Report(paths, origins, samples);
    }

    const Tensor lengths = context.Allocate(1, from.dims());
    for (int64_t i = 0; i < count; ++i) {
      const bool is_bad = !samples[i].fault.empty();
      lengths.data<int64_t>()[i] = is_bad ? -1 : is_fixed ? shape[0] : samples[i].result.dims[0];
      if (is_bad && is_fixed) std::memset(samples[i].out, 0, bytes);
    }
    context.SetOutput(0, is_fixed ? std::move(batch) : Joined(samples));
  }

 private:
  // Finds the samples that are files. It gives what their contents point into.
  static std::vector<Array> Locate(const Texts& paths, const Texts& origins,
                                   std::vector<Sample>& samples) {
    std::vector<int64_t> wanted;
    for (size_t i = 0; i < samples.size(); ++i) {
      if (!samples[i].contents.empty() || paths[i].empty()) continue;
      const bool is_local = paths[i][0] == '/' && origins[i].substr(0, 1) == "/";
      is_local ? void(samples[i].path = paths[i]) : wanted.push_back(i);
    }
    if (wanted.empty()) return {};
    auto found =
        CallPython("sample.fetch", Arguments(Picked(paths, wanted), Picked(origins, wanted)));
    for (size_t i = 0; i < wanted.size(); ++i) {
      Sample& sample = samples[wanted[i]];
      sample.path = found.at(0).string_at(i), sample.contents = found.at(1).string_at(i);
      sample.fault = found.at(2).string_at(i);
    }
    return found;
  }

  void Report(const Texts& paths, const Texts& origins, const std::vector<Sample>& samples) const {
    std::vector<int64_t> bad;
    Texts faults;
    for (size_t i = 0; i < samples.size(); ++i) {
      faults.push_back(samples[i].fault);
      if (!faults.back().empty()) bad.push_back(i);
    }
    if (bad.size() < samples.size()) skipped_in_a_row_ = 0;
    if (bad.empty()) return;
    const bool is_hopeless =
        (skipped_in_a_row_ += bad.size()) > kMostSkippedInARow && bad.size() == samples.size();
    const char* action = !skips_ ? "error" : is_hopeless ? "give up" : "skip";
    CallPython("sample.report",
               Arguments(Array::String(token_), Array::String(column_), Array::String(action),
                         Picked(paths, bad), Picked(origins, bad), Picked(faults, bad)));
  }

  Array Joined(std::vector<Sample>& samples) const {
    if (samples.size() == 1 && samples[0].fault.empty()) return std::move(samples[0].result);
    Dims dims = codec_->shape;
    if (samples.size() > 1 &&
        std::any_of(dims.begin() + 1, dims.end(), [](int64_t size) { return size < 0; })) {
      throw Error(TF_INVALID_ARGUMENT, "samples of any shape are decoded one at a time");
    }
    for (int64_t& size : dims) size = std::max<int64_t>(size, 0);
    for (const Sample& sample : samples)
      dims[0] += sample.fault.empty() ? sample.result.dims[0] : 0;
    Array joined = Array::Uninitialized(codec_->dtype, dims);
    char* out = joined.data.data();
    for (const Sample& sample : samples) {
      if (!sample.fault.empty()) continue;
      out = std::copy_n(sample.result.data.data(), sample.result.data.size(), out);
    }
    return joined;
  }

  std::unique_ptr<const decode::Codec> codec_;
  std::string column_, token_;
  bool skips_;
  mutable std::atomic<int64_t> skipped_in_a_row_{0};
};

const bool registered = RegisterOp<DecodeSamplesKernel>(
    {"IoDecodeSamples",
     {"contents: string", "paths: string", "origins: string", "keys: int64"},
     {"values: dtype", "lengths: int64"},
     {"dtype: type", "codec: string", "asset: string", "column: string", "token: string",
      "skip: bool"}});

}  // namespace
}  // namespace tfio
