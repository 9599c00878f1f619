#include "tensorflow_io/core/bridge/interrupt.h"

#include <signal.h>

#include <atomic>

namespace tfio {
namespace {

std::atomic<int> count{0};
std::atomic<void (*)(int)> next_handler{nullptr};

void OnInterrupt(int signal) {
  ++count;
  next_handler.load()(signal);
}

}  // namespace

int InterruptCount() { return count; }

}  // namespace tfio

void tfio_watch_interrupts() {
  struct sigaction action;
  if (sigaction(SIGINT, nullptr, &action) || (action.sa_flags & SA_SIGINFO)) return;
  const auto handler = action.sa_handler;
  if (handler == SIG_DFL || handler == SIG_IGN || handler == tfio::OnInterrupt) return;
  // Only ever chain to the first handler seen, which is Python's. A later one may itself chain
  // to ours, and the two would then call each other for ever.
  void (*expected)(int) = nullptr;
  if (!tfio::next_handler.compare_exchange_strong(expected, handler) && expected != handler) return;
  action.sa_handler = tfio::OnInterrupt;
  sigaction(SIGINT, &action, nullptr);
}
