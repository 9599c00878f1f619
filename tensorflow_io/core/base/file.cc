#include "tensorflow_io/core/base/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "tensorflow_io/core/base/error.h"

namespace tfio {
namespace {

Error SystemError(const std::string& name) {
  const int number = errno;
  const TF_Code code = number == ENOENT || number == ENOTDIR ? TF_NOT_FOUND
                       : number == EACCES || number == EPERM ? TF_PERMISSION_DENIED
                                                             : TF_UNKNOWN;
  return Error(code, name, ": ", std::generic_category().message(number),
               ". Check the path and its permissions.");
}

std::string VersionOf(const struct stat& status) {
#ifdef __APPLE__
  const timespec modified = status.st_mtimespec;
#else
  const timespec modified = status.st_mtim;
#endif
  return Concat(status.st_ino, ":", status.st_size, ":", modified.tv_sec, ".", modified.tv_nsec);
}

}  // namespace

File::File(const std::string& path, std::string name) : name_(std::move(name)) {
  if (path.find('\0') != path.npos) throw Error(TF_INVALID_ARGUMENT, name_, ": a NUL in a path");
  // O_NONBLOCK, or opening a pipe that nobody writes to would never return.
  descriptor_ = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor_ < 0) throw SystemError(name_);
  struct stat status = {};
  if (fstat(descriptor_, &status) || !S_ISREG(status.st_mode)) {
    close(descriptor_);
    throw Error(TF_INVALID_ARGUMENT, name_, " is ",
                S_ISDIR(status.st_mode) ? "a folder" : "not a regular file", ". Name a file.");
  }
  size_ = status.st_size;
  opened_version_ = VersionOf(status);
}

File::~File() { close(descriptor_); }

std::string File::Version() const {
  struct stat status;
  if (fstat(descriptor_, &status)) throw SystemError(name_);
  return VersionOf(status);
}

size_t File::Read(int64_t offset, char* out, size_t bytes) const {
  size_t done = 0;
  while (done < bytes) {
    const ssize_t count = pread(descriptor_, out + done, bytes - done, offset + done);
    if (count == 0) break;
    if (count > 0) done += count;
    if (count < 0 && errno != EINTR) throw SystemError(name_);
  }
  // A write sets the time before it changes a byte, so only a look after the read can vouch for it.
  if (Version() != opened_version_) {
    throw Error(TF_FAILED_PRECONDITION, name_, " changed while it was being read. Open it again.");
  }
  return done;
}

}  // namespace tfio
