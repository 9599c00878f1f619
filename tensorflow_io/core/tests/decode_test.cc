#include <atomic>
#include <future>
#include <random>
#include <thread>

#include "tensorflow_io/core/base/thread_pool.h"
#include "tensorflow_io/core/decode/codec.h"
#include "tensorflow_io/core/image/resize.h"
#include "tensorflow_io/core/tests/check.h"

namespace tfio {
namespace {

TEST(ALoopEndsThoughEveryThreadOfThePoolIsBusy) {
  std::promise<void> release;
  const std::shared_future<void> released = release.get_future().share();
  for (int i = 0; i < kMaxPoolThreads; ++i) InBackground([released] { released.wait(); });
  std::atomic<int64_t> sum = 0;
  ForEach(100, 8, [&](int64_t number) { sum += number; });
  release.set_value();
  CHECK(sum == 4950);
}

TEST(ALoopThrowsItsFirstFailure) {
  const auto fail = [](int64_t number) {
    if (number == 3) std::this_thread::sleep_for(std::chrono::milliseconds(20));
    if (number >= 3) throw Error(TF_INTERNAL, "number ", number, ".");
  };
  CHECK_THROWS("number 3.", ForEach(50, 8, fail));
}

TEST(ScratchStaysWithinItsBudget) {
  SetScratchBudget(100);
  std::atomic<int> held = 0, over = 0;
  ForEach(64, 16, [&](int64_t number) {
    const int bytes = number == 9 ? 500 : 40;
    const ScratchBytes scratch(bytes);
    over += (held += bytes) > std::max(100, bytes);
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    held -= bytes;
  });
  SetScratchBudget(256 << 20);
  CHECK(over == 0);
}

// Only the pixels under the taps exist, so the sanitizer sees any read beyond them.
TEST(ResizingAFlatPictureKeepsItsValue) {
  std::mt19937 chance(0);
  for (int round = 0; round < 300; ++round) {
    const auto taps = [&] {
      const int64_t inputs = 1 + chance() % 70;
      const double length = inputs * (1 + chance() % 8) / 8.0;
      const double start = (inputs - length) * (chance() % 3) / 2;
      return image::Taps(start, length, inputs, 1 + chance() % 50, chance() % 2);
    };
    const image::Taps down = taps(), across = taps();
    const int64_t channels = round % 4 + 1, width = across.high - across.low;
    const std::vector<char> pixels((down.high - down.low) * width * channels, 77);
    std::vector<char> out(down.first.size() * across.first.size() * channels);
    image::Resize({pixels.data(), TF_UINT8, down.low, across.low, width, channels}, down, across,
                  round % 3 == 0, TF_UINT8, out.data());
    CHECK(out == std::vector<char>(out.size(), 77));
  }
}

TEST(RefusesBadCodecs) {
  for (const char* text :
       {"", "tfio-codec/2 audio 1 1 1", "tfio-codec/1 audio 1",
        "tfio-codec/1 image 0 8 3 4 none 0 0", "tfio-codec/1 image 8 8 2 4 none 0 0"}) {
    CHECK_THROWS("is not a codec", decode::Codec::Of(text, ""));
  }
}

}  // namespace
}  // namespace tfio
