// The entry points of libFuzzer. A target includes this once, and defines Parse.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <sstream>
#include <string>

#include "tensorflow_io/core/base/error.h"
#include "tensorflow_io/core/base/shared_library.h"

namespace tfio {

// May throw Error. Any other exception is a finding.
void Parse(std::string_view data);

}  // namespace tfio

extern "C" int LLVMFuzzerInitialize(int*, char***) {
  std::istringstream folders(std::getenv("PACKAGE_FOLDERS") ? std::getenv("PACKAGE_FOLDERS") : "");
  for (std::string folder; std::getline(folders, folder, ':');) {
    tfio_add_package_folder(folder.c_str());
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    tfio::Parse({reinterpret_cast<const char*>(data), size});
  } catch (const tfio::Error& error) {
    if (error.code() == TF_INTERNAL) throw;
  }
  return 0;
}
