#include "tensorflow_io/core/bridge/bridge.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "tensorflow_io/core/base/error.h"
#include "tensorflow_io/core/bridge/interrupt.h"

namespace tfio {
namespace {

// A call that outlasts Ctrl-C by less than this still delivers, so a program that catches
// KeyboardInterrupt can go on with the same iterator.
constexpr std::chrono::milliseconds kInterruptPoll(200);

struct Call {
  std::string function;
  std::vector<Array> arguments, results;
  std::vector<ArrayView> views;
  std::optional<Error> error;
  bool done = false;
  std::condition_variable finished;
};

struct Bridge {
  enum class Phase { kNoPython, kOpen, kClosed };

  std::mutex mutex;
  std::condition_variable queued, drained;
  std::deque<std::shared_ptr<Call>> queue;
  std::vector<std::shared_ptr<Call>> running;
  std::deque<int64_t> ended_loans;
  Phase phase = Phase::kNoPython;
  int idle_workers = 0;
  Bridge* abandoned = nullptr;  // So that leak checkers see it is kept on purpose.
  int (*holds_gil)() = nullptr;
  void* (*release_gil)() = nullptr;
  void (*acquire_gil)(void*) = nullptr;
};

// Never destroyed: other threads still use it while the process exits.
Bridge* bridge = new Bridge;

ArrayView ViewOf(const Array& array) {
  return {array.dtype,
          static_cast<int32_t>(array.dims.size()),
          array.dims.data(),
          array.data.data(),
          static_cast<int64_t>(array.data.size()),
          array.offsets.data(),
          false};
}

// It must not be destroyed while the bridge's mutex is held.
struct Loan {
  explicit Loan(int64_t number) : number(number) {}
  ~Loan() {
    std::lock_guard lock(bridge->mutex);
    bridge->ended_loans.push_back(number);
    bridge->queued.notify_one();
  }

  const int64_t number;
};

Array Received(const ArrayView& view, const std::shared_ptr<Loan>& loan) {
  const auto buffer = [&](const char* data, size_t size) {
    return view.is_lent && loan ? Buffer(data, size, loan) : Buffer(data, size);
  };
  Array array;
  array.dtype = static_cast<TF_DataType>(view.dtype);
  array.dims.assign(view.dims, view.dims + view.rank);
  if (array.dtype == TF_STRING) {
    array.offsets = CheckedOffsets(view.offsets, array.size(), view.bytes);
    array.data = buffer(view.data + view.offsets[0], array.offsets.back());
  } else if (array.size() * static_cast<int64_t>(SizeOf(array.dtype)) == view.bytes) {
    array.data = buffer(view.data, view.bytes);
  } else {
    throw Error(TF_INTERNAL, view.bytes, " bytes cannot have the shape ", Describe(array.dims));
  }
  return array;
}

void CheckOpen(const std::string& function) {
  if (bridge->phase == Bridge::Phase::kClosed) throw Error(TF_CANCELLED, "Python is exiting");
  if (bridge->phase == Bridge::Phase::kNoPython) {
    throw Error(TF_FAILED_PRECONDITION, function,
                " runs in Python: run this graph in a process that imports tensorflow_io");
  }
}

}  // namespace

WithoutGil::WithoutGil() {
  std::lock_guard lock(bridge->mutex);
  if (bridge->phase != Bridge::Phase::kOpen || !bridge->holds_gil) return;
  if (bridge->holds_gil()) thread_state_ = bridge->release_gil();
}

WithoutGil::~WithoutGil() noexcept(false) {
  if (thread_state_) bridge->acquire_gil(thread_state_);
}

std::vector<Array> CallPython(std::string function, std::vector<Array> arguments) {
  const auto call = std::make_shared<Call>();
  call->function = std::move(function);
  call->arguments = std::move(arguments);
  for (const Array& argument : call->arguments) call->views.push_back(ViewOf(argument));

  const int interrupts = InterruptCount();
  const WithoutGil without_gil;
  std::unique_lock lock(bridge->mutex);
  CheckOpen(call->function);
  bridge->queue.push_back(call);
  bridge->queued.notify_one();
  const auto over = [&] { return call->done || bridge->phase != Bridge::Phase::kOpen; };
  for (bool interrupted = false; !call->finished.wait_for(lock, kInterruptPoll, over);) {
    if (interrupted) {
      auto& queue = bridge->queue;
      queue.erase(std::remove(queue.begin(), queue.end(), call), queue.end());
      throw Error(TF_CANCELLED, "interrupted by Ctrl-C");
    }
    interrupted = InterruptCount() != interrupts;
  }
  if (!call->done) CheckOpen(call->function);
  if (call->error) throw *call->error;
  return std::move(call->results);
}

}  // namespace tfio

