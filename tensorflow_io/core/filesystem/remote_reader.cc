#include "tensorflow_io/core/filesystem/remote_reader.h"

#include <algorithm>

#include "tensorflow_io/core/bridge/bridge.h"

namespace tfio {

RemoteReader::RemoteReader(std::string url) : url_(std::move(url)), reader_(Open(&grows_)) {}

std::shared_ptr<ReadAhead> RemoteReader::Open(bool* grows) const {
  const auto found = CallPython("file.open", Arguments(Array::String(url_)));
  *grows = found.at(2).int64_at();
  const auto fetch = [url = url_, version = std::string(found.at(1).string_at())](int64_t offset,
                                                                                  int64_t size) {
    auto results = CallPython("file.read", Arguments(Array::String(url), Array::String(version),
                                                     Array::Int64(offset), Array::Int64(size)));
    return std::move(results.at(0).data);
  };
  return std::make_shared<ReadAhead>(found.at(0).int64_at(), fetch);
}

uint64_t RemoteReader::Read(uint64_t offset, uint64_t count, char* out) {
  const auto read = [&](ReadAhead& reader, uint64_t done) -> uint64_t {
    const uint64_t size = reader.size();
    return done +
           reader.Read(std::min(offset + done, size), std::min(count - done, size), out + done);
  };
  const std::shared_ptr<ReadAhead> current = std::atomic_load(&reader_);
  const uint64_t done = read(*current, 0);
  if (done == count || !grows_) return done;
  bool grows;
  const std::shared_ptr<ReadAhead> later = Open(&grows);
  if (later->size() <= current->size()) return done;
  std::atomic_store(&reader_, later);
  return read(*later, done);
}

}  // namespace tfio
