#include "tensorflow_io/core/audio/sndfile.h"

#include <algorithm>
#include <cstdio>

#include "tensorflow_io/core/base/shared_library.h"

namespace tfio::audio {
namespace {

constexpr int64_t kChunkFrames = 4096;

Sndfile Load() {
  const SharedLibrary found =
      SharedLibrary::Find({"_soundfile_data/libsndfile*"},
                          {"libsndfile.so.1", "libsndfile.1.dylib"}, "sf_open_virtual");
  if (!found.ok()) {
    throw Error(TF_FAILED_PRECONDITION,
                "This audio format needs libsndfile, which was not found. In a clone of the "
                "tensorflow-io repository, run: pip install \".[audio]\"",
                found.attempts());
  }
  Sndfile library;
  found.Bind("sf_open_virtual", library.open);
  found.Bind("sf_close", library.close);
  found.Bind("sf_error", library.error);
  found.Bind("sf_strerror", library.error_text);
  found.Bind("sf_command", library.command);
  found.Bind("sf_seek", library.seek);
  found.Bind("sf_readf_short", library.read_int16);
  found.Bind("sf_readf_int", library.read_int32);
  found.Bind("sf_readf_float", library.read_float);
  found.Bind("sf_readf_double", library.read_double);
  found.Bind("sf_writef_short", library.write_int16);
  found.Bind("sf_writef_int", library.write_int32);
  found.Bind("sf_writef_float", library.write_float);
  found.Bind("sf_writef_double", library.write_double);
  return library;
}

}  // namespace

const Sndfile& Sndfile::Get() {
  static const Sndfile library = Load();
  return library;
}

int64_t SeekTarget(int64_t offset, int whence, int64_t position, int64_t size) {
  const int64_t base = whence == SEEK_CUR ? position : whence == SEEK_END ? size : 0;
  return base + std::clamp(offset, -base, int64_t{1} << 60);
}

SndStream::SndStream(Bytes& bytes, Splice splice)
    : bytes_(bytes), splice_(std::move(splice)), size_(splice_.header.size()) {
  for (const auto& range : splice_.ranges) ends_.push_back(size_ += range.end - range.start);
  size_ += splice_.filler_bytes;
}

SndStream::~SndStream() {
  if (file_) library_.close(file_);
}

std::unique_ptr<SndStream> SndStream::Open(Bytes& bytes, Splice splice) {
  static SndIo io = {[](void* self) { return static_cast<SndStream*>(self)->size_; },
                     [](int64_t offset, int whence, void* user) {
                       SndStream& self = *static_cast<SndStream*>(user);
                       return self.offset_ = SeekTarget(offset, whence, self.offset_, self.size_);
                     },
                     [](void* out, int64_t count, void* user) {
                       SndStream& self = *static_cast<SndStream*>(user);
                       int64_t done = 0;
                       try {
                         while (!self.failure_ && done < count && self.offset_ < self.size_) {
                           const int64_t more =
                               self.Supply(static_cast<char*>(out) + done, count - done);
                           done += more;
                           self.offset_ += more;
                         }
                       } catch (const std::exception&) {
                         self.failure_ = std::current_exception();
                       }
                       return done;
                     },
                     nullptr, [](void* self) { return static_cast<SndStream*>(self)->offset_; }};
  std::unique_ptr<SndStream> stream(new SndStream(bytes, std::move(splice)));
  stream->file_ = stream->library_.open(&io, Sndfile::kRead, &stream->info_, stream.get());
  if (stream->failure_) std::rethrow_exception(stream->failure_);
  return stream->file_ ? std::move(stream) : nullptr;
}

// Copies from the one piece of the splice that holds the current offset.
int64_t SndStream::Supply(char* out, int64_t count) {
  count = std::min(count, size_ - offset_);
  if (offset_ < static_cast<int64_t>(splice_.header.size())) {
    return splice_.header.copy(out, count, offset_);
  }
  const auto end = std::upper_bound(ends_.begin(), ends_.end(), offset_);
  if (end == ends_.end()) {
    const int64_t into = offset_ - (size_ - splice_.filler_bytes);
    return splice_.filler.copy(out, count, into % splice_.filler.size());
  }
  const int64_t left = *end - offset_;
  count = std::min(count, left);
  bytes_.Copy(splice_.ranges[end - ends_.begin()].end - left, count, out);
  return count;
}

void SndStream::Check(bool complete) {
  if (failure_) std::rethrow_exception(failure_);
  if (library_.error(file_)) {
    throw bytes_.Damaged("its decoder reports \"", library_.error_text(file_), "\"");
  }
  if (!complete) throw bytes_.Damaged("some of its samples are missing");
}

void SndStream::SetOpusRate(int rate) {
  constexpr int kSetOriginalRate = 0x1500, kGetCurrentInfo = 0x1002;
  library_.command(file_, kSetOriginalRate, &rate, sizeof rate);
  library_.command(file_, kGetCurrentInfo, &info_, sizeof info_);
}

void SndStream::Seek(int64_t frame) {
  Check(library_.seek(file_, frame, SEEK_SET) == frame);
  frame_ = frame;
}

void SndStream::Skip(int64_t count) {
  const Buffer scratch(std::min(count, kChunkFrames) * info_.channels * sizeof(float));
  for (; count > 0; count -= kChunkFrames) {
    Read(TF_FLOAT, std::min(count, kChunkFrames), scratch.data());
  }
}

void SndStream::Read(TF_DataType dtype, int64_t count, char* out) {
  const auto read = dtype == TF_FLOAT    ? library_.read_float
                    : dtype == TF_DOUBLE ? library_.read_double
                    : dtype == TF_INT32  ? library_.read_int32
                                         : library_.read_int16;
  // libsndfile has no 8-bit reads.
  std::vector<int16_t> wide(dtype == TF_UINT8 ? kChunkFrames * info_.channels : 0);
  for (; count > 0; count -= kChunkFrames) {
    const int64_t frames = std::min(count, kChunkFrames), samples = frames * info_.channels;
    Check(read(file_, wide.empty() ? static_cast<void*>(out) : wide.data(), frames) == frames);
    if (!wide.empty()) {
      for (int64_t i = 0; i < samples; ++i) out[i] = (wide[i] >> 8) + 128;
    }
    out += samples * SizeOf(dtype);
    frame_ += frames;
  }
}

}  // namespace tfio::audio
