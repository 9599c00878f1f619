// Keeps decoded blocks until their rows have been delivered.
//
// Note [Spent blocks go first]
// A shuffle buffer's stragglers come back to a block long after its other rows left, so plain LRU
// would decode it again and again. We count the rows served from each block instead. A block whose
// rows have all left is "spent", and spent blocks share a quarter of the budget: enough to keep a
// small dataset for the next epoch, while a large one passes through in constant memory.
//
// A table that is too large for that share would fill it with blocks that are gone before the next
// epoch wants them, and memory that is touched for the first time costs ten times as much as a
// copy. So it keeps only its last few spent blocks, unless it comes back for one that was dropped.
//
// Note [One budget]
// All tables share the budget. Over it, the blocks that were used longest ago go, but for two kinds
// whose loss would have each batch decode them again: the last few of a table that is being read,
// and those of a running shuffle that is within the budget by itself, once it has had to reload
// one.
#pragma once

#include <chrono>
#include <deque>
#include <list>
#include <map>
#include <mutex>
#include <set>
#include <tuple>

#include "tensorflow_io/core/table/block.h"

namespace tfio {

class BlockCache {
 public:
  static constexpr size_t kDefaultBudget = size_t{256} << 20;

  static BlockCache& Global();

  // The blocks that are there already count as abandoned, until they are used again.
  void set_budget(size_t bytes);
  size_t bytes() const;

  // The block that holds `row`, or null.
  BlockRef Find(const void* table, int64_t part, int64_t row) const;
  void Insert(const void* table, int64_t part, BlockRef block);
  // Records that `rows` rows were delivered. Returns whether they are the first of this pass.
  bool Serve(const void* table, int64_t part, int64_t start, int64_t rows, bool keep = false);
  // From now on the table's blocks are like abandoned ones, which go when over the budget.
  void Release(const void* table);
  void Drop(const void* table);

 private:
  using Clock = std::chrono::steady_clock;
  using Key = std::tuple<uintptr_t, int64_t, int64_t>;  // Table, part, first row.

  struct Entry {
    Key key;
    BlockRef block;
    size_t bytes;
    Clock::time_point used;
    size_t number;  // How many blocks its table had loaded before it.
    int64_t served = 0;
    bool spent = false;
  };
  using Entries = std::list<Entry>;
  struct Usage {
    size_t bytes = 0, blocks = 0, loads = 0;
    // When it last came back to a block that it had loaded long before, as a shuffle does.
    Clock::time_point returned;
    // Its blocks that went with rows left, until it has come back for one of them.
    std::set<Key> evicted;
    bool has_reloaded = false;
    // Of a table that passes through: its blocks in the order they were spent, until it repeats.
    std::deque<std::pair<Key, size_t>> passing;
    size_t passing_bytes = 0;
    std::set<Key> passed;
    bool has_repeated = false;
  };

  void Count(const Entry& entry, int sign);
  Entries::iterator Erase(Entries::iterator entry);
  void PassThrough(const Entry& spent);
  void Evict();

  mutable std::mutex mutex_;
  size_t budget_ = kDefaultBudget;
  std::map<Key, Entries::iterator> index_;
  Entries live_, spent_;  // Least recently used first.
  size_t live_bytes_ = 0, spent_bytes_ = 0;
  std::map<uintptr_t, Usage> live_by_table_;
};

}  // namespace tfio
