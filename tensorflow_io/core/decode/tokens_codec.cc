// Its other half is python/sources/tokens.py.

#include "tensorflow_io/core/bridge/bridge.h"
#include "tensorflow_io/core/decode/codec.h"

namespace tfio::decode {
namespace {

class Tokens : public Codec {
 public:
  Tokens(std::istream& settings, std::string file) : file_(std::move(file)) {
    settings >> digest_ >> adds_special_tokens_;
    dtype = TF_INT32, shape = {-1};
  }

  void DecodeAll(std::vector<Sample>& samples) const override {
    const int64_t count = samples.size();
    std::vector<std::string_view> texts;
    for (const Sample& sample : samples) texts.push_back(sample.contents);
    const auto results =
        CallPython("text.tokens",
                   Arguments(Array::String(file_), Array::String(digest_),
                             Array::Int64(adds_special_tokens_), Array::Strings({count}, texts)));
    const Array &tokens = results.at(0), &splits = results.at(1), &faults = results.at(2);
    for (int64_t i = 0; i < count; ++i) {
      const int64_t first = splits.int64_at(i), length = splits.int64_at(i + 1) - first;
      samples[i].result = {dtype, {length}, Buffer(tokens.data.data() + 4 * first, 4 * length), {}};
      samples[i].fault = faults.string_at(i);
    }
  }

 private:
  std::string file_, digest_;
  bool adds_special_tokens_ = false;
};

}  // namespace

std::unique_ptr<Codec> TokensCodec(std::istream& settings, const std::string& tokenizer_file) {
  return std::make_unique<Tokens>(settings, tokenizer_file);
}

}  // namespace tfio::decode
