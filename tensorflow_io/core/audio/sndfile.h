// libsndfile, which we open at run time: the copy in the soundfile wheel, or else the system's.
#pragma once

#include <exception>
#include <memory>
#include <string>
#include <vector>

#include "tensorflow_io/core/audio/reader.h"

namespace tfio::audio {

// The declarations and numbers below are those of libsndfile's stable C interface.
struct SndInfo {
  int64_t frames;
  int rate, channels, format, sections, seekable;
};

struct SndIo {
  int64_t (*length)(void*);
  int64_t (*seek)(int64_t, int, void*);
  int64_t (*read)(void*, int64_t, void*);
  int64_t (*write)(const void*, int64_t, void*);
  int64_t (*tell)(void*);
};

struct Sndfile {
  static constexpr int kRead = 0x10, kWrite = 0x20;

  // Throws if there is no libsndfile.
  static const Sndfile& Get();

  void* (*open)(SndIo*, int mode, SndInfo*, void* user);
  int (*close)(void*);
  int (*error)(void*);
  const char* (*error_text)(void*);
  int (*command)(void*, int command, void* data, int size);
  int64_t (*seek)(void*, int64_t frame, int whence);
  int64_t (*read_int16)(void*, void*, int64_t frames);
  int64_t (*read_int32)(void*, void*, int64_t frames);
  int64_t (*read_float)(void*, void*, int64_t frames);
  int64_t (*read_double)(void*, void*, int64_t frames);
  int64_t (*write_int16)(void*, const void*, int64_t frames);
  int64_t (*write_int32)(void*, const void*, int64_t frames);
  int64_t (*write_float)(void*, const void*, int64_t frames);
  int64_t (*write_double)(void*, const void*, int64_t frames);
};

// Where a seek callback lands.
int64_t SeekTarget(int64_t offset, int whence, int64_t position, int64_t size);

// A file as libsndfile is to see it: `header`, ranges of the real one, and then `filler` repeated.
struct Splice {
  struct Range {
    int64_t start, end;
  };
  std::string header;
  std::vector<Range> ranges;
  std::string filler = {};
  int64_t filler_bytes = 0;
};

// A running decoder.
class SndStream {
 public:
  // Null if libsndfile refuses the stream.
  static std::unique_ptr<SndStream> Open(Bytes& bytes, Splice splice);
  SndStream(const SndStream&) = delete;
  SndStream& operator=(const SndStream&) = delete;
  ~SndStream();

  Info info(TF_DataType dtype) const { return {info_.frames, info_.channels, info_.rate, dtype}; }
  int format() const { return info_.format; }
  // The number of the next frame, and how far into the splice the decoder has read.
  int64_t frame() const { return frame_; }
  int64_t offset() const { return offset_; }

  // Has Opus decoded at this rate, whatever its header suggests. It must come before any read.
  void SetOpusRate(int rate);

  // All three throw unless they do all that is asked.
  void Seek(int64_t frame);
  void Skip(int64_t count);
  void Read(TF_DataType dtype, int64_t count, char* out);

 private:
  SndStream(Bytes& bytes, Splice splice);
  int64_t Supply(char* out, int64_t count);
  void Check(bool complete);

  const Sndfile& library_ = Sndfile::Get();
  Bytes& bytes_;
  const Splice splice_;
  std::vector<int64_t> ends_;  // Of each range, as offsets in the splice.
  int64_t size_, offset_ = 0, frame_ = 0;
  std::exception_ptr failure_;  // Of a read. It cannot pass through libsndfile's C.
  SndInfo info_ = {};
  void* file_ = nullptr;
};

// Leaves all of `file` to libsndfile. Null if that refuses it, or it is one for FFmpeg.
std::unique_ptr<Decoder> OpenWithSndfile(Bytes& bytes, const Splice& file);

}  // namespace tfio::audio
