// Follows records from being read to being committed.
//
// Note [Read, delivered, processed]
// Prefetching reads ahead of the program, so reading a record says nothing of its fate. A record is
// *delivered* when the program's iterator hands it over; a checkpoint goes on from there. It is
// *processed* once the program asks for more; only then may it be committed by default.
#pragma once

#include <deque>
#include <mutex>

#include "tensorflow_io/core/stream/records.h"
#include "tensorflow_io/core/stream/spec.h"

namespace tfio {

// Any thread may use it.
class Ledger {
 public:
  explicit Ledger(const StreamPosition& start) : delivered_(start) {}

  void Read(const Records& records);
  // The program now has the first `count` records.
  void Deliver(int64_t count);
  void ProcessDelivered();

  StreamPosition delivered() const;
  // The cursors that were processed since this was last called.
  Cursors TakeProcessed();

 private:
  struct Block {
    Texts partitions, cursors;
    int64_t next = 0;
  };

  mutable std::mutex mutex_;
  std::deque<Block> undelivered_;
  StreamPosition delivered_;
  Cursors unprocessed_, processed_;
};

// Moves `cursors` past the records [first, end).
void Advance(const Texts& partitions, const Texts& after, int64_t first, int64_t end,
             Cursors& cursors);

}  // namespace tfio
