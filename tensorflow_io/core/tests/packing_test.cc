#include "tensorflow_io/core/order/packing.h"

#include <array>
#include <random>

#include "tensorflow_io/core/tests/check.h"

namespace tfio {
namespace {

using Lengths = std::vector<int64_t>;
// For each row, the text, first token and number of tokens of each segment.
using Rows = std::vector<std::vector<std::array<int64_t, 3>>>;
constexpr int64_t kLength = 32;

// Hands over `step` more texts with each call.
template <typename Pack>
Rows Packed(Pack pack, const Lengths& texts, PackingPlace place, int64_t step) {
  Rows rows;
  for (int64_t end = place.text, all = texts.size(); end < all;) {
    end = std::min(all, end + step);
    const Lengths given(texts.begin() + place.text, texts.begin() + end);
    const Packing packing = pack(given, kLength, place.done, end == all);
    size_t next = 0;
    for (const auto& row : packing.rows) {
      rows.emplace_back();
      for (; next < row.segments_end; ++next) {
        const auto& segment = packing.segments[next];
        rows.back().push_back({place.text + segment.text, segment.first, segment.tokens});
      }
    }
    place = {place.text + packing.rest.text, packing.rest.done};
  }
  return rows;
}

template <typename Pack>
Rows CheckPacking(Pack pack, int64_t longest) {
  std::mt19937_64 chance(longest);
  Lengths texts(3000), placed(texts.size());
  for (int64_t& tokens : texts) tokens = chance() % (longest + 1);
  const Rows rows = Packed(pack, texts, {0, 0}, texts.size());
  for (const auto& row : rows) {
    int64_t filled = 0;
    for (auto [text, first, tokens] : row) {
      CHECK(first == placed[text]);
      placed[text] += tokens, filled += tokens;
    }
    CHECK(filled > 0 && filled <= kLength);
  }
  CHECK(placed == texts);
  for (int64_t step : {1, 7, 1000}) CHECK(Packed(pack, texts, {0, 0}, step) == rows);

  const Packing whole = pack(texts, kLength, 0, true);
  for (size_t row = 0; row < rows.size(); row += 97) {
    const Rows rest(rows.begin() + row + 1, rows.end());
    CHECK(Packed(pack, texts, whole.rows[row].after, 500) == rest);
  }
  return rows;
}

TEST(JoinsAndCutsHoweverTheTextsArrive) {
  const Rows rows = CheckPacking(JoinAndCut, 3 * kLength);
  for (size_t row = 0; row + 1 < rows.size(); ++row) {
    int64_t filled = 0;
    for (const auto& segment : rows[row]) filled += segment[2];
    CHECK(filled == kLength);
  }
}

TEST(FitsWholeTextsHoweverTheyArrive) {
  for (const auto& row : CheckPacking(FitWhole, kLength)) {
    for (const auto& segment : row) CHECK(segment[1] == 0);
  }
}

}  // namespace
}  // namespace tfio
