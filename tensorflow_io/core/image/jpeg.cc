#include "tensorflow_io/core/image/jpeg.h"

#include <algorithm>
#include <csetjmp>
#include <cstring>

#include "tensorflow_io/core/base/shared_library.h"

namespace tfio::image {
namespace {

// The start of libjpeg's jpeg_decompress_struct. The library refuses a wrong version or size.
constexpr int kVersion = 62, kStructBytes = 632;
constexpr int kGrey = 1, kRgb = 2, kYcbcr = 3, kRgba = 12;

struct Decompressor {
  struct Errors* errors;
  void *memory, *progress, *client_data;
  int is_decompressor, global_state;
  void* source;
  unsigned image_width, image_height;
  int components, stored_colors, out_colors;
  unsigned scale_numerator, scale_denominator;
  double gamma;
  int settings[12];
  unsigned output_width, output_height;
  char rest[kStructBytes];
};

struct Errors {
  void (*error_exit)(Decompressor*);
  void (*emit_message)(Decompressor*, int);
  void (*output_message)(Decompressor*);
  void (*format_message)(Decompressor*, char*);
  char rest[256];
  std::jmp_buf escape;
};

struct Library {
  Errors* (*std_error)(Errors*);
  void (*create)(Decompressor*, int, size_t);
  void (*destroy)(Decompressor*);
  void (*from_memory)(Decompressor*, const char*, unsigned long);
  int (*read_header)(Decompressor*, int);
  int (*has_multiple_scans)(Decompressor*);
  int (*start)(Decompressor*);
  void (*crop)(Decompressor*, unsigned*, unsigned*);
  unsigned (*skip)(Decompressor*, unsigned);
  unsigned (*read)(Decompressor*, char**, unsigned);
};

const Library* TheLibrary() {
  static const Library* library = []() -> const Library* {
    const auto found =
        SharedLibrary::Find({"pillow.libs/libjpeg-*.so.62*", "PIL/.dylibs/libjpeg.62*"},
                            {"libjpeg.so.62"}, "jpeg_crop_scanline");
    if (!found.ok()) return nullptr;
    static Library bound;
    found.Bind("jpeg_std_error", bound.std_error);
    found.Bind("jpeg_CreateDecompress", bound.create);
    found.Bind("jpeg_destroy_decompress", bound.destroy);
    found.Bind("jpeg_mem_src", bound.from_memory);
    found.Bind("jpeg_read_header", bound.read_header);
    found.Bind("jpeg_has_multiple_scans", bound.has_multiple_scans);
    found.Bind("jpeg_start_decompress", bound.start);
    found.Bind("jpeg_crop_scanline", bound.crop);
    found.Bind("jpeg_skip_scanlines", bound.skip);
    found.Bind("jpeg_read_scanlines", bound.read);
    return &bound;
  }();
  return library;
}

void Escape(Decompressor* decompressor) { std::longjmp(decompressor->errors->escape, 1); }

// After these warnings libjpeg paints over what is missing. A file that lacks only its end marker
// is whole, but of a progressive one that cannot be known.
void OnMessage(Decompressor* decompressor, int level) {
  if (level >= 0) return;
  char text[200];
  decompressor->errors->format_message(decompressor, text);
  for (const char* loss : {"end of data segment", "instead of RST", " code", "progression"}) {
    if (std::strstr(text, loss)) Escape(decompressor);
  }
  if (std::strstr(text, "end of JPEG file") && *static_cast<bool*>(decompressor->client_data)) {
    Escape(decompressor);
  }
}

}  // namespace

struct Jpeg::State {
  Decompressor decompressor{};
  Errors errors{};
  bool is_progressive = false;

  // No object with a destructor may be alive in `calls` while libjpeg runs.
  template <typename Calls>
  __attribute__((noinline)) bool Try(Calls calls) {
    if (setjmp(errors.escape)) return false;
    calls(*TheLibrary(), &decompressor);
    return true;
  }
};

Jpeg::Jpeg(std::string_view contents) : contents_(contents), state_(new State) {}

Jpeg::~Jpeg() {
  if (state_->decompressor.memory) TheLibrary()->destroy(&state_->decompressor);
}

int64_t Jpeg::height() const { return state_->decompressor.image_height; }
int64_t Jpeg::width() const { return state_->decompressor.image_width; }
bool Jpeg::is_progressive() const { return state_->is_progressive; }

bool Jpeg::ReadHeader() {
  if (contents_.substr(0, 2) != "\xff\xd8" || !TheLibrary()) return false;
  const bool is_read = state_->Try([this](const Library& library, Decompressor* jpeg) {
    jpeg->errors = library.std_error(&state_->errors);
    jpeg->errors->error_exit = Escape, jpeg->errors->emit_message = OnMessage;
    jpeg->client_data = &state_->is_progressive;
    library.create(jpeg, kVersion, kStructBytes);
    library.from_memory(jpeg, contents_.data(), contents_.size());
    library.read_header(jpeg, true);
    state_->is_progressive = library.has_multiple_scans(jpeg);
  });
  const int colors = state_->decompressor.stored_colors;
  return is_read && (colors == kGrey || colors == kRgb || colors == kYcbcr);
}

bool Jpeg::Decode(int shrink, int channels, Region& region, Array& pixels) {
  const int64_t rows = (height() + shrink - 1) / shrink, columns = (width() + shrink - 1) / shrink;
  // A file that may be cut short is read to its end, so that no crop can hide that.
  const bool has_end = contents_.substr(contents_.size() - 2) == "\xff\xd9";
  if (!has_end) region.bottom = rows;
  // Colour is interpolated from its neighbours, which the edge of a region lacks.
  unsigned left = std::max<int64_t>(0, region.left - 2);
  unsigned count = std::min(columns, region.right + 2) - left;
  const bool has_started = state_->Try([&](const Library& library, Decompressor* jpeg) {
    jpeg->out_colors = channels == 1 ? kGrey : channels == 3 ? kRgb : kRgba;
    jpeg->scale_numerator = 1, jpeg->scale_denominator = shrink;
    library.start(jpeg);
  });
  // A lossless file is not scaled.
  const Decompressor& found = state_->decompressor;
  if (!has_started || found.output_height != rows || found.output_width != columns) return false;
  if (!state_->Try([&](const Library& library, Decompressor* jpeg) {
        library.crop(jpeg, &left, &count);
        if (region.top) library.skip(jpeg, region.top);
      })) {
    return false;
  }
  region.left = left, region.right = left + count;
  pixels = Array::Uninitialized(TF_UINT8, {region.bottom - region.top, count, channels});
  std::vector<char*> lines(pixels.dims[0]);
  for (size_t y = 0; y < lines.size(); ++y) lines[y] = pixels.data.data() + y * count * channels;
  return state_->Try([&](const Library& library, Decompressor* jpeg) {
    for (size_t done = 0, more; done < lines.size(); done += more) {
      if (!(more = library.read(jpeg, &lines[done], lines.size() - done))) Escape(jpeg);
    }
  });
}

}  // namespace tfio::image
