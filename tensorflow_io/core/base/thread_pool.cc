#include "tensorflow_io/core/base/thread_pool.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <thread>

namespace tfio {
namespace {

constexpr std::chrono::seconds kIdleTime(2);

struct Pool {
  std::mutex mutex;
  std::condition_variable queued, freed;
  std::deque<std::function<void()>> tasks;
  size_t threads = 0, idle = 0, scratch = 0;
};

std::atomic<size_t> scratch_budget{size_t{256} << 20};

// Never destroyed, as its threads run while the process exits. The child of a fork has none of
// them, so it gets a new one.
Pool& ThePool() {
  static Pool* pool = [] {
    pthread_atfork(nullptr, nullptr, [] { pool = new Pool; });
    return new Pool;
  }();
  return *pool;
}

void Work(Pool& pool) {
  std::unique_lock lock(pool.mutex);
  while (pool.queued.wait_for(lock, kIdleTime, [&] { return !pool.tasks.empty(); })) {
    std::function<void()> task = std::move(pool.tasks.front());
    pool.tasks.pop_front();
    --pool.idle;
    lock.unlock();
    task();
    task = nullptr;
    lock.lock();
    ++pool.idle;
  }
  --pool.idle, --pool.threads;
}

// Helpers that start after it has ended find nothing to do, and do not touch `body`.
struct Loop {
  std::mutex mutex;
  std::condition_variable ended;
  const std::function<void(int64_t)>* body = nullptr;
  int64_t next = 0, end = 0, running = 0;
  std::exception_ptr failure;

  void Run() {
    for (std::unique_lock lock(mutex); next < end;) {
      const int64_t number = next++;
      ++running;
      lock.unlock();
      try {
        (*body)(number);
        lock.lock();
      } catch (const std::exception&) {
        lock.lock();
        if (number < end) end = number, failure = std::current_exception();
      }
      if (--running == 0) ended.notify_all();
    }
  }
};

}  // namespace

int Cores() {
  static const int cores = std::max(1u, std::thread::hardware_concurrency());
  return cores;
}

// It is detached from the start. glibc's pthread_detach, and so std::thread::detach, reads freed
// memory if the thread ends during the call (glibc's bug 19951).
bool StartThread(std::function<void()> task) {
  using Task = std::function<void()>;
  const auto run = [](void* given) -> void* {
    (*std::unique_ptr<Task>(static_cast<Task*>(given)))();
    return nullptr;
  };
  Task* const owned = new Task(std::move(task));
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_t thread;
  const bool started = pthread_create(&thread, &attributes, run, owned) == 0;
  pthread_attr_destroy(&attributes);
  if (!started) delete owned;
  return started;
}

void InBackground(std::function<void()> task) {
  Pool& pool = ThePool();
  std::unique_lock lock(pool.mutex);
  if (pool.tasks.size() >= pool.idle && pool.threads < kMaxPoolThreads) {
    if (StartThread([&pool] { Work(pool); })) {
      ++pool.threads, ++pool.idle;
    } else if (pool.threads == 0) {
      lock.unlock();
      return task();
    }
  }
  pool.tasks.push_back(std::move(task));
  pool.queued.notify_one();
}

void ForEach(int64_t count, int64_t width, const std::function<void(int64_t)>& body) {
  const auto loop = std::make_shared<Loop>();
  loop->body = &body, loop->end = count;
  for (int64_t i = 1; i < std::min(count, width); ++i) InBackground([loop] { loop->Run(); });
  loop->Run();
  std::unique_lock lock(loop->mutex);
  loop->ended.wait(lock, [&] { return loop->running == 0; });
  if (loop->failure) std::rethrow_exception(loop->failure);
}

void SetScratchBudget(size_t bytes) { scratch_budget = bytes; }

ScratchBytes::ScratchBytes(size_t bytes) : bytes_(bytes) {
  Pool& pool = ThePool();
  std::unique_lock lock(pool.mutex);
  pool.freed.wait(lock, [&] { return !pool.scratch || pool.scratch + bytes <= scratch_budget; });
  pool.scratch += bytes;
}

ScratchBytes::~ScratchBytes() {
  Pool& pool = ThePool();
  std::lock_guard lock(pool.mutex);
  pool.scratch -= bytes_;
  pool.freed.notify_all();
}

}  // namespace tfio
