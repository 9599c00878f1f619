#include "tensorflow_io/core/records/avro_features.h"

#include <algorithm>

#include "tensorflow_io/core/base/error.h"
#include "tensorflow_io/core/records/avro_paths.h"
#include "tensorflow_io/core/records/column.h"

namespace tfio::avro {
namespace {

using records::Column;
using records::Int64s;

constexpr size_t kMaxDenseValues = 1 << 24;

TF_DataType ReadDtype(Cursor& plan) {
  const int64_t number = plan.Long();
  for (const TF_DataType dtype : {TF_BOOL, TF_INT32, TF_INT64, TF_FLOAT, TF_DOUBLE, TF_STRING}) {
    if (number == dtype) return dtype;
  }
  Cursor::Fail("the plan has an unknown dtype");
}

// One feature of one batch.
class Feature {
 public:
  Feature(Cursor& plan, const std::vector<Path>& paths)
      : name_(plan.Bytes()),
        layout_(static_cast<Layout>(plan.Below(kIndexed + 1, "the plan has an unknown feature"))),
        values_(ReadDtype(plan)),
        shape_(plan.Longs()),
        defaults_(plan.Texts()),
        longest_(shape_.size()) {
    for (const uint64_t path : plan.Longs()) {
      if (path >= paths.size()) Cursor::Fail("the plan has no such path");
      paths_.push_back(&paths[path]);
    }
    const size_t size = layout_ == kDense ? ElementCount(shape_) : 0;
    if (size > kMaxDenseValues) Fail("has a shape of more than ", kMaxDenseValues, " values.");
    if (paths_.size() != 1 + (layout_ == kIndexed ? shape_.size() : 0) ||
        (defaults_.size() > 1 && defaults_.size() != size) ||
        (layout_ == kLists && paths_[0]->levels > shape_.size())) {
      Cursor::Fail("the plan has a bad feature");
    }
    slots_.resize(size);
    picked_.resize(paths_.size());
  }

  void Add(int64_t row, const Node* nodes, Picker& picker) {
    for (size_t i = 0; i < paths_.size(); ++i) picker.Pick(nodes, *paths_[i], picked_[i]);
    if (layout_ == kDense) return AddDense(picked_[0]);
    return layout_ == kLists ? AddLists(row, picked_[0]) : AddIndexed(row);
  }

  void Finish(int64_t rows, std::vector<Array>& results) {
    Dims dims{rows};
    for (size_t i = 0; i < shape_.size(); ++i) {
      dims.push_back(shape_[i] < 0 ? longest_[i] : shape_[i]);
    }
    if (layout_ == kDense) return results.push_back(values_.Finish(dims));
    const int64_t count = values_.size(), rank = dims.size();
    results.push_back(Int64s(indices_, {count, rank}));
    results.push_back(values_.Finish({count}));
    results.push_back(Int64s(dims, {rank}));
  }

 private:
  // The numbers are stored in plans.
  enum Layout {
    kDense,
    kLists,    // Sparse, with each value at its place in the lists.
    kIndexed,  // Sparse, with a path for the values and then one for the indices of each axis.
  };

  template <typename... Parts>
  [[noreturn]] void Fail(const Parts&... parts) const {
    throw Error(TF_INVALID_ARGUMENT, "the feature \"", name_, "\" ", parts...);
  }

  void Put(const Node& node) {
    const bool put = node.kind == kInt || node.kind == kLong ? values_.PutInteger(node.integer)
                     : node.kind == kFloat || node.kind == kDouble ? values_.PutReal(node.real)
                     : node.kind == kBoolean ? values_.PutBool(node.integer)
                                             : node.is_text() && values_.PutText(node.text());
    if (!put) {
      Fail("has a value that ", NameOf(values_.dtype()),
           " cannot hold. Pick one branch of a union by ending the path in its type, as in :int.");
    }
  }

  void Measure(size_t axis, int64_t length) {
    if (shape_[axis] >= 0 && length > shape_[axis]) {
      Fail("has a list of ", length, " items, which is too long for its shape ", Describe(shape_),
           ".");
    }
    longest_[axis] = std::max(longest_[axis], length);
  }

