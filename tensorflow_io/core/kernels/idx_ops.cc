// IoOpenIdx: checks IDX files, and gives the spec through which IoGather reads them.

#include <algorithm>

#include "tensorflow_io/core/abi/op.h"
#include "tensorflow_io/core/idx/idx_loader.h"
#include "tensorflow_io/core/table/registry.h"

namespace tfio {
namespace {

struct OpenIdxKernel {
  static void InferShapes(Shapes& shapes) {
    shapes.RequireRank(0, 1);
    shapes.SetOutput(0, {});
    shapes.SetOutput(1, {});
    shapes.SetOutput(2, {-1});
  }

  // `columns` holds, for each file: its dtype, the rank of a row, and that row's sizes.
  void Compute(Context& context) const {
    const Tensor input = context.Input(0, "locations", 1);
    std::vector<std::string> locations;
    for (int64_t i = 0; i < input.size(); ++i) {
      locations.emplace_back(input.data<TString>()[i].view());
    }
    auto loader = std::make_unique<IdxLoader>(locations);

    std::vector<int64_t> columns;
    for (size_t i = 0; i < locations.size(); ++i) {
      const Dims& dims = loader->file(i).dims();
      columns.push_back(loader->file(i).dtype());
      columns.push_back(dims.size() - 1);
      columns.insert(columns.end(), dims.begin() + 1, dims.end());
    }
    const std::string spec = loader->Spec();
    context.SetOutput(0, Array::String(spec));
    context.SetOutput(1, Array::Int64(loader->part_rows[0]));
    const Tensor output = context.Allocate(2, {static_cast<int64_t>(columns.size())});
    std::copy(columns.begin(), columns.end(), output.data<int64_t>());
    OpenTable(spec, std::move(loader));
  }
};

const bool registered =
    RegisterOp<OpenIdxKernel>({"IoOpenIdx",
                               {"locations: string"},
                               {"spec: string", "rows: int64", "columns: int64"},
                               {},
                               State::kBoth});

}  // namespace
}  // namespace tfio
