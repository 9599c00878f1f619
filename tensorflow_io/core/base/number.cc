#include "tensorflow_io/core/base/number.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <string>

namespace tfio {
namespace {

constexpr double kExactPowers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                   1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                   1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

}  // namespace

bool ParseReal(std::string_view text, double& value) {
  const char *at = text.data(), *const end = at + text.size();
  const auto negative = [&] { return at != end && (*at == '-' || *at == '+') && *at++ == '-'; };
  const bool minus = negative();
  const char* const first = at;
  uint64_t mantissa = 0;
  int64_t digits = 0, exponent = 0;
  for (; at != end && IsDigit(*at); ++digits) mantissa = mantissa * 10 + (*at++ - '0');
  if (at != end && *at == '.') {
    for (++at; at != end && IsDigit(*at); ++digits, --exponent) {
      mantissa = mantissa * 10 + (*at++ - '0');
    }
  }
  const char* const last = at;
  if (!digits) return false;
  if (at != end && (*at == 'e' || *at == 'E')) {
    ++at;
    const bool down = negative();
    if (at == end) return false;
    int64_t power = 0;
    while (at != end && IsDigit(*at))
      power = std::min<int64_t>(power * 10 + *at++ - '0', 1LL << 40);
    exponent += down ? -power : power;
  }
  if (at != end) return false;

  if (digits <= 19 && mantissa <= 1ULL << 53 && std::abs(exponent) <= 22) {
    // Both operands are exact, so the one rounding is the right one.
    value = exponent < 0 ? mantissa / kExactPowers[-exponent] : mantissa * kExactPowers[exponent];
  } else {
    // Without its point, the number means the same to strtod in every locale.
    std::string plain(first, last);
    plain.erase(std::remove(plain.begin(), plain.end(), '.'), plain.end());
    value = std::strtod((plain + "e" + std::to_string(exponent)).c_str(), nullptr);
  }
  value = minus ? -value : value;
  return true;
}

}  // namespace tfio
