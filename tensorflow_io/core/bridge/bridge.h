// Calls from native code to registered Python functions.
//
// Note [Python pulls the calls]
// We never call into the interpreter. A call is queued; a Python daemon thread takes it, runs it
// and posts the answer. So no TensorFlow thread ever needs the GIL, and a caller can stop waiting
// (on Ctrl-C, or at exit) however long the function takes.
//
// Note [Loans]
// Python may lend the memory of a large result instead of having it copied. It keeps the arrays of
// that call alive under a number. When the last buffer over them is freed, on whatever thread, the
// number is queued, and a Python thread takes it as it would take a call.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tensorflow_io/core/base/array.h"
#include "tensorflow_io/core/base/export.h"

namespace tfio {

// Runs a function registered with `sources.registry.function`, and throws what it raises.
std::vector<Array> CallPython(std::string function, std::vector<Array> arguments);

// Lets go of the GIL while it lives, if this thread holds it.
class WithoutGil {
 public:
  WithoutGil();
  // Python ends a daemon thread that asks for the GIL during exit by unwinding its stack.
  ~WithoutGil() noexcept(false);

 private:
  void* thread_state_ = nullptr;
};

template <typename... Arrays>
std::vector<Array> Arguments(Arrays&&... arrays) {
  std::vector<Array> result;
  (result.push_back(std::move(arrays)), ...);
  return result;
}

// The structs and functions below are mirrored in python/ops/runtime/bridge.py.

struct ArrayView {
  int32_t dtype;
  int32_t rank;
  const int64_t* dims;
  const char* data;
  int64_t bytes;
  const int64_t* offsets;  // Strings only: one more than there are elements.
  int64_t is_lent;         // Results only.
};

struct CallView {
  void* call;  // Null if there is only a loan to end.
  const char* function;
  const ArrayView* arguments;
  int32_t argument_count;
  int32_t idle_workers;
  int64_t ended_loan;  // Zero for none.
};

}  // namespace tfio

// Starts accepting calls. The arguments are CPython's PyGILState_Check, PyEval_SaveThread and
// PyEval_RestoreThread, or null: some of TensorFlow's bindings reach us with the GIL held.
TFIO_EXPORT void tfio_bridge_open(int (*holds_gil)(), void* (*release_gil)(),
                                  void (*acquire_gil)(void*));
// Waits for a call, or for the end of a loan. Returns 0 once the bridge is closed.
TFIO_EXPORT int tfio_bridge_take(tfio::CallView* view);
// Answers a call, copying the results that are not lent. `code` is a TF_Code. `loan` is the number
// under which the lent ones are kept, or zero.
TFIO_EXPORT void tfio_bridge_finish(void* call, int32_t code, const char* message,
                                    const tfio::ArrayView* results, int32_t result_count,
                                    int64_t loan);
// Fails every waiting and later call, and waits up to `seconds` for running ones to finish.
TFIO_EXPORT void tfio_bridge_close(double seconds);
// Forgets the parent's calls and workers. Only for the child of a fork, before it starts threads.
TFIO_EXPORT void tfio_bridge_reset();
