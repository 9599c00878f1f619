// Follows records from being read to being committed.
//
// Note [Read, delivered, processed]
// Prefetching reads ahead of the program, so reading a record says nothing of its fate. A record is
// *delivered* when the program's iterator hands it over; a checkpoint goes on from there. It is
// *processed* once the program asks for more; only then may it be committed by default.
//
// Note [Tickets]
// A record's *mark* is its count, and a report of a mark covers all earlier ones. After a step that
// reorders records, such as a shuffle, that no longer holds. So the step trades the marks of each
// element for a *ticket*, which is a mark again: its own tickets rise, and reporting one covers
// exactly the records that it and the earlier ones were traded for. The position stays at the first
// record that is not delivered, and the *early* ones after it are listed beside it.
#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "tensorflow_io/core/stream/records.h"
#include "tensorflow_io/core/stream/spec.h"

namespace tfio {

// Any thread may use it.
class Ledger {
 public:
  // The marks after `first`, up to and including `last`.
  struct Span {
    int64_t first, last;
  };

  // `early` has a line "partition\tcursor" for each record that is not to be delivered again.
  explicit Ledger(const StreamPosition& start, std::string_view early = "");

  void Read(const Records& records);
  // Whether the record with this count is one of those.
  bool IsRepeat(int64_t count);
  // `stage` tells the steps that reorder apart, and is above zero.
  int64_t Ticket(int64_t stage, std::vector<Span> spans);
  // The program now has all that this mark covers.
  void Deliver(int64_t mark);
  void ProcessDelivered();
  // Whether the program has records, and has not asked for more since.
  bool HasUnprocessed() const;

  StreamPosition delivered() const;
  // Each as "partition\tcursor".
  std::vector<std::string> early() const;
  // The cursors that were processed since this was last called.
  Cursors TakeProcessed();

 private:
  struct Block {
    Texts partitions, cursors;
    int64_t next = 0;
  };

  void Cover(Span span);
  void CoverRecordsUpTo(int64_t count);

  mutable std::mutex mutex_;
  std::deque<Block> undelivered_;
  StreamPosition delivered_;
  Cursors unprocessed_, processed_;
  int64_t read_;
  std::map<int64_t, std::vector<Span>> tickets_;
  std::map<int64_t, int64_t> tickets_issued_;  // By stage.
  std::map<int64_t, int64_t> early_;           // Spans of counts, by their `first`.
  std::set<std::string> awaited_;              // Early records that have yet to be read again.
  std::set<int64_t> repeats_;
};

// Moves `cursors` past the records [first, end).
void Advance(const Texts& partitions, const Texts& after, int64_t first, int64_t end,
             Cursors& cursors);

}  // namespace tfio
