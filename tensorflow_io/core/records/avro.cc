#include "tensorflow_io/core/records/avro.h"

#include <algorithm>
#include <cstring>

#include "tensorflow_io/core/base/error.h"

namespace tfio::avro {
namespace {

constexpr std::string_view kVersion = "tfio-avro/1\n";
constexpr int kMaxDepth = 500;
// Nulls and empty records take no bytes, so a few bytes can claim any number of them.
constexpr size_t kFreeValues = 1 << 20, kValuesPerByte = 8, kMaxValues = 1 << 27;

template <typename T>
T Load(Cursor& data) {
  T value;
  std::memcpy(&value, data.Fixed(sizeof value).data(), sizeof value);
  return value;
}

}  // namespace

void Cursor::Fail(const char* problem) {
  throw Error(TF_INVALID_ARGUMENT, problem,
              ", so it is damaged or was written with another schema.");
}

std::vector<int64_t> Cursor::Longs() {
  std::vector<int64_t> values(Length());
  for (int64_t& value : values) value = Long();
  return values;
}

std::vector<std::string_view> Cursor::Texts() {
  std::vector<std::string_view> values(Length());
  for (std::string_view& value : values) value = Bytes();
  return values;
}

Schema ReadSchema(Cursor& plan) {
  if (plan.Fixed(std::min(plan.left(), kVersion.size())) != kVersion) {
    throw Error(TF_INVALID_ARGUMENT, "Unknown Avro plan. If a later release saved it, upgrade.");
  }
  Schema schema(plan.Length());
  bool valid = !schema.empty();
  for (Type& type : schema) {
    type = {static_cast<Kind>(plan.Below(kUnion + 1, "the plan has an unknown type")), plan.Long(),
            plan.Longs(), plan.Texts()};
    valid &= (type.kind != kArray && type.kind != kMap) || type.children.size() == 1;
    for (const uint64_t child : type.children) valid &= child < schema.size();
  }
  if (!valid) Cursor::Fail("the plan's types do not fit together");
  return schema;
}

const Node* Decoder::Decode(Cursor& data, int64_t type) {
  used_ = 0;
  limit_ = std::min(kFreeValues + kValuesPerByte * data.left(), kMaxValues);
  Fill(Add(1), type, data, 0);
  return nodes_.data();
}

inline uint32_t Decoder::Add(size_t count) {
  if ((used_ += count) > limit_) Cursor::Fail("it claims more values than the limit");
  if (used_ > nodes_.size()) nodes_.resize(std::min(2 * used_, limit_));
  return used_ - count;
}

void Decoder::Fill(uint32_t index, int64_t number, Cursor& data, int depth) {
  if (depth > kMaxDepth) Cursor::Fail("it is nested deeper than the limit of 500");
  const Type& type = schema_[number];
  // Adding nodes moves them, so this is not used after that.
  Node& node = nodes_[index];
  node.kind = type.kind;
  node.type = number;
  node.next = 0;
  node.integer = 0;
  const auto set_text = [&node](std::string_view text) {
    node.data = text.data();
    node.integer = text.size();
  };
  switch (type.kind) {
    case kNull:
      return;
    case kBoolean:
      if ((node.integer = Load<uint8_t>(data)) > 1) Cursor::Fail("a boolean is neither 0 nor 1");
      return;
    case kInt:
      node.integer = data.Long();
      if (node.integer != static_cast<int32_t>(node.integer)) Cursor::Fail("an int is too large");
      return;
    case kLong:
      node.integer = data.Long();
      return;
    case kFloat:
      node.real = Load<float>(data);
      return;
    case kDouble:
      node.real = Load<double>(data);
      return;
    case kBytes:
    case kString:
      return set_text(data.Bytes());
    case kFixed:
      return set_text(data.Fixed(type.size));
    case kEnum:
      return set_text(type.symbols[data.Below(type.symbols.size(), "an enum has no such symbol")]);
    case kUnion:
      number = type.children[data.Below(type.children.size(), "a union has no such branch")];
      return Fill(index, number, data, depth + 1);
    case kRecord:
      node.integer = used_;
      index = Add(type.children.size());
      for (const int64_t field : type.children) Fill(index++, field, data, depth + 1);
      return;
    case kArray:
    case kMap:
      return FillItems(index, type, data, depth);
  }
}

// Items come in blocks: a count, and if that is negative, a size in bytes. The last block is empty.
void Decoder::FillItems(uint32_t index, const Type& type, Cursor& data, int depth) {
  const bool keyed = type.kind == kMap;
  uint32_t previous = 0;
  while (const int64_t claimed = data.Long()) {
    if (claimed < 0) data.Long();
    for (uint64_t count = claimed < 0 ? -static_cast<uint64_t>(claimed) : claimed; count--;) {
      const uint32_t item = Add(1 + keyed);
      if (keyed) {
        const std::string_view key = data.Bytes();
        nodes_[item] = {kString, 0, 0, {static_cast<int64_t>(key.size())}, key.data()};
      }
      Fill(item + keyed, type.children[0], data, depth + 1);
      if (previous) {
        nodes_[previous].next = item;
      } else {
        nodes_[index].integer = item;
      }
      previous = item;
    }
  }
}

void Split(const Schema& schema, std::string_view block, int64_t count,
           const std::vector<int64_t>& fields, char* kept, int64_t* offsets) {
  const std::vector<int64_t>& types = schema[0].children;
  std::vector<bool> chosen(types.size());
  for (const uint64_t field : fields) {
    if (field >= types.size() || chosen[field]) Cursor::Fail("the plan has no such field");
    chosen[field] = true;
  }
  Cursor data(block);
  Decoder decoder(schema);
  std::vector<const char*> starts(types.size() + 1);
  offsets[0] = 0;
  for (int64_t row = 0; row < count; ++row) {
    if (fields.empty()) {
      decoder.Decode(data);
      offsets[row + 1] = data.at() - block.data();
      continue;
    }
    starts[0] = data.at();
    for (size_t i = 0; i < types.size(); ++i) {
      decoder.Decode(data, types[i]);
      starts[i + 1] = data.at();
    }
    char* end = kept + offsets[row];
    for (const int64_t field : fields) end = std::copy(starts[field], starts[field + 1], end);
    offsets[row + 1] = end - kept;
  }
  if (data.left()) Cursor::Fail("a block holds more than its records");
}

}  // namespace tfio::avro

const char* tfio_avro_split(const char* plan, int64_t plan_bytes, const char* block,
                            int64_t block_bytes, int64_t count, char* kept, int64_t* offsets) {
  thread_local std::string message;
  try {
    tfio::avro::Cursor cursor({plan, static_cast<size_t>(plan_bytes)});
    const tfio::avro::Schema schema = ReadSchema(cursor);
    Split(schema, {block, static_cast<size_t>(block_bytes)}, count, cursor.Longs(), kept, offsets);
    return nullptr;
  } catch (const std::exception& error) {
    return (message = error.what()).c_str();
  }
}
