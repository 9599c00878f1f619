#include "tensorflow_io/core/audio/bytes.h"

#include <algorithm>
#include <cstring>
#include <deque>

#include "tensorflow_io/core/base/file.h"
#include "tensorflow_io/core/bridge/bridge.h"

namespace tfio::audio {
namespace {

constexpr std::string_view kFileScheme = "file://";

class MemoryBytes : public Bytes {
 public:
  explicit MemoryBytes(std::string_view contents) : contents_(contents) {
    name = Concat("The audio content (", contents.size(), " bytes)");
    size = contents.size();
  }

  std::string_view View(int64_t offset, int64_t count) override {
    return offset < size ? contents_.substr(offset, count) : std::string_view();
  }

  std::unique_ptr<Bytes> Twin() const override { return BytesInMemory(contents_); }

 private:
  std::string_view contents_;
};

// Decoders ask for a few bytes at a time, and seek by bisection. So a few windows are kept, and
// each is small unless it continues the one before.
class WindowedBytes : public Bytes {
 public:
  std::string_view View(int64_t offset, int64_t count) override {
    count = std::min(count, size - offset);
    if (count <= 0) return {};
    const auto holds = [&](const Window& window) {
      return window.start <= offset && offset + count <= window.end();
    };
    auto window = std::find_if(windows_.begin(), windows_.end(), holds);
    if (window == windows_.end()) {
      Load(offset, count);
      window = windows_.begin();
    }
    return {window->data.data() + (offset - window->start), static_cast<size_t>(count)};
  }

 protected:
  explicit WindowedBytes(int64_t largest_window) : largest_window_(largest_window) {}
  // Gives fewer bytes only if the file has shrunk.
  virtual Buffer Fetch(int64_t offset, int64_t count) = 0;

 private:
  static constexpr int64_t kSmallestWindow = 32 << 10;
  static constexpr size_t kWindows = 8;

  struct Window {
    int64_t start;
    Buffer data;
    int64_t end() const { return start + data.size(); }
  };

  void Load(int64_t offset, int64_t count) {
    int64_t length = kSmallestWindow;
    if (!windows_.empty() && windows_[0].start <= offset && offset <= windows_[0].end()) {
      length = std::clamp<int64_t>(2 * windows_[0].data.size(), length, largest_window_);
      if (windows_[0].data.size() > 2 * kSmallestWindow) windows_.pop_front();
    }
    length = std::min(std::max(length, count), size);
    // Readers of a file's last bytes go on backwards.
    offset = std::min(offset, size - std::min(length, kSmallestWindow));
    length = std::min(length, size - offset);
    Buffer data = Fetch(offset, length);
    if (static_cast<int64_t>(data.size()) != length) throw Damaged("it shrank while being read");
    windows_.push_front({offset, std::move(data)});
    if (windows_.size() > kWindows) windows_.pop_back();
  }

  const int64_t largest_window_;
  std::deque<Window> windows_;  // Newest first.
};

class LocalBytes : public WindowedBytes {
 public:
  explicit LocalBytes(const std::string& path) : WindowedBytes(256 << 10), file_(path, path) {
    name = location = path;
    size = file_.size();
    version = file_.Version();
  }

  bool Changed() const override { return file_.Version() != version; }

  std::unique_ptr<Bytes> Twin() const override {
    try {
      auto twin = std::make_unique<LocalBytes>(location);
      if (twin->version == version) return twin;
    } catch (const Error&) {
      // The file has gone from its path, but our own descriptor still reads it.
    }
    return nullptr;
  }

 private:
  Buffer Fetch(int64_t offset, int64_t count) override {
    Buffer data(count);
    return file_.Read(offset, data.data(), count) == data.size() ? std::move(data) : Buffer();
  }

  const File file_;
};

// Its other half is python/sources/media/remote.py.
class RemoteBytes : public WindowedBytes {
 public:
  explicit RemoteBytes(const std::string& url) : WindowedBytes(2 << 20) {
    const auto results = CallPython("location.stat", Arguments(Array::String(url)));
    location = url;
    name = results.at(0).string_at();
    size = results.at(1).int64_at();
    version = results.at(2).string_at();
  }

 private:
  Buffer Fetch(int64_t offset, int64_t count) override {
    auto results =
        CallPython("location.read_range", Arguments(Array::String(location), Array::String(version),
                                                    Array::Int64(offset), Array::Int64(count)));
    return std::move(results.at(0).data);
  }
};

}  // namespace

void Bytes::Copy(int64_t offset, int64_t count, char* out) {
  while (count > 0) {
    const std::string_view piece = View(offset, std::min<int64_t>(count, 2 << 20));
    if (piece.empty()) throw Damaged("it ends at byte ", size);
    out = std::copy(piece.begin(), piece.end(), out);
    offset += piece.size();
    count -= piece.size();
  }
}

bool Bytes::IsAtHand() const { return location.empty() || IsLocal(location); }

std::unique_ptr<Bytes> BytesInMemory(std::string_view contents) {
  return std::make_unique<MemoryBytes>(contents);
}

bool IsLocal(std::string_view location) {
  return location.rfind('/', 0) == 0 || location.rfind("file:///", 0) == 0 ||
         location.find("://") == location.npos;
}

std::unique_ptr<Bytes> BytesAt(const std::string& location) {
  if (!IsLocal(location)) return std::make_unique<RemoteBytes>(location);
  const bool is_url = location.rfind(kFileScheme, 0) == 0;
  return std::make_unique<LocalBytes>(location.substr(is_url ? kFileScheme.size() : 0));
}

uint64_t BigEndian(std::string_view data, size_t offset, int bytes) {
  uint64_t value = 0;
  if (offset + bytes > data.size()) return 0;
  for (int i = 0; i < bytes; ++i) value = value << 8 | static_cast<uint8_t>(data[offset + i]);
  return value;
}

uint64_t LittleEndian(std::string_view data, size_t offset, int bytes) {
  return __builtin_bswap64(BigEndian(data, offset, bytes)) >> (64 - 8 * bytes);
}

// "ID3" | version (2) | flags (1) | size (4 bytes of 7 bits) | body | footer, if flagged (10)
int64_t SkipLeadingTags(Bytes& bytes, int64_t offset) {
  for (;;) {
    const std::string_view header = bytes.View(offset, 10);
    if (header.size() < 10 || header.substr(0, 3) != "ID3") return offset;
    int64_t body = 0;
    for (char byte : header.substr(6)) body = body << 7 | (byte & 0x7f);
    offset += body + (header[5] & 0x10 ? 20 : 10);
    if (offset > bytes.size) throw bytes.Damaged("it ends inside an ID3 tag");
  }
}

int64_t EndBeforeTags(Bytes& bytes) {
  int64_t end = bytes.size;
  if (bytes.Has(end - 128, "TAG")) end -= 128;
  if (bytes.Has(end - 32, "APETAGEX")) {
    const std::string_view footer = bytes.View(end - 32, 32);
    const int64_t length = LittleEndian(footer, 12, 4) + (footer[23] & 0x80 ? 32 : 0);
    if (length <= end) end -= length;
  }
  return end;
}

}  // namespace tfio::audio
