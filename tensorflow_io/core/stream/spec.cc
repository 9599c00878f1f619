#include "tensorflow_io/core/stream/spec.h"

#include <charconv>

#include "tensorflow_io/core/base/error.h"

namespace tfio {
namespace {

constexpr std::string_view kSpec = "tfio-stream/1", kPosition = "tfio-position/1";

Error Unreadable(const char* what) {
  return Error(TF_INVALID_ARGUMENT, "this is not a stream ", what,
               " that this tensorflow-io can read; if a later release saved it, upgrade");
}

}  // namespace

int64_t ParseInt(std::string_view text, std::string_view what) {
  int64_t value = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (failure != std::errc() || end != text.data() + text.size()) {
    throw Error(TF_INVALID_ARGUMENT, what, " must be a whole number, not '", text, "'");
  }
  return value;
}

std::vector<std::string_view> Split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t end = 0; end != text.npos; text.remove_prefix(end == text.npos ? 0 : end + 1)) {
    end = text.find(separator);
    parts.push_back(text.substr(0, end));
  }
  return parts;
}

StreamSpec::StreamSpec(std::string_view text) {
  const std::vector<std::string_view> parts = Split(text, '\0');
  if (parts[0] != kSpec) throw Unreadable("spec");
  for (size_t i = 1; i < parts.size(); ++i) {
    const size_t equals = parts[i].find('=');
    if (equals == text.npos) throw Unreadable("spec");
    fields_.emplace_back(parts[i].substr(0, equals), parts[i].substr(equals + 1));
  }
}

std::vector<std::string> StreamSpec::All(std::string_view name) const {
  std::vector<std::string> values;
  for (const auto& [key, value] : fields_) {
    if (key == name) values.push_back(value);
  }
  return values;
}

std::string StreamSpec::Get(std::string_view name) const {
  const std::vector<std::string> values = All(name);
  return values.empty() ? "" : values.back();
}

int64_t StreamSpec::Int(std::string_view name, int64_t otherwise) const {
  const std::string value = Get(name);
  return value.empty() ? otherwise : ParseInt(value, name);
}

std::string StreamSpec::With(std::string_view name, const std::vector<std::string>& values) const {
  std::string text(kSpec);
  for (const auto& [key, value] : fields_) {
    if (key != name) text += '\0' + Concat(key, "=", value);
  }
  for (const std::string& value : values) text += '\0' + Concat(name, "=", value);
  return text;
}

StreamPosition StreamPosition::Parse(std::string_view text) {
  if (text.empty()) return {};
  const std::vector<std::string_view> lines = Split(text, '\n'), head = Split(lines[0], ' ');
  if (head.size() != 3 || head[0] != kPosition) throw Unreadable("position");
  StreamPosition position{ParseInt(head[1], "a session"), ParseInt(head[2], "a count"), {}};
  if (position.count < 0 || position.count >> 62) throw Unreadable("position");
  for (size_t i = 1; i < lines.size(); ++i) {
    const std::vector<std::string_view> pair = Split(lines[i], '\t');
    if (pair.size() != 2) throw Unreadable("position");
    position.cursors.emplace(pair[0], pair[1]);
  }
  return position;
}

std::string StreamPosition::Text() const {
  std::string text = Concat(kPosition, " ", session, " ", count);
  for (const auto& [partition, cursor] : cursors) text += Concat("\n", partition, "\t", cursor);
  return text;
}

}  // namespace tfio
