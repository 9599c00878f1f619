// Every format that we have no native decoder for: AAC, MP4, WebM and so on. The other half is
// python/sources/media/ffmpeg_audio.py.

#include <cstring>

#include "tensorflow_io/core/audio/reader.h"
#include "tensorflow_io/core/bridge/bridge.h"

namespace tfio::audio {
namespace {

class FfmpegDecoder : public Decoder {
 public:
  explicit FfmpegDecoder(Bytes& bytes) : bytes_(bytes) {
    const std::string_view contents = bytes.location.empty() ? bytes.View(0, bytes.size) : "";
    std::vector<Array> results;
    try {
      results = CallPython("audio.ffmpeg_open",
                           Arguments(Array::String(bytes.location), Array::String(contents)));
    } catch (const Error& error) {
      if (error.code() != TF_FAILED_PRECONDITION) throw;
      throw Error(error.code(), bytes.name,
                  " is not WAV, FLAC, Vorbis, Opus or MP3, so it takes FFmpeg: ", error.what());
    }
    held_ = std::move(results.at(0));
    info = {results.at(1).int64_at(), held_.dims.at(1), results.at(2).int64_at(), held_.dtype};
    spec_ = results.at(3).string_at();
  }

  void Read(int64_t start, int64_t count, char* out) override {
    const int64_t width = info.frame_bytes();
    while (count > 0) {
      if (start < held_start_ || start >= held_start_ + held_.dims[0]) Fetch(start);
      const int64_t frames = std::min(count, held_start_ + held_.dims[0] - start);
      std::memcpy(out, held_.data.data() + (start - held_start_) * width, frames * width);
      out += frames * width;
      start += frames;
      count -= frames;
    }
  }

 private:
  void Fetch(int64_t frame) {
    auto results = CallPython(
        "source.read", Arguments(Array::String(spec_), Array::Int64(0), Array::Int64(frame)));
    held_start_ = results.at(0).int64_at();
    held_ = std::move(results.at(1));
    if (held_.dtype != info.dtype || held_.dims.at(1) != info.channels || frame < held_start_ ||
        frame >= held_start_ + held_.dims[0]) {
      throw bytes_.Damaged("it changed while being read");
    }
  }

  Bytes& bytes_;
  std::string spec_;
  Array held_;  // Everything, or one block of a long file.
  int64_t held_start_ = 0;
};

}  // namespace

std::unique_ptr<Decoder> OpenWithFfmpeg(Bytes& bytes) {
  return std::make_unique<FfmpegDecoder>(bytes);
}

}  // namespace tfio::audio
