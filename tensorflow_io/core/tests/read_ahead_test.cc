#include "tensorflow_io/core/filesystem/read_ahead.h"

#include <algorithm>
#include <atomic>
#include <optional>
#include <random>
#include <thread>

#include "tensorflow_io/core/tests/check.h"

namespace tfio {
namespace {

char ByteAt(int64_t offset) { return offset % 251; }

struct Server {
  std::atomic<int64_t> requests{0}, bytes{0};
  std::atomic<bool> failing{false};
};

struct Fixture {
  explicit Fixture(int64_t size)
      : reader(std::in_place, size, [server = server](int64_t offset, int64_t count) {
          ++server->requests;
          server->bytes += count;
          if (server->failing) throw Error(TF_UNAVAILABLE, "the server is down");
          Buffer data(count);
          for (int64_t i = 0; i < count; ++i) data.data()[i] = ByteAt(offset + i);
          return data;
        }) {}
  ~Fixture() {
    reader.reset();
    while (server.use_count() > 1) std::this_thread::yield();
  }

  bool Reads(int64_t offset, int64_t count) {
    const Buffer out(count);
    const int64_t got = reader->Read(offset, count, out.data());
    bool right = got == std::clamp<int64_t>(reader->size() - offset, 0, count);
    for (int64_t i = 0; i < got; i += 7) right = right && out.data()[i] == ByteAt(offset + i);
    return right;
  }

  std::shared_ptr<Server> server = std::make_shared<Server>();
  std::optional<ReadAhead> reader;
};

}  // namespace

TEST(AScanInSmallReadsFetchesEachByteOnceInFewRequests) {
  Fixture file(70'000'001);
  for (int64_t offset = 0; offset < 70'010'000; offset += 5000) CHECK(file.Reads(offset, 5000));
  CHECK(file.server->bytes == 70'000'001 && file.server->requests < 30);
}

TEST(AReadLargerThanTheWindowFetchesEachByteOnce) {
  Fixture file(70'000'001);
  CHECK(file.Reads(0, 80'000'000) && file.server->bytes == 70'000'001);
}

TEST(AJumpFetchesOneSmallPiece) {
  Fixture file(int64_t{1} << 40);
  CHECK(file.Reads(int64_t{1} << 39, 100) && file.Reads(5, 100) && file.Reads(0, 0));
  CHECK(file.server->bytes == 2 * ReadAhead::kSmallestPiece);
}

TEST(AFailedReadCanBeTriedAgain) {
  Fixture file(1000);
  file.server->failing = true;
  CHECK_THROWS("the server is down", file.Reads(0, 10));
  file.server->failing = false;
  CHECK(file.Reads(10, 2000));
}

TEST(ThreadsReadAnywhereAtOnce) {
  Fixture file(3'000'000);
  std::vector<std::thread> threads;
  for (int seed = 0; seed < 4; ++seed) {
    threads.emplace_back([&file, seed] {
      std::mt19937 random(seed);
      for (int i = 0; i < 100; ++i) CHECK(file.Reads(random() % 3'100'000, random() % 200'000));
    });
  }
  for (std::thread& thread : threads) thread.join();
}

}  // namespace tfio
