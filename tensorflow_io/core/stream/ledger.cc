#include "tensorflow_io/core/stream/ledger.h"

#include <algorithm>
#include <utility>

#include "tensorflow_io/core/base/error.h"

namespace tfio {
namespace {

// A ticket has its stage in the bits from here up, where a count has none.
constexpr int kStageShift = 42;

}  // namespace

void Advance(const Texts& partitions, const Texts& after, int64_t first, int64_t end,
             Cursors& cursors) {
  // Records come in runs from one partition, and only the last of a run matters.
  for (int64_t i = first; i < end; ++i) {
    if (i + 1 == end || partitions[i] != partitions[i + 1]) {
      cursors[std::string(partitions[i])] = after[i];
    }
  }
}

Ledger::Ledger(const StreamPosition& start, std::string_view early)
    : delivered_(start), read_(start.count) {
  for (std::string_view line : Split(early, '\n')) {
    if (!line.empty()) awaited_.emplace(line);
  }
}

void Ledger::Read(const Records& records) {
  std::lock_guard lock(mutex_);
  undelivered_.push_back({records.partitions, records.cursors});
  for (int64_t i = 0; i < records.size() && !awaited_.empty(); ++i) {
    if (!awaited_.erase(Concat(records.partitions[i], "\t", records.cursors[i]))) continue;
    repeats_.insert(read_ + i + 1);
    Cover({read_ + i, read_ + i + 1});
  }
  read_ += records.size();
}

bool Ledger::IsRepeat(int64_t count) {
  std::lock_guard lock(mutex_);
  return repeats_.erase(count);
}

int64_t Ledger::Ticket(int64_t stage, std::vector<Span> spans) {
  std::lock_guard lock(mutex_);
  const int64_t ticket = stage << kStageShift | ++tickets_issued_[stage];
  tickets_[ticket] = std::move(spans);
  return ticket;
}

void Ledger::Deliver(int64_t mark) {
  std::lock_guard lock(mutex_);
  Cover({0, mark});
}

void Ledger::Cover(Span span) {
  if (span.last <= std::max<int64_t>(span.first, 0)) return;
  if (const int64_t base = span.last >> kStageShift << kStageShift) {
    auto ticket = tickets_.upper_bound(std::max(span.first, base));
    while (ticket != tickets_.end() && ticket->first <= span.last) {
      const auto traded = tickets_.extract(ticket);
      for (const Span& each : traded.mapped()) Cover(each);
      ticket = tickets_.upper_bound(traded.key());
    }
    return;
  }
  early_[span.first] = std::max(early_[span.first], span.last);
  while (!early_.empty() && early_.begin()->first <= delivered_.count) {
    CoverRecordsUpTo(early_.extract(early_.begin()).mapped());
  }
}

std::vector<std::string> Ledger::early() const {
  std::lock_guard lock(mutex_);
  std::vector<std::string> lines(awaited_.begin(), awaited_.end());
  auto span = early_.begin();
  int64_t before = delivered_.count, covered = 0;
  for (const Block& block : undelivered_) {
    for (int64_t i = block.next; i < block.cursors.size(); ++i, ++before) {
      while (span != early_.end() && span->first <= before)
        covered = std::max(covered, span++->second);
      if (before < covered) lines.push_back(Concat(block.partitions[i], "\t", block.cursors[i]));
    }
  }
  return lines;
}

void Ledger::CoverRecordsUpTo(int64_t count) {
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

bool Ledger::HasUnprocessed() const {
  std::lock_guard lock(mutex_);
  return !unprocessed_.empty();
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
