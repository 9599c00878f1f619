// The values that a path such as `guests[gender='male'].name` picks from a record.
#pragma once

#include "tensorflow_io/core/records/avro.h"

namespace tfio::avro {

struct Step {
  // The numbers are stored in plans.
  enum Action {
    kField,   // numbers: pairs of a record type and the field's place in it
    kEach,    // every item of an array, or value of a map
    kIndex,   // numbers: the index
    kKey,     // text: the key
    kFilter,  // numbers: for each side, an earlier path or -1 for `text`, and 1 if it is absolute
    kBranch,  // numbers: the Kind
  };
  Action action;
  std::vector<int64_t> numbers;
  std::string_view text;
};

struct Path {
  std::vector<Step> steps;
  // How many steps pick a list.
  size_t levels = 0;
};

std::vector<Path> ReadPaths(Cursor& plan, const Schema& schema);

struct Picked {
  // Null for a value that is null or absent.
  std::vector<const Node*> values;
  // For each value, its place in the list of each level.
  std::vector<int64_t> places;
  // The longest list of each level.
  std::vector<int64_t> lengths;
};

class Picker {
 public:
  explicit Picker(const std::vector<Path>& paths) : paths_(paths) {}

  // Fills `picked` anew. `nodes` is a decoded record.
  void Pick(const Node* nodes, const Path& path, Picked& picked);

 private:
  void Walk(const Node* node, const Path& path, size_t step, size_t level, Picked& picked);
  // A step that picks one value.
  const Node* Follow(const Node* node, const Step& step) const;
  bool Matches(const Node* item, const Step& filter) const;
  const Node* At(int64_t index) const { return index ? nodes_ + index : nullptr; }

  const std::vector<Path>& paths_;
  const Node* nodes_ = nullptr;
  std::vector<int64_t> place_;
};

}  // namespace tfio::avro
