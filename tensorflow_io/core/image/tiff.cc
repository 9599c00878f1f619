#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <cstring>

#include "tensorflow_io/core/base/shared_library.h"
#include "tensorflow_io/core/image/formats.h"

namespace tfio::image {
namespace {

constexpr uint32_t kWidth = 256, kHeight = 257, kBits = 258, kCompression = 259, kPhotometric = 262,
                   kOrientation = 274, kSamples = 277, kPlanar = 284, kTileWidth = 322,
                   kTileHeight = 323, kSampleFormat = 339;
// None, LZW, both numbers of deflate, and PackBits.
constexpr int kPlainCompressions[] = {1, 5, 8, 32946, 32773};

struct Reading {
  std::string_view contents;
  uint64_t at = 0;
  bool is_doubtful = false;
};

using Handler = int (*)(void*, Reading*, const char*, const char*, va_list);
using Transfer = int64_t (*)(Reading*, void*, int64_t);

struct Library {
  void* (*new_options)();
  void (*free_options)(void*);
  void (*on_error)(void*, Handler, Reading*);
  void (*on_warning)(void*, Handler, Reading*);
  void* (*open)(const char*, const char*, Reading*, Transfer, Transfer,
                uint64_t (*)(Reading*, uint64_t, int), int (*)(Reading*), uint64_t (*)(Reading*),
                void*, void*, void*);
  void (*close)(void*);
  int (*field)(void*, uint32_t, ...);
  int (*read_rgba)(void*, uint32_t, uint32_t, void*, int, int);
};

const Library* TheLibrary() {
  static const Library* library = []() -> const Library* {
    const auto found = SharedLibrary::Find({"pillow.libs/libtiff-*"}, {}, "TIFFClientOpenExt");
    if (!found.ok()) return nullptr;
    static Library bound;
    found.Bind("TIFFOpenOptionsAlloc", bound.new_options);
    found.Bind("TIFFOpenOptionsFree", bound.free_options);
    found.Bind("TIFFOpenOptionsSetErrorHandlerExtR", bound.on_error);
    found.Bind("TIFFOpenOptionsSetWarningHandlerExtR", bound.on_warning);
    found.Bind("TIFFClientOpenExt", bound.open);
    found.Bind("TIFFClose", bound.close);
    found.Bind("TIFFGetFieldDefaulted", bound.field);
    found.Bind("TIFFReadRGBAImageOriented", bound.read_rgba);
    return &bound;
  }();
  return library;
}

int64_t Read(Reading* reading, void* out, int64_t count) {
  if (reading->at >= reading->contents.size()) return 0;
  const size_t done = reading->contents.copy(static_cast<char*>(out), count, reading->at);
  reading->at += done;
  return done;
}

uint64_t Size(Reading* reading) { return reading->contents.size(); }

uint64_t Seek(Reading* reading, uint64_t offset, int from) {
  return reading->at = offset + (from == SEEK_CUR   ? reading->at
                                 : from == SEEK_END ? Size(reading)
                                                    : 0);
}

// A GeoTIFF has tags that libtiff does not know, and is none the worse for it.
int OnMessage(void*, Reading* reading, const char*, const char* format, va_list) {
  reading->is_doubtful |= !std::strstr(format, "Unknown field");
  return 1;
}

}  // namespace

std::optional<Array> DecodePlainTiff(std::string_view contents, int64_t max_pixels) {
  const Library* library = TheLibrary();
  if (!library) return {};
  Reading reading{contents};
  const std::unique_ptr<void, void (*)(void*)> options(library->new_options(),
                                                       library->free_options);
  if (!options) return {};
  library->on_error(options.get(), OnMessage, &reading);
  library->on_warning(options.get(), OnMessage, &reading);
  const auto keep_open = [](Reading*) { return 0; };
  const std::unique_ptr<void, void (*)(void*)> tiff(
      library->open("", "rm", &reading, Read, Read, Seek, keep_open, Size, nullptr, nullptr,
                    options.get()),
      library->close);
  if (!tiff || reading.is_doubtful) return {};

  const auto value = [&](uint32_t tag, auto found) -> uint64_t {
    return library->field(tiff.get(), tag, &found) ? found : 0;
  };
  const auto code = [&](uint32_t tag) { return value(tag, uint16_t{}); };
  const auto size = [&](uint32_t tag) { return value(tag, uint32_t{}); };
  const uint64_t height = size(kHeight), width = size(kWidth), limit = max_pixels;
  const bool is_plain = code(kBits) == 8 && code(kSampleFormat) == 1 && code(kOrientation) == 1 &&
                        code(kPlanar) == 1 &&
                        (code(kPhotometric) == 1 || code(kPhotometric) == 2) &&
                        code(kSamples) == 2 * code(kPhotometric) - 1 &&
                        std::count(kPlainCompressions, std::end(kPlainCompressions),
                                   static_cast<int>(code(kCompression)));
  const uint64_t most = std::max(height * width, size(kTileHeight) * size(kTileWidth));
  if (!is_plain || !height || !width || most > limit) return {};
  Array image = Array::Uninitialized(TF_UINT8, {int64_t(height), int64_t(width), 4});
  const bool is_read = library->read_rgba(tiff.get(), width, height, image.data.data(), 1, true);
  if (!is_read || reading.is_doubtful) return {};
  return image;
}

}  // namespace tfio::image
