#include <atomic>
#include <cstring>

#include "tensorflow_io/core/audio/clip.h"
#include "tensorflow_io/core/decode/codec.h"

namespace tfio::decode {
namespace {

class Sounds : public Codec {
 public:
  explicit Sounds(std::istream& settings) {
    settings >> clip_.rate >> clip_.frames >> clip_.channels;
    dtype = TF_FLOAT, shape = {clip_.frames, clip_.channels};
  }

 private:
  void Decode(Sample& sample) const override {
    audio::Reader reader(sample.path.empty() ? audio::BytesInMemory(sample.contents)
                                             : audio::BytesAt(sample.path));
    // Nothing in the samples would tell that they are at different rates.
    const int64_t rate = reader.info().rate;
    int64_t first = 0;
    if (clip_.rate < 0 && !first_rate_.compare_exchange_strong(first, rate) && first != rate) {
      throw Error(TF_FAILED_PRECONDITION, reader.bytes().name, " is at ", rate,
                  " Hz, but another is at ", first, ". Pass rate= to bring them all to one rate.");
    }
    Array samples = audio::ReadClip(reader, clip_);
    if (sample.out) {
      std::memcpy(sample.out, samples.data.data(), samples.data.size());
    } else {
      sample.result = std::move(samples);
    }
  }

  audio::ClipShape clip_;
  mutable std::atomic<int64_t> first_rate_{0};
};

}  // namespace

std::unique_ptr<Codec> AudioCodec(std::istream& settings) {
  return std::make_unique<Sounds>(settings);
}

}  // namespace tfio::decode
