// One pass over a stream: its connection, stop rules, part batch and commits.
//
// The spec's fields here are, with -1 for "none": max_records, idle_ms, batch (records in each
// block; -1 gives whatever has come), max_wait_ms, drop_remainder, tracked (whether an iterator
// reports deliveries), commit ("processed", "checkpoint", "read" or "never"), and early (see
// Ledger).
#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <optional>

#include "tensorflow_io/core/base/error.h"
#include "tensorflow_io/core/stream/connection.h"
#include "tensorflow_io/core/stream/ledger.h"

namespace tfio {

struct Polled {
  Records records;  // Possibly none: a poll never blocks for long, so tf.data can cancel it.
  StreamPosition after;
  bool ended = false;
};

class Session {
 public:
  Session(const StreamSpec& spec, StreamPosition start);

  static Error Closed();

  // Whether a poll from `position` can go on with this connection.
  bool IsAt(const StreamPosition& position) const { return position.count == count_; }
  bool ended() const { return ended_; }
  Polled Poll();

  Ledger& ledger() { return ledger_; }
  void Deliver(int64_t mark) { ledger_.Deliver(mark); }
  void ProcessDelivered();
  StreamPosition delivered() const { return ledger_.delivered(); }
  // For commit="checkpoint". Returns once the server has stored it.
  void CommitCheckpoint(const Cursors& cursors);
  // Commits what is due, and disconnects. `clean` is false if the program has failed.
  void Close(bool clean);

 private:
  using Clock = std::chrono::steady_clock;

  std::shared_ptr<Connection> connection() const;
  bool Gather(Connection& connection);
  void CommitProcessed(Connection& connection, bool wait);

  const int64_t max_records_, idle_ms_, batch_, max_wait_ms_;
  const bool drop_remainder_, tracked_;
  const std::string commit_;

  std::mutex polling_;
  StreamPosition position_;
  std::shared_ptr<Connection> connection_;  // Null once closed. Accessed atomically.
  Records pending_;
  Clock::time_point pending_since_;
  Clock::duration silence_{};
  bool exhausted_ = false;
  int interrupts_;

  std::atomic<int64_t> count_;
  std::atomic<bool> ended_{false};
  Ledger ledger_;

  std::mutex committing_;
  Cursors committed_;
  Clock::time_point last_commit_;
};

}  // namespace tfio
