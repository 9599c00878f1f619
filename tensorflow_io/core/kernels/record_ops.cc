// The ops that turn Avro, JSON and LIBSVM records into tensors.

#include "tensorflow_io/core/abi/op.h"
#include "tensorflow_io/core/records/avro_features.h"
#include "tensorflow_io/core/records/json.h"
#include "tensorflow_io/core/records/libsvm.h"

namespace tfio {
namespace {

std::vector<std::string_view> Views(const Tensor& strings) {
  std::vector<std::string_view> views(strings.size());
  const TString* items = strings.data<TString>();
  for (size_t i = 0; i < views.size(); ++i) views[i] = items[i].view();
  return views;
}

void SetOutputs(Context& context, std::vector<Array> results) {
  if (static_cast<int>(results.size()) != context.output_count()) {
    throw Error(TF_INVALID_ARGUMENT, "There are ", results.size(), " results, but ",
                context.output_count(), " were asked for.");
  }
  for (size_t i = 0; i < results.size(); ++i) context.SetOutput(i, std::move(results[i]));
}

// The plan is an input, since a schema that comes from a file is known only when the graph runs.
struct ParseAvroKernel {
  static void InferShapes(Shapes& shapes) { shapes.RequireRank(0, 1); }

  void Compute(Context& context) const {
    const Tensor records = context.Input(0, "serialized (a batch of records)", 1);
    SetOutputs(context, avro::ParseFeatures(context.StringInput(1, "plan"), Views(records)));
  }
};

class DecodeJsonKernel {
 public:
  explicit DecodeJsonKernel(const Attributes& attributes) : batch_(attributes.Bool("batch")) {
    // For each field: the length of its pointer, its dtype, its rank and its sizes.
    const std::vector<int64_t> numbers = attributes.Ints("fields");
    const std::string pointers = attributes.String("pointers");
    for (size_t i = 0, start = 0; i < numbers.size();) {
      const size_t length = numbers.at(i++);
      const auto dtype = static_cast<TF_DataType>(numbers.at(i++));
      Dims shape;
      for (int64_t rank = numbers.at(i++); rank > 0; --rank) shape.push_back(numbers.at(i++));
      fields_.emplace_back(pointers.substr(start, length), dtype, shape);
      start += length;
    }
  }

  static void InferShapes(Shapes&) {}

  void Compute(Context& context) const {
    const Tensor data = context.Input(0, "data", batch_);
    SetOutputs(context, records::DecodeJson(Views(data), batch_, fields_));
  }

 private:
  bool batch_;
  std::vector<records::JsonField> fields_;
};

class DecodeLibsvmKernel {
 public:
  explicit DecodeLibsvmKernel(const Attributes& attributes)
      : width_(attributes.Int("num_features")) {}

  static void InferShapes(Shapes& shapes) {
    shapes.SetOutput(0, {-1, -1});
    shapes.SetOutput(1, {-1});
    shapes.SetOutput(2, {-1});
  }

  void Compute(Context& context) const {
    const Tensor lines = context.Input(0);
    SetOutputs(context, records::DecodeLibsvm(Views(lines), lines.dims(), width_,
                                              context.output_type(1), context.output_type(3)));
  }

 private:
  int64_t width_;
};

const bool registered =
    RegisterOp<DecodeLibsvmKernel>(
        {"IoDecodeLibsvm",
         {"lines: string"},
         {"indices: int64", "values: dtype", "shape: int64", "labels: label_dtype"},
         {"num_features: int", "dtype: {float, double, int32, int64}",
          "label_dtype: {float, double, int32, int64}"}}) &&
    RegisterOp<ParseAvroKernel>({"IoParseAvro",
                                 {"records: string", "plan: string"},
                                 {"results: dtypes"},
                                 {"dtypes: list(type) >= 1"}}) &&
    RegisterOp<DecodeJsonKernel>(
        {"IoDecodeJson",
         {"data: string"},
         {"values: dtypes", "sizes: int64"},
         {"batch: bool", "pointers: string", "fields: list(int)", "dtypes: list(type) >= 1"}});

}  // namespace
}  // namespace tfio
