#include "tensorflow_io/core/table/block_cache.h"

#include "tensorflow_io/core/base/export.h"
#include "tensorflow_io/core/base/memory.h"
#include "tensorflow_io/core/base/thread_pool.h"

namespace tfio {
namespace {

// Over budget, a table that is being read keeps the few blocks that it works on. Taking them would
// make a wide interleave decode each block once per batch. Abandoned blocks show by their age.
constexpr size_t kWorkingBlocks = 6;
constexpr std::chrono::seconds kAbandoned(5);
constexpr size_t kFrameBytes = 512 << 10;
// A read-ahead that runs late must still find its blocks, or it would load them again.
constexpr size_t kPassingBytes = 8 << 20, kPassingBlocks = 3, kRememberedBlocks = 4096;

uintptr_t Id(const void* table) { return reinterpret_cast<uintptr_t>(table); }

}  // namespace

BlockCache& BlockCache::Global() {
  static BlockCache* cache = new BlockCache;
  return *cache;
}

void BlockCache::set_budget(size_t bytes) {
  std::lock_guard lock(mutex_);
  budget_ = bytes;
  for (Entry& entry : live_) entry.used = Clock::time_point::min();
  Evict();
}

size_t BlockCache::bytes() const {
  std::lock_guard lock(mutex_);
  return live_bytes_ + spent_bytes_;
}

BlockRef BlockCache::Find(const void* table, int64_t part, int64_t row) const {
  std::lock_guard lock(mutex_);
  auto found = index_.upper_bound({Id(table), part, row});
  if (found == index_.begin()) return nullptr;
  const Entry& entry = *(--found)->second;
  const bool holds = entry.key == Key(Id(table), part, entry.block->start);
  return holds && row < entry.block->end() ? entry.block : nullptr;
}

void BlockCache::Insert(const void* table, int64_t part, BlockRef block) {
  std::lock_guard lock(mutex_);
  const Key key(Id(table), part, block->start), end(Id(table), part, block->end());
  // Blocks read after a seek may be cut differently. Those that start inside this one would hide
  // the rest of it from Find.
  for (auto old = index_.lower_bound(key); old != index_.end() && old->first < end;) {
    Erase((old++)->second);
  }
  const size_t bytes = block->bytes();
  Usage& usage = live_by_table_[Id(table)];
  if (usage.evicted.erase(key)) {
    usage.has_reloaded = true;
    usage.returned = Clock::now();
  }
  if (usage.passed.count(key)) {
    usage.has_repeated = true;
    usage.passed.clear();
  }
  const size_t number = usage.loads++;
  index_[key] = live_.insert(live_.end(), {key, std::move(block), bytes, Clock::now(), number});
  Count(live_.back(), +1);
  Evict();
}

bool BlockCache::Serve(const void* table, int64_t part, int64_t start, int64_t rows, bool keep) {
  std::lock_guard lock(mutex_);
  const auto found = index_.find({Id(table), part, start});
  if (found == index_.end()) return false;
  Entry& entry = *found->second;
  const bool first = entry.served == 0;
  Count(entry, -1);
  Entries& from = entry.spent ? spent_ : live_;
  entry.served = (entry.served + rows) % entry.block->rows;
  entry.spent = entry.served == 0 && !keep;
  entry.used = Clock::now();
  Usage& usage = live_by_table_[Id(table)];
  if (usage.loads - entry.number > kWorkingBlocks) usage.returned = entry.used;
  Entries& to = entry.spent ? spent_ : live_;
  to.splice(to.end(), from, found->second);
  Count(entry, +1);
  if (entry.spent) {
    PassThrough(entry);
    Evict();
  }
  return first;
}

void BlockCache::Release(const void* table) {
  std::lock_guard lock(mutex_);
  auto entry = index_.lower_bound({Id(table), 0, 0});
  for (; entry != index_.end() && std::get<0>(entry->first) == Id(table); ++entry) {
    entry->second->used = Clock::time_point::min();
  }
  Evict();
}

void BlockCache::Drop(const void* table) {
  std::lock_guard lock(mutex_);
  auto entry = index_.lower_bound({Id(table), 0, 0});
  while (entry != index_.end() && std::get<0>(entry->first) == Id(table)) Erase((entry++)->second);
  live_by_table_.erase(Id(table));
}

void BlockCache::Count(const Entry& entry, int sign) {
  (entry.spent ? spent_bytes_ : live_bytes_) += sign * entry.bytes;
  if (entry.spent) return;
  Usage& usage = live_by_table_[std::get<0>(entry.key)];
  usage.bytes += sign * entry.bytes;
  usage.blocks += sign;
}

BlockCache::Entries::iterator BlockCache::Erase(Entries::iterator entry) {
  Count(*entry, -1);
  index_.erase(entry->key);
  return (entry->spent ? spent_ : live_).erase(entry);
}

// It may erase `spent` too, which it then no longer touches.
void BlockCache::PassThrough(const Entry& spent) {
  Usage& usage = live_by_table_[std::get<0>(spent.key)];
  const double table_bytes = 1.0 * spent.bytes / spent.block->rows * spent.block->table_rows;
  if (usage.has_repeated || table_bytes <= budget_ / 4) return;
  usage.passing.push_back({spent.key, spent.bytes});
  usage.passing_bytes += spent.bytes;
  while (usage.passing.size() > kPassingBlocks && usage.passing_bytes > kPassingBytes) {
    const auto [key, bytes] = usage.passing.front();
    usage.passing.pop_front();
    usage.passing_bytes -= bytes;
    const auto oldest = index_.find(key);
    if (oldest == index_.end() || !oldest->second->spent) continue;
    if (usage.passed.size() < kRememberedBlocks) usage.passed.insert(key);
    Erase(oldest->second);
  }
}

void BlockCache::Evict() {
  // Blocks of one row are video frames and the like, which outgrow the share within seconds. Freed
  // at once, their memory serves the next ones while it is still mapped and in the CPU's cache.
  while (spent_.size() > kWorkingBlocks && spent_.front().block->rows == 1 &&
         spent_.front().bytes >= kFrameBytes) {
    Erase(spent_.begin());
  }
  while (!spent_.empty() && (spent_bytes_ > budget_ / 4 || live_bytes_ + spent_bytes_ > budget_)) {
    Erase(spent_.begin());
  }
  const auto stale = Clock::now() - kAbandoned;
  for (auto entry = live_.begin(); entry != live_.end() && live_bytes_ > budget_;) {
    Usage& usage = live_by_table_[std::get<0>(entry->key)];
    const bool shuffles = usage.has_reloaded && usage.returned >= stale && usage.bytes <= budget_;
    if ((usage.blocks <= kWorkingBlocks || shuffles) && entry->used >= stale) {
      ++entry;
      continue;
    }
    if (!usage.has_reloaded) usage.evicted.insert(entry->key);
    entry = Erase(entry);
  }
}

}  // namespace tfio

TFIO_EXPORT void tfio_set_memory_budget(size_t bytes) {
  tfio::BlockCache::Global().set_budget(bytes);
  tfio::SetScratchBudget(bytes);
  tfio::SetSpareBytes(bytes / 8);
}
