#include "tensorflow_io/core/base/shared_library.h"

#include <dlfcn.h>
#include <glob.h>

#include <mutex>

#include "tensorflow_io/core/base/error.h"

namespace tfio {
namespace {

struct Folders {
  std::mutex mutex;
  std::vector<std::string> paths;
};

Folders& GivenFolders() {
  static Folders* folders = new Folders;
  return *folders;
}

std::vector<std::string> PackageFolders() {
  std::lock_guard lock(GivenFolders().mutex);
  std::vector<std::string> folders = GivenFolders().paths;
  // With no Python to tell us, the other wheels are beside the package that holds this library.
  Dl_info self;
  if (dladdr(reinterpret_cast<void*>(&PackageFolders), &self) && self.dli_fname) {
    const std::string path = self.dli_fname;
    const size_t end = path.rfind("/tensorflow_io/");
    if (end != path.npos) folders.push_back(path.substr(0, end));
  }
  return folders;
}

void AddMatches(const std::string& folder, const std::string& pattern,
                std::vector<std::string>& paths) {
  std::string escaped;
  for (char c : folder) {
    if (std::string_view("*?[\\").find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  glob_t found{};
  if (glob((escaped + "/" + pattern).c_str(), 0, nullptr, &found) == 0) {
    paths.insert(paths.end(), found.gl_pathv, found.gl_pathv + found.gl_pathc);
  }
  globfree(&found);
}

}  // namespace

SharedLibrary SharedLibrary::Find(const std::vector<std::string>& wheel_patterns,
                                  const std::vector<std::string>& system_names,
                                  const char* symbol) {
  std::vector<std::string> candidates;
  for (const std::string& folder : PackageFolders()) {
    for (const std::string& pattern : wheel_patterns) AddMatches(folder, pattern, candidates);
  }
  candidates.insert(candidates.end(), system_names.begin(), system_names.end());

  SharedLibrary library;
  for (const std::string& candidate : candidates) {
    void* handle = dlopen(candidate.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle && dlsym(handle, symbol)) {
      library.handle_ = handle;
      break;
    }
    const char* reason = dlerror();
    library.attempts_ += Concat("\n  ", reason ? reason : candidate);
  }
  return library;
}

void* SharedLibrary::Address(const char* symbol) const {
  void* address = handle_ ? dlsym(handle_, symbol) : nullptr;
  if (!address) throw Error(TF_FAILED_PRECONDITION, "no library has ", symbol, attempts_);
  return address;
}

}  // namespace tfio

void tfio_add_package_folder(const char* path) {
  std::lock_guard lock(tfio::GivenFolders().mutex);
  tfio::GivenFolders().paths.push_back(path);
}
