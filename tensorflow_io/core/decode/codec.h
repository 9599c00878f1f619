// Turns the bytes of samples into tensors. python/ops/readers/codecs.py describes each codec as
// text.
#pragma once

#include <istream>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "tensorflow_io/core/base/array.h"

namespace tfio::decode {

struct Sample {
  std::string_view contents;
  // If it is not empty, the contents are those of this local file.
  std::string path;
  // What its random choices are a function of.
  uint64_t key = 0;
  // Its place in the batch, if the codec's shape is fixed. Otherwise the codec fills `result`.
  char* out = nullptr;
  Array result;
  // Why it is bad, if it is.
  std::string fault;
};

class Codec {
 public:
  // `asset` is a file that the codec needs.
  static std::unique_ptr<Codec> Of(const std::string& text, const std::string& asset);
  virtual ~Codec() = default;

  // Notes a fault for each sample that would fail on any try, and throws for any other failure. It
  // passes over samples that have a fault already.
  virtual void DecodeAll(std::vector<Sample>& samples) const;

  TF_DataType dtype = TF_UINT8;
  // That of one sample. A negative size differs from sample to sample.
  Dims shape;

 protected:
  virtual void Decode(Sample&) const {}
};

std::unique_ptr<Codec> ImageCodec(std::istream& settings);
std::unique_ptr<Codec> AudioCodec(std::istream& settings);
std::unique_ptr<Codec> TokensCodec(std::istream& settings, const std::string& tokenizer_file);

}  // namespace tfio::decode
