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
                       results.size());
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
  tfio_bridge_finish(call.call, TF_OK, "", call.arguments, 1);
  CHECK_THROWS("exiting", CallPython("later", {}));
}

}  // namespace tfio
