#include "tensorflow_io/core/base/error.h"
#include "tensorflow_io/core/image/formats.h"

namespace tfio::image {
namespace {

constexpr int kApp1 = 0xe1, kStartOfScan = 0xda, kEndOfImage = 0xd9;
constexpr uint32_t kOrientation = 0x0112, kLong = 4;

uint32_t Number(std::string_view data, size_t start, size_t size, bool little = false) {
  if (start + size > data.size()) {
    throw Error(TF_INVALID_ARGUMENT,
                "The JPEG's header is cut short or damaged. Download or copy it again.");
  }
  uint32_t value = 0;
  for (size_t i = 0; i < size; ++i) {
    value = value << 8 | static_cast<uint8_t>(data[start + (little ? size - 1 - i : i)]);
  }
  return value;
}

// EXIF is a TIFF file: byte order, 42, and the offset of a list of 12-byte entries.
// Cameras and editors leave it malformed in pictures that are whole, which then have no
// orientation.
int64_t OrientationIn(std::string_view tiff) {
  if (tiff.size() < 8) return 0;
  const bool little = tiff[0] == 'I';
  size_t entry = size_t{Number(tiff, 4, 4, little)} + 2;
  if (entry > tiff.size()) return 0;
  for (uint32_t left = Number(tiff, entry - 2, 2, little); left-- && entry + 12 <= tiff.size();
       entry += 12) {
    if (Number(tiff, entry, 2, little) != kOrientation) continue;
    const size_t size = Number(tiff, entry + 2, 2, little) == kLong ? 4 : 2;
    const uint32_t value = Number(tiff, entry + 8, size, little);
    return value <= 8 ? value : 0;
  }
  return 0;
}

}  // namespace

int64_t JpegOrientation(std::string_view contents) {
  // Programs pass every picture of a folder, so another format simply has none.
  if (contents.substr(0, 2) != "\xff\xd8") return 0;
  for (size_t at = 2;;) {
    // Decoders skip stray bytes between segments.
    while (Number(contents, at, 1) != 0xff || Number(contents, at + 1, 1) % 0xff == 0) ++at;
    const int marker = Number(contents, at + 1, 1);
    if (marker == kStartOfScan || marker == kEndOfImage) return 0;
    const size_t size = Number(contents, at + 2, 2);
    Number(contents, at + 2 + size, 0);
    const std::string_view segment = contents.substr(at + 2, size);
    if (marker == kApp1 && size >= 8 && segment.substr(2, 5) == std::string_view("Exif", 5)) {
      return OrientationIn(segment.substr(8));
    }
    at += 2 + size;
  }
}

}  // namespace tfio::image
