// IoMixPlaces and IoMixRows: how graphs follow a mix. See core/order/schedule.h.

#include <algorithm>

#include "tensorflow_io/core/abi/op.h"
#include "tensorflow_io/core/order/schedule.h"

namespace tfio {
namespace {

Schedule ScheduleOf(const Context& context) {
  const Tensor weights = context.Input(0, "weights", 1), firsts = context.Input(1, "firsts", 1);
  const Tensor ends = context.Input(2, "ends", 1);
  const int64_t count = weights.size();
  if (firsts.size() != count || ends.size() != count) {
    throw Error(TF_INVALID_ARGUMENT, "weights, firsts and ends differ in length");
  }
  const double* weight = weights.data<double>();
  const int64_t *first = firsts.data<int64_t>(), *end = ends.data<int64_t>();
  std::vector<Schedule::Source> sources;
  for (int64_t i = 0; i < count; ++i) sources.push_back({weight[i], first[i], end[i]});
  return Schedule(std::move(sources), context.Int64Input(3, "seed"));
}

struct MixPlacesKernel {
  static void InferShapes(Shapes& shapes) { shapes.SetOutput(0, {-1}); }

  void Compute(Context& context) const {
    const Tensor positions = context.Input(4, "positions", 1);
    int64_t* places = context.Allocate(0, positions.dims()).data<int64_t>();
    ScheduleOf(context).Places(positions.data<int64_t>(), positions.size(), places);
  }
};

struct MixRowsKernel {
  static void InferShapes(Shapes& shapes) { shapes.SetOutput(0, {-1}); }

  void Compute(Context& context) const {
    const std::vector<int64_t> rows = ScheduleOf(context).RowsAtFirstEnd();
    const int64_t count = rows.size();
    std::copy(rows.begin(), rows.end(), context.Allocate(0, {count}).data<int64_t>());
  }
};

const bool registered =
    RegisterOp<MixPlacesKernel>(
        {"IoMixPlaces",
         {"weights: double", "firsts: int64", "ends: int64", "seed: int64", "positions: int64"},
         {"places: int64"},
         {}}) &&
    RegisterOp<MixRowsKernel>({"IoMixRows",
                               {"weights: double", "firsts: int64", "ends: int64", "seed: int64"},
                               {"rows: int64"},
                               {}});

}  // namespace
}  // namespace tfio
