#include "tensorflow_io/core/audio/files.h"

#include <algorithm>
#include <list>
#include <mutex>

#include "tensorflow_io/core/table/registry.h"

namespace tfio::audio {
namespace {

// python/ops/api/tensors/audio.py plans with this size.
constexpr int64_t kBlockBytes = 1 << 20;
// Each holds a file open.
constexpr size_t kIdleReaders = 32;

class Pool {
 public:
  static Pool& Global() {
    static Pool* pool = new Pool;
    return *pool;
  }

  std::unique_ptr<Reader> Take(std::string_view spec) {
    std::lock_guard lock(mutex_);
    const auto same = [&](const Entry& entry) { return entry.first == spec; };
    const auto entry = std::find_if(idle_.begin(), idle_.end(), same);
    if (entry == idle_.end()) return nullptr;
    std::unique_ptr<Reader> reader = std::move(entry->second);
    idle_.erase(entry);
    return reader;
  }

  void Put(std::string_view spec, std::unique_ptr<Reader> reader) {
    std::lock_guard lock(mutex_);
    idle_.emplace_front(spec, std::move(reader));
    if (idle_.size() > kIdleReaders) idle_.pop_back();
  }

 private:
  using Entry = std::pair<std::string, std::unique_ptr<Reader>>;
  std::mutex mutex_;
  std::list<Entry> idle_;  // Newest first.
};

// A spec's payload is this line, and then the location.
std::string Layout(const Info& info) {
  return Concat(NameOf(info.dtype), " ", Describe({info.frames, info.channels}), " at ", info.rate,
                " Hz");
}

std::unique_ptr<Reader> ReaderFor(std::string_view spec) {
  std::unique_ptr<Reader> reader = Pool::Global().Take(spec);
  if (reader && !reader->bytes().Changed()) return reader;
  const std::string_view payload = spec.substr(spec.find('\n') + 1);
  const std::string_view layout = payload.substr(0, payload.find('\n'));
  reader = std::make_unique<Reader>(BytesAt(std::string(payload.substr(payload.find('\n') + 1))));
  if (Layout(reader->info()) != layout) {
    throw Error(TF_FAILED_PRECONDITION, reader->bytes().name, " has changed: it holds ",
                Layout(reader->info()), ", but held ", layout, " when opened. Open it again.");
  }
  return reader;
}

class AudioLoader : public Loader {
 public:
  explicit AudioLoader(std::string_view spec) : spec_(spec) {
    std::unique_ptr<Reader> reader = ReaderFor(spec);
    name = reader->bytes().name;
    version_ = reader->bytes().version;
    part_rows = {reader->info().frames};
    block_rows_ = kBlockBytes / reader->info().frame_bytes();
    Pool::Global().Put(spec, std::move(reader));
  }

  Block Load(int64_t, int64_t row) override {
    const int64_t start = row - row % block_rows_;
    Block block{start, std::min(block_rows_, part_rows[0] - start), {}};
    // A reader that is opened anew accepts any file of the same layout, which would mix two files.
    std::unique_ptr<Reader> reader = ReaderFor(spec_);
    if (reader->bytes().version != version_) {
      throw Error(TF_FAILED_PRECONDITION, name, " changed while it was being read. Open it again.");
    }
    block.columns.push_back({{}, reader->Read(block.start, block.rows, 1)});
    Pool::Global().Put(spec_, std::move(reader));
    return block;
  }

 private:
  const std::string spec_;
  std::string version_;
  int64_t block_rows_;
};

const bool registered =
    RegisterLoader("audio", [](std::string_view spec, std::string_view) -> std::unique_ptr<Loader> {
      return std::make_unique<AudioLoader>(spec);
    });

}  // namespace

OpenedFile OpenFile(const std::string& location) {
  auto reader = std::make_unique<Reader>(BytesAt(location));
  const std::string payload = Concat(Layout(reader->info()), "\n", location);
  const size_t key = std::hash<std::string>()(reader->bytes().version + payload);
  OpenedFile file{MakeSpec("audio", std::to_string(key), payload), reader->bytes().name,
                  reader->info()};
  Pool::Global().Put(file.spec, std::move(reader));
  return file;
}

void RequireDtype(std::string_view name, const Info& info, int given) {
  if (!given || given == info.dtype) return;
  throw Error(TF_INVALID_ARGUMENT, name, " holds ", NameOf(info.dtype),
              " samples, not the dtype that was given. Pass dtype=tf.", NameOf(info.dtype),
              ", or use tfio.audio.decode, which gives float32 for any file.");
}

Array ReadFile(std::string_view spec, int64_t start, int64_t stop, int64_t step, int dtype) {
  if (step == 0) throw Error(TF_INVALID_ARGUMENT, "A slice's step cannot be zero.");
  std::unique_ptr<Reader> reader = ReaderFor(spec);
  RequireDtype(reader->bytes().name, reader->info(), dtype);
  const int64_t frames = reader->info().frames, width = reader->info().frame_bytes();
  const bool backwards = step < 0;
  const auto place = [&](int64_t bound) {
    return std::clamp<int64_t>(bound < 0 ? bound + frames : bound, -backwards, frames - backwards);
  };
  start = place(start);
  step = std::abs(std::clamp(step, -frames - 1, frames + 1));
  const int64_t span = backwards ? start - place(stop) : place(stop) - start;
  const int64_t count = std::max<int64_t>(0, (span + step - 1) / step);

  Array samples = reader->Read(backwards ? start - (count - 1) * step : start, count, step);
  char* data = samples.data.data();
  for (int64_t i = 0; backwards && i < count / 2; ++i) {
    std::swap_ranges(data + i * width, data + (i + 1) * width, data + (count - 1 - i) * width);
  }
  Pool::Global().Put(spec, std::move(reader));
  return samples;
}

}  // namespace tfio::audio
