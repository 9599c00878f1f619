// The threads that read ahead and decode. They start when they are needed, and end when idle.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

namespace tfio {

// Most of them wait for a network, so there may be far more than cores.
constexpr int kMaxPoolThreads = 128;

int Cores();

// Runs `task` on a new thread, which nobody joins. Returns false if the system has none to give.
bool StartThread(std::function<void()> task);

// Runs `task` soon. It must not throw, nor wait for a task that has not started.
void InBackground(std::function<void()> task);

// Calls `body` for each number below `count`, on up to `width` threads. The caller is one of them,
// so this ends even if the pool is busy. After a failure no more calls start, and the exception of
// the lowest number is thrown.
void ForEach(int64_t count, int64_t width, const std::function<void(int64_t)>& body);

void SetScratchBudget(size_t bytes);

// Waits until the bytes fit the budget that all running tasks share, or no other holds any. A
// thread may have only one at a time.
class ScratchBytes {
 public:
  explicit ScratchBytes(size_t bytes);
  ScratchBytes(const ScratchBytes&) = delete;
  ScratchBytes& operator=(const ScratchBytes&) = delete;
  ~ScratchBytes();

 private:
  size_t bytes_;
};

}  // namespace tfio
