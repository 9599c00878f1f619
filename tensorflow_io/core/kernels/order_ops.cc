// How graphs find their rows: under a global shuffle, among some of a table's, and in a split.

#include <algorithm>

#include "tensorflow_io/core/abi/op.h"
#include "tensorflow_io/core/order/order.h"
#include "tensorflow_io/core/order/permutation.h"
#include "tensorflow_io/core/table/registry.h"

namespace tfio {
namespace {

ChosenRows ChosenRowsIn(const Tensor& lines) {
  return ChosenRows(lines.data<int64_t>(), lines.size() / ChosenRows::kLineSize);
}

struct ShuffledIdsKernel {
  static void InferShapes(Shapes& shapes) {
    shapes.RequireRank(0, 0);
    shapes.RequireRank(1, 0);
    shapes.RequireRank(2, 1);
    shapes.SetOutput(0, {-1});
  }

  // `spec` names the table to load ahead in, or is empty. IoShuffledChosenIds has one more input.
  void Compute(Context& context) const {
    const std::string_view spec = context.StringInput(1, "spec");
    const Tensor positions = context.Input(2, "positions", 1);
    const Tensor ids = context.Allocate(0, positions.dims());
    const auto table = spec.empty() ? nullptr : OpenTable(spec);
    std::optional<ChosenRows> chosen;
    if (context.input_count() > 3) chosen = ChosenRowsIn(context.Input(3, "selection", 2));
    Order::Open(context.StringInput(0, "order"))
        ->Ids(positions.data<int64_t>(), positions.size(), ids.data<int64_t>(), table.get(),
              chosen);
  }
};

struct ChosenIdsKernel {
  static void InferShapes(Shapes& shapes) { shapes.SetOutput(0, {-1}); }

  void Compute(Context& context) const {
    const ChosenRows chosen = ChosenRowsIn(context.Input(0, "selection", 2));
    const Tensor numbers = context.Input(1, "numbers", 1);
    const int64_t* first = numbers.data<int64_t>();
    std::transform(first, first + numbers.size(),
                   context.Allocate(0, numbers.dims()).data<int64_t>(),
                   [&](int64_t number) { return chosen.Id(number); });
  }
};

// Each index, permuted among [0, size) by its own key.
struct PermuteKernel {
  static void InferShapes(Shapes& shapes) { shapes.SetOutput(0, {-1}); }

  void Compute(Context& context) const {
    const Tensor indices = context.Input(0, "indices", 1), sizes = context.Input(1, "sizes", 1);
    const Tensor keys = context.Input(2, "keys", 1);
    const int64_t count = indices.size();
    if (sizes.size() != count || keys.size() != count) {
      throw Error(TF_INVALID_ARGUMENT, "indices, sizes and keys differ in length");
    }
    const int64_t *index = indices.data<int64_t>(), *size = sizes.data<int64_t>();
    const int64_t* key = keys.data<int64_t>();
    int64_t* out = context.Allocate(0, {count}).data<int64_t>();
    for (int64_t i = 0; i < count; ++i) {
      if (index[i] < 0 || index[i] >= size[i]) {
        throw Error(TF_INVALID_ARGUMENT, index[i], " is not among ", size[i], " places");
      }
      out[i] = Permute(index[i], size[i], key[i]);
    }
  }
};

struct IterationKernel {
  static void InferShapes(Shapes& shapes) {
    shapes.RequireRank(0, 0);
    shapes.RequireRank(1, 0);
    shapes.SetOutput(0, {});
  }

  // `known` is negative until the first draw has told the answer.
  void Compute(Context& context) const {
    const int64_t known = context.Int64Input(0, "known");
    *context.Allocate(0, {}).data<int64_t>() =
        known < 0 ? IterationOf(context.Int64Input(1, "draw")) : known;
  }
};

const bool registered =
    RegisterOp<ShuffledIdsKernel>({"IoShuffledIds",
                                   {"order: string", "spec: string", "positions: int64"},
                                   {"ids: int64"},
                                   {}}) &&
    RegisterOp<ShuffledIdsKernel>(
        {"IoShuffledChosenIds",
         {"order: string", "spec: string", "positions: int64", "selection: int64"},
         {"ids: int64"},
         {}}) &&
    RegisterOp<ChosenIdsKernel>(
        {"IoChosenIds", {"selection: int64", "numbers: int64"}, {"ids: int64"}, {}}) &&
    RegisterOp<PermuteKernel>({"IoPermute",
                               {"indices: int64", "sizes: int64", "keys: int64"},
                               {"permuted: int64"},
                               {}}) &&
    RegisterOp<IterationKernel>(
        {"IoIteration", {"known: int64", "draw: int64"}, {"iteration: int64"}, {}});

}  // namespace
}  // namespace tfio
