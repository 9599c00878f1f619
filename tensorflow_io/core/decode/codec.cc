#include "tensorflow_io/core/decode/codec.h"

#include <sstream>

#include "tensorflow_io/core/base/error.h"
#include "tensorflow_io/core/base/thread_pool.h"

namespace tfio::decode {

std::unique_ptr<Codec> Codec::Of(const std::string& text, const std::string& asset) {
  std::istringstream settings(text);
  std::string format, kind;
  settings >> format >> kind;
  std::unique_ptr<Codec> codec;
  if (format == "tfio-codec/1") {
    if (kind == "image") codec = ImageCodec(settings);
    if (kind == "audio") codec = AudioCodec(settings);
    if (kind == "tokens") codec = TokensCodec(settings, asset);
  }
  if (!codec || settings.fail()) {
    throw Error(TF_INVALID_ARGUMENT, "'", text,
                "' is not a codec. If a later release saved the graph, upgrade tensorflow-io.");
  }
  return codec;
}

void Codec::DecodeAll(std::vector<Sample>& samples) const {
  ForEach(samples.size(), Cores(), [&](int64_t number) {
    Sample& sample = samples[number];
    try {
      if (sample.fault.empty()) Decode(sample);
    } catch (const Error& error) {
      // A failure that may pass is no fault of the sample. Skipping it would change the order.
      const TF_Code code = error.code();
      if (code != TF_INVALID_ARGUMENT && code != TF_DATA_LOSS && code != TF_NOT_FOUND &&
          code != TF_UNIMPLEMENTED) {
        throw;
      }
      sample.fault = error.what();
    }
  });
}

}  // namespace tfio::decode
