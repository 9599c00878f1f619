// IoPack: texts of any lengths become rows of one. See core/order/packing.h.

#include <algorithm>
#include <numeric>

#include "tensorflow_io/core/abi/op.h"
#include "tensorflow_io/core/order/packing.h"

namespace tfio {
namespace {

class PackKernel {
 public:
  explicit PackKernel(const Attributes& attributes)
      : length_(attributes.Int("length")), whole_(attributes.Bool("whole")) {}

  static void InferShapes(Shapes&) {}

  // `eos` holds no token or one. `places` has the place after each row, and then that of the rest.
  // `texts` says which text each segment is of.
  void Compute(Context& context) const {
    const Tensor values = context.Input(0, "values", 1), splits = context.Input(1, "splits", 1);
    const Tensor eos = context.Input(2, "eos", 1);
    const int64_t done = context.Int64Input(3, "done");
    const bool ended = *context.Input(4, "ended", 0).data<bool>();
    const int64_t* starts = splits.data<int64_t>();
    if (splits.size() < 1 || eos.size() > 1 || done < 0 || starts[0] != 0 || length_ > INT32_MAX) {
      throw Error(TF_INVALID_ARGUMENT, "the arguments of IoPack are malformed");
    }
    CheckedOffsets(starts, splits.size() - 1, values.size());
    std::vector<int64_t> lengths(splits.size() - 1);
    for (size_t i = 0; i < lengths.size(); ++i) lengths[i] = starts[i + 1] - starts[i] + eos.size();
    const Packing packing = (whole_ ? FitWhole : JoinAndCut)(lengths, length_, done, ended);

    const int64_t rows = packing.rows.size(), width = SizeOf(values.dtype());
    char* tokens = context.Allocate(0, {rows, length_}).data<char>();
    int32_t* segment_ids = context.Allocate(1, {rows, length_}).data<int32_t>();
    int32_t* positions = context.Allocate(2, {rows, length_}).data<int32_t>();
    int64_t* places = context.Allocate(3, {rows + 1, 2}).data<int64_t>();
    const int64_t segments = packing.segments.size();
    int64_t* texts = context.Allocate(4, {segments}).data<int64_t>();
    const char *given = values.data<char>(), *ending = eos.data<char>();

    size_t next = 0;
    for (int64_t row = 0; row < rows; ++row) {
      int64_t at = row * length_;
      for (int32_t id = 1; next < packing.rows[row].segments_end; ++id, ++next) {
        const auto [text, first, count] = packing.segments[next];
        const int64_t own = std::min(count, starts[text + 1] - starts[text] - first);
        std::copy_n(given + (starts[text] + first) * width, own * width, tokens + at * width);
        std::copy_n(ending, (count - own) * width, tokens + (at + own) * width);
        std::fill_n(segment_ids + at, count, id);
        std::iota(positions + at, positions + at + count, 0);
        texts[next] = text;
        at += count;
      }
      const int64_t padding = (row + 1) * length_ - at;
      std::fill_n(tokens + at * width, padding * width, 0);
      std::fill_n(segment_ids + at, padding, 0);
      std::fill_n(positions + at, padding, 0);
      *places++ = packing.rows[row].after.text, *places++ = packing.rows[row].after.done;
    }
    *places++ = packing.rest.text, *places = packing.rest.done;
  }

 private:
  int64_t length_;
  bool whole_;
};

const bool registered = RegisterOp<PackKernel>(
    {"IoPack",
     {"values: T", "splits: int64", "eos: T", "done: int64", "ended: bool"},
     {"tokens: T", "segment_ids: int32", "positions: int32", "places: int64", "texts: int64"},
     {"T: {int8, int16, int32, int64, uint8, uint16, uint32, uint64}", "length: int >= 1",
      "whole: bool"}});

}  // namespace
}  // namespace tfio
