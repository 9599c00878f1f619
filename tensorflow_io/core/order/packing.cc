#include "tensorflow_io/core/order/packing.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "tensorflow_io/core/base/error.h"

namespace tfio {
namespace {

// A group wastes half a row on average, and is held in memory.
int64_t RowsInGroup(int64_t length) { return std::clamp<int64_t>((1 << 21) / length, 32, 256); }

// For each row, its texts. Rows and texts are in the order of their arrival, not of their lengths.
std::vector<std::vector<int64_t>> Fit(const std::vector<int64_t>& texts, int64_t first, int64_t end,
                                      int64_t length) {
  std::vector<int64_t> longest_first(end - first);
  std::iota(longest_first.begin(), longest_first.end(), first);
  std::stable_sort(longest_first.begin(), longest_first.end(),
                   [&](int64_t a, int64_t b) { return texts[a] > texts[b]; });
  std::vector<std::vector<int64_t>> rows;
  std::multimap<int64_t, size_t> by_room;
  for (const int64_t text : longest_first) {
    if (texts[text] == 0) break;
    auto best = by_room.lower_bound(texts[text]);
    if (best == by_room.end()) {
      best = by_room.emplace(length, rows.size());
      rows.emplace_back();
    }
    auto node = by_room.extract(best);
    rows[node.mapped()].push_back(text);
    if ((node.key() -= texts[text]) > 0) by_room.insert(std::move(node));
  }
  for (std::vector<int64_t>& row : rows) std::sort(row.begin(), row.end());
  std::sort(rows.begin(), rows.end());
  return rows;
}

}  // namespace

Packing JoinAndCut(const std::vector<int64_t>& texts, int64_t length, int64_t done, bool ended) {
  if (done > 0 && !texts.empty() && done > texts[0]) {
    throw Error(TF_INVALID_ARGUMENT, "pack cannot go on: a text has changed since it was saved");
  }
  Packing packing{{}, {}, {0, done}};
  int64_t room = length;
  const auto end_row = [&] {
    const Packing::Segment& last = packing.segments.back();
    packing.rest = {last.text, last.first + last.tokens};
    packing.rows.push_back({packing.segments.size(), packing.rest});
    room = length;
  };
  for (size_t text = 0; text < texts.size(); ++text, done = 0) {
    while (done < texts[text]) {
      const int64_t tokens = std::min(room, texts[text] - done);
      packing.segments.push_back({static_cast<int64_t>(text), done, tokens});
      done += tokens;
      if ((room -= tokens) == 0) end_row();
    }
  }
  if (ended && room < length) end_row();
  packing.segments.resize(packing.rows.empty() ? 0 : packing.rows.back().segments_end);
  return packing;
}

Packing FitWhole(const std::vector<int64_t>& texts, int64_t length, int64_t done, bool ended) {
  Packing packing{{}, {}, {0, done}};
  const int64_t count = texts.size();
  for (int64_t text = 0, tokens = 0; text < count; ++text) {
    if (texts[text] > length) {
      throw Error(TF_INVALID_ARGUMENT, "A text of ", texts[text],
                  " tokens, counting any eos, does not fit pack(", length,
                  ", whole=True). Cut it in a map, leave it out with a filter, or pack with a "
                  "greater length.");
    }
    tokens += texts[text];
    if (tokens < RowsInGroup(length) * length && !(ended && text + 1 == count)) continue;
    const auto rows = Fit(texts, packing.rest.text, text + 1, length);
    for (size_t row = packing.rest.done; row < rows.size(); ++row) {
      for (const int64_t each : rows[row]) packing.segments.push_back({each, 0, texts[each]});
      const PackingPlace after{packing.rest.text, static_cast<int64_t>(row + 1)};
      packing.rows.push_back({packing.segments.size(), after});
    }
    packing.rest = {text + 1, 0};
    tokens = 0;
  }
  return packing;
}

}  // namespace tfio
