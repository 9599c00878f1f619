#include "tensorflow_io/core/order/order.h"

#include <algorithm>
#include <numeric>
#include <random>

#include "tensorflow_io/core/order/permutation.h"
#include "tensorflow_io/core/tests/check.h"

namespace tfio {
namespace {

using Ids = std::vector<int64_t>;

Ids Range(int64_t first, int64_t count) {
  Ids ids(count);
  std::iota(ids.begin(), ids.end(), first);
  return ids;
}

Ids IdsAt(Order& order, const Ids& positions) {
  Ids ids(positions.size());
  order.Ids(positions.data(), positions.size(), ids.data(), nullptr);
  return ids;
}

TEST(PermutesEverySize) {
  for (int64_t size = 1; size < 300; ++size) {
    Ids ids = Range(0, size);
    for (int64_t& id : ids) id = Permute(id, size, size);
    std::sort(ids.begin(), ids.end());
    CHECK(ids == Range(0, size));
  }
}

TEST(ReachesAllPermutationsEvenly) {
  std::map<Ids, int> seen;
  for (uint64_t key = 0; key < 24000; ++key) {
    Ids ids = Range(0, 4);
    for (int64_t& id : ids) id = Permute(id, 4, Mix(key));
    ++seen[ids];
  }
  CHECK(seen.size() == 24);
  // Five standard deviations.
  for (const auto& [ids, times] : seen) CHECK(845 < times && times < 1155);
}

TEST(EveryEpochHoldsEachRowOnce) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    std::string spec = "tfio-order/1 x";
    for (int most : {1000, 9, 60, 20}) spec += " " + std::to_string(1 + random() % most);
    spec += " 5 1";
    int64_t rows = 0;
    for (int run = 0, runs = 1 + random() % 12; run < runs; ++run) {
      const int64_t length = 1 + random() % 50;
      spec += (run ? " " : "\n") + std::to_string(length);
      rows += length;
    }
    Order order(spec);
    for (int64_t epoch : {0, 7, 1, 1000, 3}) {
      Ids ids = IdsAt(order, Range(epoch * rows, rows));
      std::sort(ids.begin(), ids.end());
      CHECK(ids == Range(5, rows));
    }
  }
}

TEST(RefusesBadOrders) {
  for (const char* spec :
       {"", "tfio-order/2 x 1 1 1 1 0 1\n1", "tfio-order/1 x 1 0 1 1 0 1\n1",
        "tfio-order/1 x 1 1 1 1 0 1\n0", "tfio-order/1 x 1 1", "tfio-order/1 "}) {
    CHECK_THROWS("not a shuffle", Order{spec});
  }
  Order order("tfio-order/1 x 1 1 1 1 0 1\n3");
  CHECK_THROWS("no position -1", IdsAt(order, {-1}));
}

}  // namespace
}  // namespace tfio
