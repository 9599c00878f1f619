// Decimal numbers in text, whatever the locale.
#pragma once

#include <string_view>

namespace tfio {

// Reads all of `text` as [sign] digits [. digits] [e [sign] digits], correctly rounded.
bool ParseReal(std::string_view text, double& value);

}  // namespace tfio
