// A test harness small enough that the C++ tests need nothing but a compiler.
#pragma once

#include <string>
#include <string_view>

#include "tensorflow_io/core/base/error.h"

namespace tfio::testing {

bool AddTest(const char* name, void (*body)());
void Fail(const char* file, int line, const std::string& what);
// Writes a file that is removed when the tests end, and returns its path.
std::string WriteFile(const std::string& name, std::string_view contents);

// The message of the Error that `body` throws.
template <typename Body>
std::string ErrorOf(Body&& body) {
  try {
    body();
  } catch (const Error& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

}  // namespace tfio::testing

#define TEST(name)                                                         \
  static void name();                                                      \
  static const bool name##_added = ::tfio::testing::AddTest(#name, &name); \
  static void name()

#define CHECK(...) \
  ((__VA_ARGS__) ? void() : ::tfio::testing::Fail(__FILE__, __LINE__, #__VA_ARGS__))

#define CHECK_THROWS(text, ...)                                                                 \
  do {                                                                                          \
    const std::string message = ::tfio::testing::ErrorOf([&] { __VA_ARGS__; });                 \
    if (message.find(text) == message.npos) ::tfio::testing::Fail(__FILE__, __LINE__, message); \
  } while (false)
