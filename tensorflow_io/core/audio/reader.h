// Sample-exact reading of any audio file.
//
// Note [We read the framing]
// libsndfile decodes the compressed formats, but takes a file that is cut short for a shorter one,
// guesses the length of an MP3, and seeks to the wrong sample near the end of MP3 and Vorbis. So
// each format's framing is read here, to learn the true length and to find damage, and libsndfile
// is handed a clean stream.
#pragma once

#include <memory>
#include <string_view>

#include "tensorflow_io/core/audio/bytes.h"
#include "tensorflow_io/core/base/array.h"

namespace tfio::audio {

struct Info {
  int64_t frames = 0, channels = 0, rate = 0;
  // uint8 (silence is 128), int16, int32 (filled from the top), float32 or float64.
  TF_DataType dtype = TF_FLOAT;

  int64_t frame_bytes() const { return channels * SizeOf(dtype); }
};

class Decoder {
 public:
  virtual ~Decoder() = default;
  // Writes `count` interleaved frames, all of which exist. After it throws, it is not used again.
  virtual void Read(int64_t start, int64_t count, char* out) = 0;

  // Whether decoding is slow, and gives the same samples after a seek as without one.
  virtual bool WorthSplitting() const { return false; }

  Info info;
};

// Each takes the offset of the format's first byte, and gives null for a file that it leaves to
// the next. `bytes` must outlive the result.
std::unique_ptr<Decoder> OpenWav(Bytes& bytes, int64_t start);
std::unique_ptr<Decoder> OpenAiff(Bytes& bytes, int64_t start);
std::unique_ptr<Decoder> OpenAu(Bytes& bytes, int64_t start);
std::unique_ptr<Decoder> OpenFlac(Bytes& bytes, int64_t start);
std::unique_ptr<Decoder> OpenOgg(Bytes& bytes, int64_t start);
std::unique_ptr<Decoder> OpenMp3(Bytes& bytes, int64_t start);
std::unique_ptr<Decoder> OpenWithFfmpeg(Bytes& bytes);

// For one thread at a time.
class Reader {
 public:
  // The format is told by the content, never by the name.
  explicit Reader(std::unique_ptr<Bytes> bytes);

  const Info& info() const { return decoder_->info; }
  const Bytes& bytes() const { return *bytes_; }
  // [count, channels], in the file's dtype: frames start, start + step, and so on.
  Array Read(int64_t start, int64_t count, int64_t step = 1);

 private:
  void ReadInParallel(int64_t start, int64_t count, char* out);

  std::unique_ptr<Bytes> bytes_;
  std::unique_ptr<Decoder> decoder_;
};

// Like Array::Uninitialized, but refuses more than TFIO_DECODE_LIMIT_BYTES, blaming `name`.
Array AllocateSamples(std::string_view name, TF_DataType dtype, Dims dims);
// Integers are scaled so that their range becomes [-1, 1).
Array ToFloat(Array samples);

}  // namespace tfio::audio
