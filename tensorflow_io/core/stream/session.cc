#include "tensorflow_io/core/stream/session.h"

#include <algorithm>
#include <utility>

#include "tensorflow_io/core/base/error.h"
#include "tensorflow_io/core/bridge/interrupt.h"

namespace tfio {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kPollTime(100), kCommitInterval(200);
// For a reader of single records, which takes whatever has come.
constexpr int64_t kBlockRecords = 1024;

}  // namespace

Session::Session(const StreamSpec& spec, StreamPosition start)
    : max_records_(spec.Int("max_records", -1)),
      idle_ms_(spec.Int("idle_ms", -1)),
      batch_(spec.Int("batch", -1)),
      max_wait_ms_(spec.Int("max_wait_ms", -1)),
      drop_remainder_(spec.Int("drop_remainder", 0)),
      tracked_(spec.Int("tracked", 0)),
      commit_(spec.Get("commit")),
      position_(std::move(start)),
      connection_(Connect(spec, position_.cursors)),
      interrupts_(InterruptCount()),
      count_(position_.count),
      ledger_(position_, spec.Get("early")) {}

Error Session::Closed() {
  return Error(TF_ABORTED, "this iterator's stream was closed, or a newer iterator took it over");
}

std::shared_ptr<Connection> Session::connection() const { return std::atomic_load(&connection_); }

// Adds to the pending records for a short while. Returns whether they are due.
bool Session::Gather(Connection& connection) {
  const bool awaited = !tracked_ || !ledger_.HasUnprocessed();
  const int64_t left = max_records_ < 0 ? INT64_MAX : max_records_ - position_.count;
  const int64_t wanted = std::min(batch_ > 0 ? batch_ : kBlockRecords, left);
  const milliseconds max_wait(batch_ > 0 ? max_wait_ms_ : 0);
  const bool hurried = max_wait.count() >= 0 && !drop_remainder_;
  for (const Clock::time_point stop = Clock::now() + kPollTime;;) {
    exhausted_ = exhausted_ || pending_.size() >= left;
    if (exhausted_ || pending_.size() >= wanted) return true;

    const Clock::time_point begin = Clock::now();
    const int64_t before = pending_.size();
    const bool timed = before && hurried;
    if (timed && begin >= pending_since_ + max_wait) return true;
    if (begin >= stop) return false;
    const Clock::time_point until = timed ? std::min(stop, pending_since_ + max_wait) : stop;
    const Flow flow = connection.Poll(
        wanted - before, std::chrono::ceil<milliseconds>(until - begin), awaited, pending_);

    if (pending_.size() > before) {
      if (!before) pending_since_ = Clock::now();
      silence_ = {};
    } else if (flow == Flow::kQuiet) {
      // Only time spent waiting counts, so a slow training step is never taken for silence.
      silence_ += Clock::now() - begin;
      if (idle_ms_ >= 0 && silence_ >= milliseconds(idle_ms_)) {
        exhausted_ = connection.ConfirmSilence();
        silence_ = {};
      }
    }
    exhausted_ = exhausted_ || flow == Flow::kEnded;
    if (flow == Flow::kHeld && pending_.size() && !drop_remainder_) return true;
  }
}

Polled Session::Poll() {
  std::lock_guard lock(polling_);
  const std::shared_ptr<Connection> connection = this->connection();
  if (!connection) throw Closed();
  CommitProcessed(*connection, false);
  Polled polled;
  const bool due = Gather(*connection);
  // tf.data drops empty polls without returning to Python, so it is here that Ctrl-C has to act.
  if (std::exchange(interrupts_, InterruptCount()) != InterruptCount() && !due) {
    throw Error(TF_CANCELLED, "interrupted by Ctrl-C");
  }
  if (due && pending_.size() && (!drop_remainder_ || pending_.size() == batch_)) {
    polled.records = std::exchange(pending_, {});
    const Records& records = polled.records;
    Advance(records.partitions, records.cursors, 0, records.size(), position_.cursors);
    count_ = position_.count += records.size();
    ledger_.Read(records);
    // With no iterator to report deliveries, this only keeps the ledger short. See Close.
    if (!tracked_) ledger_.Deliver(position_.count);
    if (commit_ == "read") connection->Commit(position_.cursors, false);
  } else {
    ended_ = polled.ended = exhausted_;
  }
  polled.after = position_;
  return polled;
}

void Session::ProcessDelivered() {
  ledger_.ProcessDelivered();
  if (const auto connection = this->connection()) CommitProcessed(*connection, false);
}

void Session::CommitProcessed(Connection& connection, bool wait) {
  if (commit_ != "processed" && commit_ != "read") return;
  std::lock_guard lock(committing_);
  if (!wait && (commit_ == "read" || Clock::now() < last_commit_ + kCommitInterval)) return;
  Cursors cursors = ledger_.TakeProcessed();
  // A commit without `wait` can fail unseen, so the last one repeats them all.
  for (const auto& [partition, cursor] : cursors) committed_[partition] = cursor;
  if (wait) cursors = committed_;
  if (cursors.empty()) return;
  last_commit_ = Clock::now();
  connection.Commit(cursors, wait);
}

void Session::CommitCheckpoint(const Cursors& cursors) {
  const std::shared_ptr<Connection> connection = this->connection();
  if (!connection) throw Closed();
  if (!cursors.empty()) connection->Commit(cursors, true);
}

void Session::Close(bool clean) {
  const auto connection = std::atomic_exchange(&connection_, std::shared_ptr<Connection>());
  if (!connection) return;
  connection->StartClosing();
  // Without reports, the only sign that records were processed is that the program read the stream
  // to its end and then went on, or finished, without failing.
  if (commit_ == "read") ledger_.Deliver(count_);
  if (commit_ == "read" || (!tracked_ && ended_ && clean)) ledger_.ProcessDelivered();
  CommitProcessed(*connection, true);
}

}  // namespace tfio
