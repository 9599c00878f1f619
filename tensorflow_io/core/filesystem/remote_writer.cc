#include "tensorflow_io/core/filesystem/remote_writer.h"

#include <unistd.h>

#include <cstdio>
#include <map>

#include "tensorflow_io/core/bridge/bridge.h"

namespace tfio {
namespace {

constexpr size_t kPendingBytes = 4 << 20;

struct OpenWriters {
  std::mutex mutex;
  std::map<RemoteWriter*, pid_t> owners;
};

OpenWriters& open_writers = *new OpenWriters;

}  // namespace

RemoteWriter::RemoteWriter(std::string_view url, bool append) {
  const auto results =
      CallPython("file.create", Arguments(Array::String(url), Array::Int64(append)));
  handle_ = results.at(0).int64_at();
  position_ = results.at(1).int64_at();
  std::lock_guard lock(open_writers.mutex);
  open_writers.owners[this] = getpid();
}

RemoteWriter::~RemoteWriter() {
  std::unique_lock lock(open_writers.mutex);
  // A forked child must leave its parent's upload alone.
  const bool ours = open_writers.owners.extract(this).mapped() == getpid();
  lock.unlock();
  if (ours) CloseOrReport();
}

void RemoteWriter::Send(const char* function) {
  if (failure_) throw *failure_;
  if (closed_) throw Error(TF_FAILED_PRECONDITION, "the file is closed");
  try {
    CallPython(function, Arguments(Array::Int64(handle_), Array::String(pending_)));
    pending_.clear();
  } catch (const std::exception&) {
    // Some bytes are lost, so whatever follows must not be published.
    failure_ = CurrentError();
    throw;
  }
}

void RemoteWriter::Append(std::string_view data) {
  std::lock_guard lock(mutex_);
  position_ += data.size();
  do {
    const std::string_view part = data.substr(0, kPendingBytes - pending_.size());
    pending_ += part;
    data.remove_prefix(part.size());
    if (pending_.size() == kPendingBytes || failure_ || closed_) Send("file.write");
  } while (!data.empty());
}

void RemoteWriter::Flush() {
  std::lock_guard lock(mutex_);
  Send("file.flush");
}

void RemoteWriter::Close() {
  std::lock_guard lock(mutex_);
  if (closed_) return;
  Send("file.close");
  closed_ = true;
}

void RemoteWriter::CloseOrReport() {
  try {
    if (!failure_) Close();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "tensorflow-io: a file that was left open was not saved: %s\n",
                 error.what());
  }
}

}  // namespace tfio

void tfio_close_open_files() {
  std::lock_guard lock(tfio::open_writers.mutex);
  for (const auto& [writer, process] : tfio::open_writers.owners) {
    if (process == getpid()) writer->CloseOrReport();
  }
}
