// IoGather, IoRowsInBlock and IoMeasureRows: how graphs read a table.

#include "tensorflow_io/core/abi/op.h"
#include "tensorflow_io/core/table/gather.h"
#include "tensorflow_io/core/table/registry.h"

namespace tfio {
namespace {

class GatherKernel {
 public:
  // `columns` holds, for each column: its ragged rank, the rank of a value (-1 if unknown), and
  // that value's sizes. (The C API cannot read shape attributes in every release.)
  explicit GatherKernel(const Attributes& attributes)
      : read_ahead_(attributes.Bool("read_ahead")),
        keep_(attributes.Bool("keep")),
        release_(attributes.Bool("release")) {
    const std::vector<int64_t> numbers = attributes.Ints("columns");
    for (auto next = numbers.begin(); next != numbers.end();) {
      const int64_t left = numbers.end() - next - 2;
      if (left < 0 || next[0] < 0 || next[0] > 255 || next[1] > left) {
        throw Error(TF_INVALID_ARGUMENT, "the attribute `columns` is malformed");
      }
      ColumnSpec& column = columns_.emplace_back();
      column.ragged_rank = *next++;
      const int64_t rank = *next++;
      if (rank < 0) continue;
      column.inner.emplace(next, next + rank);
      next += rank;
    }
  }

  static void InferShapes(Shapes& shapes) {
    shapes.RequireRank(0, 0);
    shapes.RequireRank(1, 1);
  }

  void Compute(Context& context) const {
    const std::vector<ColumnSpec> columns = TypedColumns(context);
    const Tensor ids = context.Input(1, "ids", 1);
    const auto table = OpenTable(context.StringInput(0, "spec"));
    const Selection selection = table->Select(ids.data<int64_t>(), ids.size(), read_ahead_, keep_);
    if (release_) table->Release();
    if (const Array* whole = WholeBlock(selection.slices, columns, table->name())) {
      return context.ShareOutput(0, whole->dims, whole->data.data(), selection.blocks[0]);
    }
    int output = 0;
    Gather(selection.slices, columns, table->name(),
           [&](const Dims& dims) { return context.Allocate(output++, dims).data<void>(); });
  }

 private:
  std::vector<ColumnSpec> TypedColumns(const Context& context) const {
    std::vector<ColumnSpec> columns = columns_;
    const int outputs = context.output_count();
    int output = 0;
    bool fits = true;
    for (ColumnSpec& column : columns) {
      for (size_t level = 0; level < column.ragged_rank; ++level, ++output) {
        fits = fits && output < outputs && context.output_type(output) == TF_INT64;
      }
      if (output < outputs) column.dtype = context.output_type(output);
      ++output;
    }
    if (!fits || output != outputs) {
      throw Error(TF_INVALID_ARGUMENT, "the attributes `columns` and `dtypes` disagree");
    }
    return columns;
  }

  bool read_ahead_, keep_, release_;
  std::vector<ColumnSpec> columns_;
};

struct RowsInBlockKernel {
  static void InferShapes(Shapes& shapes) {
    shapes.RequireRank(0, 0);
    shapes.RequireRank(1, 0);
    shapes.SetOutput(0, {});
  }

  void Compute(Context& context) const {
    const int64_t id = context.Int64Input(1, "id");
    const int64_t rows = OpenTable(context.StringInput(0, "spec"))->RowsInBlock(id);
    *context.Allocate(0, {}).data<int64_t>() = rows;
  }
};

// Gives [rows, bytes]. See Table::Measure.
struct MeasureRowsKernel {
  static void InferShapes(Shapes& shapes) { shapes.SetOutput(0, {2}); }

  void Compute(Context& context) const {
    const Extent limit{context.Int64Input(2, "max_rows"), context.Int64Input(3, "max_bytes")};
    const auto table = OpenTable(context.StringInput(0, "spec"));
    const Extent found = table->Measure(context.Int64Input(1, "id"), limit);
    table->Release();
    int64_t* out = context.Allocate(0, {2}).data<int64_t>();
    out[0] = found.rows, out[1] = found.bytes;
  }
};

const bool registered =
    RegisterOp<MeasureRowsKernel>(
        {"IoMeasureRows",
         {"spec: string", "id: int64", "max_rows: int64", "max_bytes: int64"},
         {"extent: int64"},
         {}}) &&
    RegisterOp<GatherKernel>(
        {"IoGather",
         {"spec: string", "ids: int64"},
         {"components: dtypes"},
         {"dtypes: list(type) >= 1", "columns: list(int)", "read_ahead: bool = true",
          "keep: bool = false", "release: bool = false"},
         State::kBoth}) &&
    RegisterOp<RowsInBlockKernel>(
        {"IoRowsInBlock", {"spec: string", "id: int64"}, {"rows: int64"}, {}, State::kBoth});

}  // namespace
}  // namespace tfio
