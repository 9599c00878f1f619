// The text that names a stream, and the text that names a place in it. Both are stored.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace tfio {

// "tfio-stream/1", then a NUL before each "name=value". A name may come more than once.
class StreamSpec {
 public:
  explicit StreamSpec(std::string_view text);

  std::vector<std::string> All(std::string_view name) const;
  // The last value, so that a setting is changed by appending it; "" if there is none.
  std::string Get(std::string_view name) const;
  int64_t Int(std::string_view name, int64_t otherwise) const;
  // The same spec with every `name` replaced by these.
  std::string With(std::string_view name, const std::vector<std::string>& values) const;

 private:
  std::vector<std::pair<std::string, std::string>> fields_;
};

// For each partition, where reading goes on. Only the connector knows what the texts mean.
using Cursors = std::map<std::string, std::string>;

// "tfio-position/1 " session " " count, then "\n" partition "\t" cursor for each partition.
struct StreamPosition {
  int64_t session = 0;  // Finds the open connection; any other process simply opens a new one.
  int64_t count = 0;    // Records so far.
  Cursors cursors;

  // "" is the start.
  static StreamPosition Parse(std::string_view text);
  std::string Text() const;
};

int64_t ParseInt(std::string_view text, std::string_view what);
std::vector<std::string_view> Split(std::string_view text, char separator);

}  // namespace tfio
