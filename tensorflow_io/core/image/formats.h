// The formats that are so simple that calling a library in Python would cost more than decoding.
#pragma once

#include <optional>

#include "tensorflow_io/core/base/array.h"

namespace tfio::image {

// PBM, PGM or PPM, in text or binary, as [height, width, 1 or 3]. Samples are as stored: uint16
// if the header's maximum is over 255, and otherwise uint8. A bitmap has 0 for black, 255 for
// white.
Array DecodePnm(std::string_view contents, int64_t max_pixels);

// The first page as uint8 RGBA, if it is upright 8-bit grey or RGB, and libtiff has no complaint.
std::optional<Array> DecodePlainTiff(std::string_view contents, int64_t max_pixels);

// Raw BT.601 frames in studio range, as uint8 RGB.
Array DecodeNv12(std::string_view contents, int64_t height, int64_t width);
Array DecodeYuy2(std::string_view contents, int64_t height, int64_t width);

// The EXIF orientation of a JPEG, from 1 to 8, or 0 if it has none.
int64_t JpegOrientation(std::string_view contents);

// The float32 [vertices, 3] of a Wavefront OBJ file.
Array DecodeObj(std::string_view contents);

}  // namespace tfio::image
