// A file being written through the storage layer. Nothing is visible until Flush or Close.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "tensorflow_io/core/base/error.h"
#include "tensorflow_io/core/base/export.h"

namespace tfio {

class RemoteWriter {
 public:
  RemoteWriter(std::string_view url, bool append);
  // Closes the file, as TensorFlow's own file systems do.
  ~RemoteWriter();

  int64_t position() const { return position_; }
  void Append(std::string_view data);
  void Flush();
  void Close();
  void CloseOrReport();

 private:
  void Send(const char* function);

  std::mutex mutex_;
  int64_t handle_, position_;
  std::string pending_;  // Gathers small appends, which are too many to cross the bridge singly.
  std::optional<Error> failure_;
  bool closed_ = false;
};

}  // namespace tfio

// Closes the files that are still open. Once Python has begun to exit, their destructors cannot.
TFIO_EXPORT void tfio_close_open_files();