using tfio::bridge;
using Phase = tfio::Bridge::Phase;

void tfio_bridge_open(int (*holds_gil)(), void* (*release_gil)(), void (*acquire_gil)(void*)) {
  std::lock_guard lock(bridge->mutex);
  bridge->holds_gil = holds_gil;
  bridge->release_gil = release_gil;
  bridge->acquire_gil = acquire_gil;
  bridge->phase = Phase::kOpen;
}

int tfio_bridge_take(tfio::CallView* view) {
  std::unique_lock lock(bridge->mutex);
  ++bridge->idle_workers;
  bridge->queued.wait(lock, [] {
    return !bridge->queue.empty() || !bridge->ended_loans.empty() || bridge->phase != Phase::kOpen;
  });
  --bridge->idle_workers;
  if (bridge->phase != Phase::kOpen) return 0;
  *view = {nullptr, nullptr, nullptr, 0, bridge->idle_workers, 0};
  if (!bridge->ended_loans.empty()) {
    view->ended_loan = bridge->ended_loans.front();
    bridge->ended_loans.pop_front();
  }
  if (bridge->queue.empty()) return 1;
  tfio::Call& call = *bridge->running.emplace_back(std::move(bridge->queue.front()));
  bridge->queue.pop_front();
  view->call = &call;
  view->function = call.function.c_str();
  view->arguments = call.views.data();
  view->argument_count = call.views.size();
  return 1;
}

void tfio_bridge_finish(void* handle, int32_t code, const char* message,
                        const tfio::ArrayView* results, int32_t result_count, int64_t loan_number) {
  tfio::Call* call = static_cast<tfio::Call*>(handle);
  try {
    const auto loan = loan_number ? std::make_shared<tfio::Loan>(loan_number) : nullptr;
    if (code != TF_OK) throw tfio::Error(static_cast<TF_Code>(code), message);
    for (int32_t i = 0; i < result_count; ++i) {
      call->results.push_back(tfio::Received(results[i], loan));
    }
  } catch (const std::exception&) {
    call->error = tfio::CurrentError();
  }
  // If the caller has stopped waiting, the results are freed with this, after the lock.
  std::shared_ptr<tfio::Call> finished;
  std::lock_guard lock(bridge->mutex);
  call->done = true;
  call->finished.notify_all();
  auto& running = bridge->running;
  const auto found = std::find_if(running.begin(), running.end(),
                                  [call](const auto& other) { return other.get() == call; });
  if (found != running.end()) {
    finished = std::move(*found);
    running.erase(found);
  }
  bridge->drained.notify_all();
}

void tfio_bridge_close(double seconds) {
  std::unique_lock lock(bridge->mutex);
  bridge->phase = Phase::kClosed;
  for (const auto& call : bridge->queue) call->finished.notify_all();
  for (const auto& call : bridge->running) call->finished.notify_all();
  bridge->queue.clear();
  bridge->queued.notify_all();
  bridge->drained.wait_for(lock, std::chrono::duration<double>(seconds),
                           [] { return bridge->running.empty(); });
}

// The old state is abandoned, since a thread that no longer exists may hold its mutex.
void tfio_bridge_reset() {
  tfio::Bridge* old = std::exchange(bridge, new tfio::Bridge);
  bridge->abandoned = old;
}
