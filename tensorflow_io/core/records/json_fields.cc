#include <algorithm>
#include <cmath>

#include "tensorflow_io/core/base/error.h"
#include "tensorflow_io/core/base/number.h"
#include "tensorflow_io/core/records/column.h"
#include "tensorflow_io/core/records/json.h"

namespace tfio::records {
namespace {

using Json = JsonDocument;
using Value = Json::Value;

const Value* Member(const Value& parent, const std::string& key) {
  const Value *member = &parent + 1, *const end = &parent + parent.extent;
  if (parent.kind == Json::kObject) {
    for (; member != end; member += 1 + member[1].extent) {
      if (member->text == key) return member + 1;
    }
  } else if (size_t index; parent.kind == Json::kArray && ParseInteger(key, index)) {
    for (; member != end; member += member->extent) {
      if (!index--) return member;
    }
  }
  return nullptr;
}

bool PutNumber(const Value& value, Column& column) {
  const char last = value.text.back();
  if (last != 'N' && last != 'y') return column.PutNumber(value.text);
  return column.PutReal(last == 'N' ? NAN : value.text[0] == '-' ? -INFINITY : INFINITY);
}

bool PutScalar(const Value& value, Column& column) {
  switch (value.kind) {
    case Json::kInteger:
    case Json::kReal:
      return PutNumber(value, column);
    case Json::kString:
      return column.PutText(value.text);
    case Json::kTrue:
    case Json::kFalse:
      return column.PutBool(value.kind == Json::kTrue);
    case Json::kNull:
      return column.PutText("") || column.PutReal(NAN);
    default:
      return false;
  }
}

void Flatten(const Value& value, const JsonField& field, Column& column) {
  if (value.kind != Json::kArray) {
    if (PutScalar(value, column)) return;
    throw Error(TF_INVALID_ARGUMENT, field.pointer, " holds ",
                value.kind == Json::kString ? "a string" : value.text.substr(0, 40), ", which ",
                NameOf(field.dtype), " cannot. Change the dtype of its spec.");
  }
  const Value *const first = &value + 1, *const end = &value + value.extent;
  for (const Value* item = first; item != end; item += item->extent) {
    if (item->extent != first->extent && item->kind != Json::kObject) {
      throw Error(TF_INVALID_ARGUMENT, field.pointer, " holds arrays of different lengths.");
    }
    Flatten(*item, field, column);
  }
}

bool IsOpen(const JsonField& field) {
  return std::find(field.shape.begin(), field.shape.end(), -1) != field.shape.end();
}

// Returns the size of the open axis. `unit` is the product of the other sizes.
int64_t Extract(const Value& root, const JsonField& field, int64_t unit, Column& column) {
  const Value* value = &root;
  for (const std::string& key : field.keys) {
    if (!(value = Member(*value, key))) {
      throw Error(TF_INVALID_ARGUMENT, "it has no ", field.pointer, ", which specs asks for.");
    }
  }
  const bool open = IsOpen(field);
  if (open && value->kind == Json::kNull) return 0;
  const int64_t before = column.size();
  Flatten(*value, field, column);
  const int64_t count = column.size() - before;
  if (open && unit ? count % unit : count != unit) {
    throw Error(TF_INVALID_ARGUMENT, field.pointer, " holds ", count,
                " values, which do not make the shape ", Describe(field.shape), ".");
  }
  return unit ? count / unit : 0;
}

}  // namespace

JsonField::JsonField(std::string text, TF_DataType dtype, Dims dims)
    : pointer(std::move(text)), dtype(dtype), shape(std::move(dims)) {
  for (size_t i = 0; i < pointer.size(); ++i) {
    if (pointer[i] == '/' || keys.empty()) {
      keys.emplace_back();
    } else if (pointer[i] == '~' && (pointer[i + 1] == '0' || pointer[i + 1] == '1')) {
      keys.back() += pointer[++i] == '0' ? '~' : '/';
    } else {
      keys.back() += pointer[i];
    }
  }
  if (keys.empty()) pointer = "the document";
}

std::vector<Array> DecodeJson(const std::vector<std::string_view>& documents, bool batch,
                              const std::vector<JsonField>& fields) {
  const int64_t count = documents.size(), width = fields.size();
  std::vector<Column> columns;
  std::vector<int64_t> units, sizes(width * count);
  for (const JsonField& field : fields) {
    columns.emplace_back(field.dtype);
    Dims known = field.shape;
    std::replace(known.begin(), known.end(), -1, 1);
    units.push_back(ElementCount(known));
  }
  Json json;
  for (int64_t row = 0; row < count; ++row) {
    try {
      const Value& root = json.Parse(documents[row]);
      for (int64_t i = 0; i < width; ++i) {
        sizes[i * count + row] = Extract(root, fields[i], units[i], columns[i]);
      }
    } catch (const Error& error) {
      throw Error(error.code(), "Cannot decode JSON",
                  batch ? Concat(" document ", row, " of the batch") : "", ": ", error.what());
    }
  }
  std::vector<Array> results;
  for (int64_t i = 0; i < width; ++i) {
    Dims dims = fields[i].shape;
    if (!batch) {
      std::replace(dims.begin(), dims.end(), int64_t{-1}, sizes[i]);
    } else if (IsOpen(fields[i])) {
      dims = {columns[i].size()};
    } else {
      dims.insert(dims.begin(), count);
    }
    results.push_back(columns[i].Finish(dims));
  }
  results.push_back(Int64s(sizes, {width, count}));
  return results;
}

}  // namespace tfio::records
