#include "tensorflow_io/core/idx/gzip_reader.h"

#include <algorithm>

#include "tensorflow_io/core/base/error.h"
#include "tensorflow_io/core/base/shared_library.h"

namespace tfio {

// zlib's z_stream. zlib-ng's zng_stream has the same members up to `message`, and is no larger.
struct GzipReader::Stream {
  const char* next_in;
  uint32_t avail_in;
  size_t total_in;
  char* next_out;
  uint32_t avail_out;
  size_t total_out;
  const char* message;
  void* opaque[7];
};

namespace {

constexpr int kOk = 0, kStreamEnd = 1, kGzipWindow = 16 + 15;

struct Zlib {
  int (*init)(void* stream, int window, const char* version, int size);
  int (*inflate)(void* stream, int flush);
  int (*reset)(void* stream);
  int (*end)(void* stream);
  const char* (*version)();
  int stream_size;
};

Zlib LoadZlib() {
  SharedLibrary library =
      SharedLibrary::Find({"zlib_ng/zlib_ng*.so"}, {"libz-ng.so.2"}, "zng_inflateInit2_");
  const bool ng = library.ok();
  if (!ng) library = SharedLibrary::Find({}, {"libz.so.1", "libz.1.dylib"}, "inflateInit2_");
  if (!library.ok()) {
    throw Error(TF_FAILED_PRECONDITION, "reading gzip needs zlib-ng or zlib; run: pip install ",
                "zlib-ng. Tried:", library.attempts());
  }
  const std::string prefix = ng ? "zng_" : "";
  Zlib zlib;
  library.Bind((prefix + "inflateInit2_").c_str(), zlib.init);
  library.Bind((prefix + "inflate").c_str(), zlib.inflate);
  library.Bind((prefix + "inflateReset").c_str(), zlib.reset);
  library.Bind((prefix + "inflateEnd").c_str(), zlib.end);
  library.Bind(ng ? "zlibng_version" : "zlibVersion", zlib.version);
  zlib.stream_size = ng ? 104 : 112;
  return zlib;
}

const Zlib& TheZlib() {
  static const Zlib zlib = LoadZlib();
  return zlib;
}

}  // namespace

bool GzipReader::IsGzip(const File& file) {
  char magic[2];
  return file.Read(0, magic, 2) == 2 && magic[0] == '\x1f' && magic[1] == '\x8b';
}

GzipReader::GzipReader(const File& file)
    : file_(file), stream_(std::make_unique<Stream>()), input_(128 << 10) {
  static_assert(sizeof(Stream) == 112);
  const Zlib& zlib = TheZlib();
  const int result = zlib.init(stream_.get(), kGzipWindow, zlib.version(), zlib.stream_size);
  if (result != kOk) throw Error(TF_INTERNAL, file_.name(), ": zlib did not start: ", result);
}

GzipReader::~GzipReader() { TheZlib().end(stream_.get()); }

bool GzipReader::Refill() {
  if (stream_->avail_in == 0) {
    stream_->next_in = input_.data();
    stream_->avail_in = file_.Read(file_offset_, input_.data(), input_.size());
    file_offset_ += stream_->avail_in;
  }
  return stream_->avail_in != 0;
}

// `cat a.gz b.gz` and bgzip give several members, and block devices pad with zeros.
bool GzipReader::StartNextMember() {
  for (; Refill(); ++stream_->next_in, --stream_->avail_in) {
    if (*stream_->next_in == 0) continue;
    TheZlib().reset(stream_.get());
    between_members_ = false;
    return true;
  }
  return false;
}

size_t GzipReader::Read(char* out, size_t bytes) {
  size_t done = 0;
  while (done < bytes && (!between_members_ || StartNextMember())) {
    const bool has_input = Refill();
    stream_->next_out = out + done;
    stream_->avail_out = std::min<size_t>(bytes - done, 1 << 30);
    const int result = TheZlib().inflate(stream_.get(), 0);
    done = stream_->next_out - out;
    between_members_ = result == kStreamEnd;
    if (result == kOk || result == kStreamEnd) continue;
    throw Error(TF_DATA_LOSS, file_.name(),
                has_input
                    ? Concat(": the gzip data is damaged (",
                             stream_->message ? stream_->message : "no detail", ")")
                    : Concat(" is cut short: the gzip data stops after ", file_offset_, " bytes"),
                ". Download or copy it again.");
  }
  position_ += done;
  return done;
}

}  // namespace tfio
