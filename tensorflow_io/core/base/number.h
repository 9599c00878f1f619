// Decimal numbers in text, whatever the locale.
#pragma once

#include <charconv>
#include <string_view>

namespace tfio {

// Reads all of `text` as [sign] digits [. digits] [e [sign] digits], correctly rounded.
bool ParseReal(std::string_view text, double& value);

// Reads all of `text` as [-] digits, if T can hold that.
template <typename T>
bool ParseInteger(std::string_view text, T& value) {
  const auto result = std::from_chars(text.data(), text.data() + text.size(), value);
  return result.ec == std::errc() && result.ptr == text.data() + text.size();
}

}  // namespace tfio
