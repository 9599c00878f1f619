#include "tensorflow_io/core/stream/ledger.h"

#include <algorithm>
#include <utility>

namespace tfio {

void Advance(const Texts& partitions, const Texts& after, int64_t first, int64_t end,
             Cursors& cursors) {
  // Records come in runs from one partition, and only the last of a run matters.
  for (int64_t i = first; i < end; ++i) {
    if (i + 1 == end || partitions[i] != partitions[i + 1]) {
      cursors[std::string(partitions[i])] = after[i];
    }
  }
}

void Ledger::Read(const Records& records) {
  std::lock_guard lock(mutex_);
  undelivered_.push_back({records.partitions, records.cursors});
}

void Ledger::Deliver(int64_t count) {
  std::lock_guard lock(mutex_);
  while (delivered_.count < count && !undelivered_.empty()) {
    Block& block = undelivered_.front();
    const int64_t end = std::min(block.cursors.size(), block.next + (count - delivered_.count));
    Advance(block.partitions, block.cursors, block.next, end, delivered_.cursors);
    Advance(block.partitions, block.cursors, block.next, end, unprocessed_);
    delivered_.count += end - std::exchange(block.next, end);
    if (end == block.cursors.size()) undelivered_.pop_front();
  }
}

void Ledger::ProcessDelivered() {
  std::lock_guard lock(mutex_);
  for (auto& [partition, cursor] : unprocessed_) processed_[partition] = std::move(cursor);
  unprocessed_.clear();
}

StreamPosition Ledger::delivered() const {
  std::lock_guard lock(mutex_);
  return delivered_;
}

Cursors Ledger::TakeProcessed() {
  std::lock_guard lock(mutex_);
  return std::exchange(processed_, {});
}

}  // namespace tfio
