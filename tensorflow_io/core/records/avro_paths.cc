#include "tensorflow_io/core/records/avro_paths.h"

#include <algorithm>

namespace tfio::avro {
namespace {

bool PicksList(const Step& step) {
  return step.action == Step::kEach || step.action == Step::kFilter;
}

bool IsValid(const Step& step, const Schema& schema, const std::vector<Path>& earlier) {
  const std::vector<int64_t>& numbers = step.numbers;
  const auto is_operand = [&](uint64_t path) {
    return path < earlier.size() && !earlier[path].levels;
  };
  switch (step.action) {
    case Step::kField:
      for (size_t i = 0; i + 1 < numbers.size(); i += 2) {
        const uint64_t type = numbers[i], field = numbers[i + 1];
        if (type >= schema.size() || field >= schema[type].children.size()) return false;
      }
      return numbers.size() % 2 == 0;
    case Step::kFilter:
      return numbers.size() == 4 && is_operand(numbers[0]) &&
             (numbers[2] == -1 || is_operand(numbers[2]));
    default:
      return numbers.size() == (step.action == Step::kIndex || step.action == Step::kBranch);
  }
}

bool IsInteger(const Node& node) { return node.kind == kInt || node.kind == kLong; }

}  // namespace

std::vector<Path> ReadPaths(Cursor& plan, const Schema& schema) {
  std::vector<Path> paths;
  for (int64_t count = plan.Length(); count--;) {
    Path path;
    for (int64_t i = 0, steps = plan.Length(); i < steps; ++i) {
      const auto action = static_cast<Step::Action>(plan.Below(Step::kBranch + 1, "a bad plan"));
      const Step& step = path.steps.emplace_back(Step{action, plan.Longs(), plan.Bytes()});
      if (!IsValid(step, schema, paths)) Cursor::Fail("the plan has a bad path");
      path.levels += PicksList(step);
    }
    paths.push_back(std::move(path));
  }
  return paths;
}

void Picker::Pick(const Node* nodes, const Path& path, Picked& picked) {
  nodes_ = nodes;
  picked.values.clear();
  picked.places.clear();
  picked.lengths.assign(path.levels, 0);
  place_.resize(path.levels);
  Walk(nodes, path, 0, 0, picked);
}

void Picker::Walk(const Node* node, const Path& path, size_t index, size_t level, Picked& picked) {
  const size_t end = path.steps.size();
  for (; index < end && !PicksList(path.steps[index]); ++index) {
    node = Follow(node, path.steps[index]);
  }
  if (index == end) {
    picked.values.push_back(node && node->kind != kNull ? node : nullptr);
    for (const int64_t place : place_) picked.places.push_back(place);
    return;
  }
  // A list that is null or absent is an empty one.
  if (!node || (node->kind != kArray && node->kind != kMap)) return;
  const Step& step = path.steps[index];
  int64_t count = 0;
  for (const Node* item = At(node->integer); item; item = At(item->next)) {
    const Node* value = item + (node->kind == kMap);
    if (step.action == Step::kFilter && !Matches(value, step)) continue;
    place_[level] = count++;
    Walk(value, path, index + 1, level + 1, picked);
  }
  picked.lengths[level] = std::max(picked.lengths[level], count);
}

const Node* Picker::Follow(const Node* node, const Step& step) const {
  if (!node) return nullptr;
  if (step.action == Step::kField && node->kind == kRecord) {
    for (size_t i = 0; i < step.numbers.size(); i += 2) {
      if (step.numbers[i] == node->type) return nodes_ + node->integer + step.numbers[i + 1];
    }
  } else if (step.action == Step::kIndex && node->kind == kArray) {
    const Node* item = At(node->integer);
    for (int64_t left = step.numbers[0]; item && left > 0; --left) item = At(item->next);
    return item;
  } else if (step.action == Step::kKey && node->kind == kMap) {
    for (const Node* key = At(node->integer); key; key = At(key->next)) {
      if (key->text() == step.text) return key + 1;
    }
  } else if (step.action == Step::kBranch && node->kind == step.numbers[0]) {
    return node;
  }
  return nullptr;
}

bool Picker::Matches(const Node* item, const Step& filter) const {
  const auto operand = [&](int side) {
    const Node* node = filter.numbers[side + 1] ? nodes_ : item;
    for (const Step& step : paths_[filter.numbers[side]].steps) node = Follow(node, step);
    return node;
  };
  const Node* left = operand(0);
  if (!left) return false;
  if (filter.numbers[2] < 0) {
    if (IsInteger(*left)) return std::to_string(left->integer) == filter.text;
    if (left->kind == kBoolean) return (left->integer ? "true" : "false") == filter.text;
    return left->is_text() && left->text() == filter.text;
  }
  const Node* right = operand(2);
  if (!right) return false;
  if (left->is_text() && right->is_text()) return left->text() == right->text();
  const bool alike =
      left->kind == kBoolean ? right->kind == kBoolean : IsInteger(*left) && IsInteger(*right);
  return alike && left->integer == right->integer;
}

}  // namespace tfio::avro
