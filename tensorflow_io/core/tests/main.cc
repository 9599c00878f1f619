#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <vector>

#include "tensorflow_io/core/base/shared_library.h"
#include "tensorflow_io/core/tests/check.h"

namespace tfio::testing {
namespace {

struct Test {
  const char* name;
  void (*body)();
};

std::vector<Test>& Tests() {
  static std::vector<Test> tests;
  return tests;
}

std::filesystem::path Scratch() {
  return std::filesystem::temp_directory_path() / Concat("tfio-native-tests-", getpid());
}

std::atomic<bool> failed;

}  // namespace

bool AddTest(const char* name, void (*body)()) {
  Tests().push_back({name, body});
  return true;
}

void Fail(const char* file, int line, const std::string& what) {
  std::printf("%s:%d: %s\n", file, line, what.c_str());
  failed = true;
}

std::string WriteFile(const std::string& name, std::string_view contents) {
  std::filesystem::create_directories(Scratch());
  std::ofstream(Scratch() / name, std::ios::binary) << contents;
  return Scratch() / name;
}

}  // namespace tfio::testing

int main() {
  using namespace tfio::testing;
  std::istringstream folders(std::getenv("PACKAGE_FOLDERS") ? std::getenv("PACKAGE_FOLDERS") : "");
  for (std::string folder; std::getline(folders, folder, ':');) {
    tfio_add_package_folder(folder.c_str());
  }
  size_t failures = 0;
  for (const Test& test : Tests()) {
    failed = false;
    try {
      test.body();
    } catch (const std::exception& error) {
      Fail(test.name, 0, error.what());
    }
    std::printf("%s %s\n", failed ? "FAILED" : "ok", test.name);
    failures += failed;
  }
  std::filesystem::remove_all(Scratch());
  std::printf("native: %zu passed, %zu failed\n", Tests().size() - failures, failures);
  return failures != 0 || Tests().empty();
}
