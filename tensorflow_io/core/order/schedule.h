// The order of a mix: which source gives the row at each position.
//
// Row k of a source with the weight w is due at the time (k + u) / w, where u in [0, 1) is a keyed
// random number. The mix is all the rows in the order of their times. So in any stretch, each
// source is within two rows of its share, and one that runs out leaves the others in proportion.
// Stored positions depend on its every detail, so it may never change.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace tfio {

class Schedule {
 public:
  // Gives its rows [first, end).
  struct Source {
    double weight;
    int64_t first, end;
  };

  Schedule(std::vector<Source> sources, uint64_t seed);

  // For each position: `row * sources + source`. Rising positions are found fastest.
  void Places(const int64_t* positions, int64_t count, int64_t* places);
  // For each source, its next row at the moment when any is asked for a row that it does not have.
  std::vector<int64_t> RowsAtFirstEnd() const;

 private:
  using Due = std::pair<double, int64_t>;  // A time, and a source.

  Due DueOf(int64_t source, int64_t row) const;
  // The first row of a source that is not due before `due`.
  int64_t RowAt(int64_t source, Due due) const;
  int64_t RowsBefore(double time) const;
  void Seek(int64_t position);
  int64_t Next();

  std::vector<Source> sources_;
  uint64_t seed_;
  int64_t total_ = 0, position_ = -1;
  std::vector<int64_t> next_rows_;
  std::vector<Due> heap_;
};

}  // namespace tfio
