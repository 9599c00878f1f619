#include <algorithm>

#include "tensorflow_io/core/base/error.h"
#include "tensorflow_io/core/base/number.h"
#include "tensorflow_io/core/image/formats.h"

namespace tfio::image {

Array DecodeObj(std::string_view contents) {
  if (contents.substr(0, 3) == "\xef\xbb\xbf") contents.remove_prefix(3);
  const char *at = contents.data(), *const end = at + contents.size();
  const auto ends_line = [](char c) { return c == '\n' || c == '\r'; };
  const auto word = [&] {
    while (at != end) {
      if (*at == '\\' && end - at > 1 && ends_line(at[1])) {
        at += end - at > 2 && at[1] == '\r' && at[2] == '\n' ? 3 : 2;
      } else if (*at == ' ' || *at == '\t') {
        ++at;
      } else {
        break;
      }
    }
    const char* const first = at;
    while (at != end && static_cast<uint8_t>(*at) > ' ' && *at != '#') ++at;
    return std::string_view(first, at - first);
  };

  std::vector<float> values;
  bool has_statement = false;
  for (int64_t line = 1; at != end; ++line) {
    const std::string_view keyword = word();
    has_statement |= !keyword.empty();
    for (int i = 0; keyword == "v" && i < 3; ++i) {
      double value;
      if (!ParseReal(word(), value)) {
        throw Error(TF_INVALID_ARGUMENT, "Cannot decode the OBJ file: the vertex on line ", line,
                    " does not have three numbers.");
      }
      values.push_back(value);
    }
    at = std::find_if(at, end, ends_line);
    if (at != end && *at++ == '\r' && at != end && *at == '\n') ++at;
  }
  // Some exporters end the file with zero bytes.
  const std::string_view text = contents.substr(0, contents.find_last_not_of('\0') + 1);
  if ((has_statement && values.empty()) || text.find('\0') != text.npos) {
    throw Error(TF_INVALID_ARGUMENT,
                "Cannot decode the OBJ file: it is not ASCII or UTF-8 text with vertices in it.");
  }
  const Dims dims{static_cast<int64_t>(values.size() / 3), 3};
  return {TF_FLOAT, dims, Buffer(values.data(), values.size() * sizeof(float)), {}};
}

}  // namespace tfio::image
