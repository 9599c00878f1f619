// A source's rows by id, loaded on demand and read ahead.
//
// Note [Row ids]
// If every part knows its length, a row's id is its number in the whole table. Otherwise it is
// part << 40 | row. Neither depends on how rows are cut into blocks, so iterator checkpoints, which
// hold ids, stay right when block sizes change.
#pragma once

#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "tensorflow_io/core/table/block.h"
#include "tensorflow_io/core/table/block_cache.h"

namespace tfio {

// `rows` rows of a block, from its row number `offset`.
struct Slice {
  const Block* block;
  int64_t offset, rows;
};

struct IdRange {
  int64_t first, end;
};

struct Extent {
  int64_t rows, bytes;
};

struct Selection {
  std::vector<BlockRef> blocks;  // Keeps the slices' blocks alive.
  std::vector<Slice> slices;
};

class Table : public std::enable_shared_from_this<Table> {
 public:
  static constexpr int kRowBits = 40;

  Table(std::unique_ptr<Loader> loader, BlockCache& cache);
  ~Table();

  const std::string& name() const { return loader_->name; }

  // The rows with these ids, in this order. With `keep`, their blocks are never spent.
  Selection Select(const int64_t* ids, int64_t count, bool read_ahead, bool keep = false);
  // Gives up the right to keep a few blocks over the budget, until it is read again.
  void Release() { cache_.Release(this); }
  // How many rows from `id` on lie in the same block. Zero just past the end of a part.
  int64_t RowsInBlock(int64_t id);
  // Adds up the rows from `id` on, until `limit` is reached in rows or bytes, or their part ends.
  // Their blocks stay in the cache, for the read that follows.
  Extent Measure(int64_t id, Extent limit);
  // Loads the ranges of `now`, then starts on those of `next`. Lists go side by side, and the
  // ranges of one part in order.
  void Preload(std::vector<std::vector<IdRange>> now, std::vector<std::vector<IdRange>> next);

 private:
  struct Position {
    int64_t part, row;
  };

  // Where the last block loaded from a part ended, and how long it was.
  struct Cursor {
    int64_t row = 0, block_rows = 0;
  };

  Position Locate(int64_t id) const;
  void CatchUp(Position position);
  // Null if the part ends at or before the position.
  BlockRef Fetch(Position position);
  BlockRef Load(Position position);
  void ReadAhead(Position next);
  void StartLaterParts(int64_t part);
  void Prefetch(Position position, int blocks);
  void LoadRanges(const std::vector<std::vector<IdRange>>& lists);

  const std::unique_ptr<Loader> loader_;
  BlockCache& cache_;
  std::vector<int64_t> first_ids_;  // Of each part.

  std::mutex mutex_;
  std::vector<int64_t> part_rows_;  // Filled in as ends are found.
  std::vector<Cursor> cursors_;
  std::map<int64_t, std::shared_future<BlockRef>> loading_;
};

}  // namespace tfio
