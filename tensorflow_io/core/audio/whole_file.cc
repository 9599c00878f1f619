// Files that libsndfile is given whole, once the code of their format has checked the framing.

#include "tensorflow_io/core/audio/sndfile.h"

namespace tfio::audio {
namespace {

// libsndfile's numbers for the encodings of samples.
enum Encoding {
  kInt8 = 1,
  kInt24 = 3,
  kInt32 = 4,
  kUint8 = 5,
  kFloat = 6,
  kDouble = 7,
  kALaw = 0x11,
  kImaAdpcm = 0x12,
  kDwvw24 = 0x42,
};
constexpr int kAiff = 0x20000;

TF_DataType DtypeOf(int encoding) {
  if (encoding == kInt8 || encoding == kUint8) return TF_UINT8;
  if (encoding == kInt24 || encoding == kInt32 || encoding == kDwvw24) return TF_INT32;
  return encoding == kFloat ? TF_FLOAT : encoding == kDouble ? TF_DOUBLE : TF_INT16;
}

class WholeFileDecoder : public Decoder {
 public:
  WholeFileDecoder(Bytes& bytes, Splice splice, std::unique_ptr<SndStream> stream)
      : bytes_(bytes),
        splice_(std::move(splice)),
        stream_(std::move(stream)),
        encoding_(stream_->format() & 0xffff) {
    info = stream_->info(DtypeOf(encoding_));
  }

  void Read(int64_t start, int64_t count, char* out) override {
    if (start != stream_->frame()) MoveTo(start);
    stream_->Read(info.dtype, count, out);
  }

  bool WorthSplitting() const override { return CanSeek(); }

 private:
  // In the encodings after A-law, a sample depends on those before it.
  bool CanSeek() const { return encoding_ <= kALaw; }

  void MoveTo(int64_t start) {
    if (CanSeek()) return stream_->Seek(start);
    if (start < stream_->frame() && !(stream_ = SndStream::Open(bytes_, splice_))) {
      throw bytes_.Damaged("its headers changed");
    }
    stream_->Skip(start - stream_->frame());
  }

  Bytes& bytes_;
  const Splice splice_;
  std::unique_ptr<SndStream> stream_;
  const int encoding_;
};

}  // namespace

std::unique_ptr<Decoder> OpenWithSndfile(Bytes& bytes, const Splice& file) {
  auto stream = SndStream::Open(bytes, file);
  // The two libraries differ in the low bits of Apple's ADPCM, and our values are FFmpeg's.
  if (!stream || (stream->format() & 0xfffffff) == (kAiff | kImaAdpcm)) return nullptr;
  return std::make_unique<WholeFileDecoder>(bytes, file, std::move(stream));
}

}  // namespace tfio::audio