  void AddDense(const Picked& picked) {
    const size_t levels = picked.lengths.size(), count = picked.values.size();
    // With a list for each axis, each is padded. Otherwise the values fill the shape in order.
    const bool by_axis = levels > 1 && levels == shape_.size();
    for (size_t axis = 0; by_axis && axis < levels; ++axis) Measure(axis, picked.lengths[axis]);
    if (count > slots_.size()) {
      Fail("has ", count, " values, which is too many for its shape ", Describe(shape_), ".");
    }
    std::fill(slots_.begin(), slots_.end(), nullptr);
    for (size_t i = 0; i < count; ++i) {
      size_t slot = by_axis ? 0 : i;
      for (size_t axis = 0; by_axis && axis < levels; ++axis) {
        slot = slot * shape_[axis] + picked.places[i * levels + axis];
      }
      slots_[slot] = picked.values[i];
    }
    for (size_t i = 0; i < slots_.size(); ++i) {
      if (slots_[i]) {
        Put(*slots_[i]);
      } else if (defaults_.empty() || !values_.PutStored(defaults_[defaults_.size() > 1 ? i : 0])) {
        Fail("is null, absent or shorter than its shape ", Describe(shape_),
             ", and has no default value.");
      }
    }
  }

  void AddLists(int64_t row, const Picked& picked) {
    const size_t levels = picked.lengths.size(), rank = shape_.size();
    for (size_t axis = 0; axis < rank; ++axis) {
      Measure(axis, axis < levels ? picked.lengths[axis] : 1);
    }
    for (size_t i = 0; i < picked.values.size(); ++i) {
      if (!picked.values[i]) continue;
      Put(*picked.values[i]);
      indices_.push_back(row);
      for (size_t axis = 0; axis < rank; ++axis) {
        indices_.push_back(axis < levels ? picked.places[i * levels + axis] : 0);
      }
    }
  }

  void AddIndexed(int64_t row) {
    const size_t count = picked_[0].values.size();
    for (const Picked& each : picked_) {
      if (each.values.size() != count) {
        Fail("has ", count, " values, but ", each.values.size(), " indices.");
      }
    }
    for (size_t i = 0; i < count; ++i) {
      if (!picked_[0].values[i]) continue;
      Put(*picked_[0].values[i]);
      indices_.push_back(row);
      for (size_t axis = 0; axis < shape_.size(); ++axis) {
        const Node* index = picked_[axis + 1].values[i];
        if (!index || (index->kind != kInt && index->kind != kLong)) {
          Fail("has an index that is null, or no integer.");
        }
        if (index->integer < 0 || index->integer >= (shape_[axis] < 0 ? INT64_MAX : shape_[axis])) {
          Fail("has the index ", index->integer, ", outside its shape ", Describe(shape_), ".");
        }
        Measure(axis, index->integer + 1);
        indices_.push_back(index->integer);
      }
    }
  }

  // In the order of the plan.
  std::string_view name_;
  Layout layout_;
  Column values_;
  Dims shape_;
  // None, one for all, or one for each value.
  std::vector<std::string_view> defaults_;
  std::vector<const Path*> paths_;

  Dims longest_;
  std::vector<int64_t> indices_;
  std::vector<const Node*> slots_;
  std::vector<Picked> picked_;
};

}  // namespace

std::vector<Array> ParseFeatures(std::string_view text,
                                 const std::vector<std::string_view>& records) {
  Cursor plan(text);
  const Schema schema = ReadSchema(plan);
  const std::vector<Path> paths = ReadPaths(plan, schema);
  std::vector<Feature> features;
  for (int64_t count = plan.Length(); count--;) features.emplace_back(plan, paths);

  Decoder decoder(schema);
  Picker picker(paths);
  for (size_t row = 0; row < records.size(); ++row) {
    try {
      Cursor data(records[row]);
      const Node* nodes = decoder.Decode(data);
      for (Feature& feature : features) feature.Add(row, nodes, picker);
    } catch (const Error& error) {
      throw Error(error.code(), "Cannot read Avro record ", row, " of the batch: ", error.what());
    }
  }
  std::vector<Array> results;
  for (Feature& feature : features) feature.Finish(records.size(), results);
  return results;
}

}  // namespace tfio::avro
