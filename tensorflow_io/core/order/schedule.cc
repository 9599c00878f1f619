#include "tensorflow_io/core/order/schedule.h"

#include <algorithm>
#include <functional>

#include "tensorflow_io/core/base/error.h"
#include "tensorflow_io/core/order/permutation.h"

namespace tfio {
namespace {

// Beyond this, a double could not tell the times of neighbouring rows apart.
constexpr int64_t kMaxRows = int64_t{1} << 48;
constexpr size_t kMaxSources = 1 << 14;

}  // namespace

Schedule::Schedule(std::vector<Source> sources, uint64_t seed)
    : sources_(std::move(sources)), seed_(seed) {
  bool fits = !sources_.empty() && sources_.size() <= kMaxSources;
  for (Source& each : sources_) {
    each.end = std::min(each.end, kMaxRows);
    fits = fits && each.weight >= 1e-100 && each.weight <= 1;
    fits = fits && 0 <= each.first && each.first <= each.end;
    if (fits) total_ += each.end - each.first;
  }
  if (!fits) throw Error(TF_INVALID_ARGUMENT, "the sources of this mix are malformed");
}

Schedule::Due Schedule::DueOf(int64_t source, int64_t row) const {
  const double jitter = (Derive(Derive(seed_, source), row) >> 11) * 0x1p-53;
  return {(row + jitter) / sources_[source].weight, source};
}

int64_t Schedule::RowAt(int64_t source, Due due) const {
  const auto [weight, first, end] = sources_[source];
  int64_t row = std::clamp<double>(due.first * weight, first, end);
  while (row > first && DueOf(source, row - 1) >= due) --row;
  while (row < end && DueOf(source, row) < due) ++row;
  return row;
}

int64_t Schedule::RowsBefore(double time) const {
  int64_t rows = 0;
  for (size_t i = 0; i < sources_.size(); ++i) rows += RowAt(i, {time, 0}) - sources_[i].first;
  return rows;
}

void Schedule::Seek(int64_t position) {
  double early = 0, late = position + 2.0;
  while (RowsBefore(late) <= position) early = late, late *= 2;
  const int64_t near = sources_.size();
  for (position_ = RowsBefore(early); position - position_ > near;) {
    const double middle = early + (late - early) / 2;
    if (middle <= early || middle >= late) break;
    const int64_t rows = RowsBefore(middle);
    (rows <= position ? early : late) = middle;
    if (rows <= position) position_ = rows;
  }
  next_rows_.clear(), heap_.clear();
  for (size_t i = 0; i < sources_.size(); ++i) {
    next_rows_.push_back(RowAt(i, {early, 0}));
    if (next_rows_[i] < sources_[i].end) heap_.push_back(DueOf(i, next_rows_[i]));
  }
  std::make_heap(heap_.begin(), heap_.end(), std::greater<>());
}

int64_t Schedule::Next() {
  std::pop_heap(heap_.begin(), heap_.end(), std::greater<>());
  const int64_t source = heap_.back().second, row = next_rows_[source]++;
  heap_.pop_back();
  if (row + 1 < sources_[source].end) {
    heap_.push_back(DueOf(source, row + 1));
    std::push_heap(heap_.begin(), heap_.end(), std::greater<>());
  }
  ++position_;
  return row * sources_.size() + source;
}

void Schedule::Places(const int64_t* positions, int64_t count, int64_t* places) {
  // A seek costs about as much as walking this far.
  const int64_t far = 16 * sources_.size();
  for (int64_t i = 0; i < count; ++i) {
    const int64_t wanted = positions[i];
    if (wanted < 0 || wanted >= std::min(total_, kMaxRows)) {
      throw Error(TF_INVALID_ARGUMENT, "the mix has no position ", wanted);
    }
    if (position_ < 0 || wanted < position_ || wanted - position_ > far) Seek(wanted);
    while (position_ <= wanted) places[i] = Next();
  }
}

std::vector<int64_t> Schedule::RowsAtFirstEnd() const {
  Due first = DueOf(0, sources_[0].end);
  for (size_t i = 1; i < sources_.size(); ++i) first = std::min(first, DueOf(i, sources_[i].end));
  std::vector<int64_t> rows;
  for (size_t i = 0; i < sources_.size(); ++i) rows.push_back(RowAt(i, first));
  return rows;
}

}  // namespace tfio
