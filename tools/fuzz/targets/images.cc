// The first byte of the input chooses the format.

#include "tensorflow_io/core/image/formats.h"
#include "tensorflow_io/core/records/libsvm.h"
#include "tools/fuzz/targets/fuzzer.h"

void tfio::Parse(std::string_view data) {
  if (data.size() < 3) return;
  const int64_t height = static_cast<uint8_t>(data[1]), width = static_cast<uint8_t>(data[2]);
  switch (data[0]) {
    case 'P':
      image::DecodePnm(data, 1 << 22);
      break;
    case '\xff':
      image::JpegOrientation(data);
      break;
    case 'N':
      image::DecodeNv12(data.substr(3), height, width);
      break;
    case 'Y':
      image::DecodeYuy2(data.substr(3), height, width);
      break;
    case 'L':
      records::DecodeLibsvm({data.substr(3), "1"}, {1, 2}, 99, height % 2 ? TF_FLOAT : TF_INT32,
                            width % 2 ? TF_DOUBLE : TF_INT64);
      break;
    default:
      image::DecodeObj(data);
  }
}
