// Lays texts into rows of one length. Stored cursors depend on its every detail.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace tfio {

// Packing can start again at a text: `done` tokens into it, or if texts are kept whole, `done` rows
// into the group that begins with it.
struct PackingPlace {
  int64_t text, done;
};

struct Packing {
  // Tokens [first, first + tokens) of a text.
  struct Segment {
    int64_t text, first, tokens;
  };
  struct Row {
    size_t segments_end;
    PackingPlace after;
  };

  std::vector<Segment> segments;
  std::vector<Row> rows;
  // Where the next call has to start, once it has more texts.
  PackingPlace rest;
};

// Both take the length of each text, and how much is done of the first. Until `ended`, they give
// only rows that no later text could change. So the rows do not depend on how the texts arrive.
Packing JoinAndCut(const std::vector<int64_t>& texts, int64_t length, int64_t done, bool ended);
// Best fit by falling length, within each group of texts that fills a few hundred rows.
Packing FitWhole(const std::vector<int64_t>& texts, int64_t length, int64_t done, bool ended);

}  // namespace tfio
