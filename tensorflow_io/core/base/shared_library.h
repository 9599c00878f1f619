// Opens the codec and client libraries that we use but do not link.
#pragma once

#include <string>
#include <vector>

#include "tensorflow_io/core/base/export.h"

namespace tfio {

// Stays loaded for the life of the process.
class SharedLibrary {
 public:
  // Tries each glob in `wheel_patterns` under every package folder (Python's sys.path, and the
  // folder that we are installed in), then each of `system_names` through the system's loader.
  // Takes the first that has `symbol`. If none does, the result is not ok().
  static SharedLibrary Find(const std::vector<std::string>& wheel_patterns,
                            const std::vector<std::string>& system_names, const char* symbol);

  bool ok() const { return handle_ != nullptr; }
  // What was tried, and why it failed.
  const std::string& attempts() const { return attempts_; }

  // Points `function` at `symbol`, or throws.
  template <typename Function>
  void Bind(const char* symbol, Function*& function) const {
    function = reinterpret_cast<Function*>(Address(symbol));
  }

 private:
  void* Address(const char* symbol) const;

  void* handle_ = nullptr;
  std::string attempts_;
};

}  // namespace tfio

TFIO_EXPORT void tfio_add_package_folder(const char* path);
