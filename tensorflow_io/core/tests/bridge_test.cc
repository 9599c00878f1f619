#include "tensorflow_io/core/bridge/bridge.h"

#include <future>
#include <thread>

#include "tensorflow_io/core/tests/check.h"

namespace tfio {
namespace {

// Opens the bridge for one test, and leaves it as a process with no Python has it.
struct OpenBridge {
  OpenBridge() { tfio_bridge_open(nullptr, nullptr, nullptr); }
  ~OpenBridge() { tfio_bridge_reset(); }
};

void Echo() {
  for (CallView call; tfio_bridge_take(&call);) {
    std::vector<ArrayView> results(call.arguments, call.arguments + call.argument_count);
    if (call.function == std::string("lie")) results[0].bytes -= 1;
    const bool fail = call.function == std::string("fail");
    tfio_bridge_finish(call.call, fail ? TF_NOT_FOUND : TF_OK, "no such thing", results.data(),
                       results.size(), 0);
  }
}

}  // namespace

TEST(ACallWithNoPythonSaysSo) { CHECK_THROWS("imports tensorflow_io", CallPython("f", {})); }

TEST(CallsCarryValuesAndErrors) {
  OpenBridge open;
  std::thread worker(Echo);
  const auto results = CallPython("f", Arguments(Array::Int64(7), Array::Strings({2}, {"", "b"})));
  CHECK(results[0].int64_at() == 7 && results[1].string_at(1) == "b");
  CHECK_THROWS("no such thing", CallPython("fail", {}));
  CHECK_THROWS("7 bytes cannot", CallPython("lie", Arguments(Array::Int64(7))));
  CHECK_THROWS("damaged", CallPython("lie", Arguments(Array::String("abc"))));
  tfio_bridge_close(1);
  worker.join();
}

TEST(LentMemoryIsUsedInPlaceUntilItsLastBufferIsFreed) {
  OpenBridge open;
  auto caller = std::async(std::launch::async, [] { return CallPython("f", {}); });
  CallView call;
  CHECK(tfio_bridge_take(&call) && !call.ended_loan);
  const int64_t dims[] = {4};
  const ArrayView lent{TF_UINT8, 1, dims, "abcd", 4, nullptr, true};
  ArrayView views[] = {lent, lent, lent};
  views[2].is_lent = false;
  tfio_bridge_finish(call.call, TF_OK, "", views, 3, 7);
  std::vector<Array> results = caller.get();
  CHECK(results[0].data.data() == lent.data && results[2].data.data() != lent.data);

  results[0] = Array();
  auto taker = std::async(std::launch::async, [&] { return tfio_bridge_take(&call); });
  CHECK(taker.wait_for(std::chrono::milliseconds(20)) == std::future_status::timeout);
  results[1] = Array();
  CHECK(taker.get() && !call.call && call.ended_loan == 7);
}

TEST(AnAnswerThatNobodyWaitsForEndsItsLoan) {
  OpenBridge open;
  auto caller =
      std::async(std::launch::async, [] { CHECK_THROWS("exiting", CallPython("f", {})); });
  CallView call;
  CHECK(tfio_bridge_take(&call));
  tfio_bridge_close(0);
  caller.get();
  const ArrayView lent{TF_UINT8, 0, nullptr, "a", 1, nullptr, true};
  tfio_bridge_finish(call.call, TF_OK, "", &lent, 1, 9);
  tfio_bridge_open(nullptr, nullptr, nullptr);
  CHECK(tfio_bridge_take(&call) && call.ended_loan == 9);
}

TEST(ClosingReleasesACallerWhoseAnswerComesLate) {
  OpenBridge open;
  auto caller = std::async(std::launch::async, [] {
    CHECK_THROWS("exiting", CallPython("slow", Arguments(Array::String("kept alive"))));
  });
  CallView call;
  CHECK(tfio_bridge_take(&call));
  tfio_bridge_close(0);
  caller.get();
  CHECK(std::string_view(call.arguments[0].data, 10) == "kept alive");
  tfio_bridge_finish(call.call, TF_OK, "", call.arguments, 1, 0);
  CHECK_THROWS("exiting", CallPython("later", {}));
}

}  // namespace tfio
