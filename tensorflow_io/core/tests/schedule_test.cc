#include "tensorflow_io/core/order/schedule.h"

#include <cmath>
#include <numeric>
#include <random>

#include "tensorflow_io/core/order/chosen_rows.h"
#include "tensorflow_io/core/tests/check.h"

namespace tfio {
namespace {

using Numbers = std::vector<int64_t>;

Numbers FirstPlaces(Schedule& schedule, int64_t count) {
  Numbers positions(count), places(count);
  std::iota(positions.begin(), positions.end(), 0);
  schedule.Places(positions.data(), count, places.data());
  return places;
}

TEST(AMixGivesEachRowOnceAndInOrder) {
  std::mt19937_64 chance(1);
  for (int round = 0; round < 200; ++round) {
    std::vector<Schedule::Source> sources(1 + chance() % 6);
    const int64_t count = sources.size();
    int64_t total = 0;
    for (auto& source : sources) {
      const int64_t first = chance() % 5, rows = 1 + chance() % 80;
      source = {(1 + chance() % 50) / 50.0, first, first + rows};
      total += rows;
    }
    Schedule schedule(sources, round);
    const Numbers places = FirstPlaces(schedule, total);
    for (int64_t place : places) CHECK(place / count == sources[place % count].first++);
    for (auto& source : sources) CHECK(source.first == source.end);
    for (int jump = 0; jump < 20; ++jump) {
      int64_t position = chance() % total, place;
      schedule.Places(&position, 1, &place);
      CHECK(place == places[position]);
    }
  }
}

TEST(AMixHoldsItsProportions) {
  const std::vector<Schedule::Source> sources{{0.6, 0, 9000}, {0.3, 0, 9000}, {0.1, 0, 9000}};
  Schedule schedule(sources, 5);
  double given[3] = {}, total = 0;
  for (int64_t place : FirstPlaces(schedule, 10000)) {
    ++given[place % 3], ++total;
    for (int each = 0; each < 3; ++each) {
      CHECK(std::abs(given[each] - total * sources[each].weight) <= 2);
    }
  }
}

TEST(FindsEachChosenRow) {
  std::mt19937_64 chance(2);
  Numbers lines, ids;
  for (int64_t line = 0; line < 9; ++line) {
    lines.push_back(ids.size());
    for (int64_t word = 0; word < ChosenRows::kWords; ++word) {
      const uint64_t bits = line % 3 == 1 ? 0 : chance() & chance();
      lines.push_back(bits);
      for (int bit = 0; bit < 64; ++bit) {
        if (bits >> bit & 1) ids.push_back(line * 512 + word * 64 + bit);
      }
    }
  }
  const ChosenRows chosen(lines.data(), 9);
  for (size_t number = 0; number < ids.size(); ++number) CHECK(chosen.Id(number) == ids[number]);
  CHECK_THROWS("has no row", chosen.Id(ids.size()));
  CHECK_THROWS("has no row -1", chosen.Id(-1));
  CHECK_THROWS("has no row 0", ChosenRows(lines.data(), 0).Id(0));
}

}  // namespace
}  // namespace tfio
