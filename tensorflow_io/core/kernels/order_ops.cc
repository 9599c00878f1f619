// IoShuffledIds and IoIteration: how graphs follow a global shuffle.

#include "tensorflow_io/core/abi/op.h"
#include "tensorflow_io/core/order/order.h"
#include "tensorflow_io/core/table/registry.h"

namespace tfio {
namespace {

struct ShuffledIdsKernel {
  static void InferShapes(Shapes& shapes) {
    shapes.RequireRank(0, 0);
    shapes.RequireRank(1, 0);
    shapes.RequireRank(2, 1);
    shapes.SetOutput(0, {-1});
  }

  // `spec` names the table to load ahead in, or is empty.
  void Compute(Context& context) const {
    const std::string_view spec = context.StringInput(1, "spec");
    const Tensor positions = context.Input(2, "positions", 1);
    const Tensor ids = context.Allocate(0, positions.dims());
    const auto table = spec.empty() ? nullptr : OpenTable(spec);
    Order::Open(context.StringInput(0, "order"))
        ->Ids(positions.data<int64_t>(), positions.size(), ids.data<int64_t>(), table.get());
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
    RegisterOp<IterationKernel>(
        {"IoIteration", {"known: int64", "draw: int64"}, {"iteration: int64"}, {}});

}  // namespace
}  // namespace tfio
