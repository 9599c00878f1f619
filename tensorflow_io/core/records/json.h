// JSON documents, and the tensors that they hold.
#pragma once

#include <deque>

#include "tensorflow_io/core/base/array.h"

namespace tfio::records {

// RFC 8259, and also a byte order mark, NaN and Infinity, which common writers produce.
class JsonDocument {
 public:
  enum Kind : uint8_t { kNull, kFalse, kTrue, kInteger, kReal, kString, kArray, kObject };

  // A container's members follow it. In an object, each is a string and then a value.
  struct Value {
    Kind kind;
    // How many Values this one takes up, with all that it contains.
    uint32_t extent;
    std::string_view text;
  };

  // The result points into `text`, and lasts until the next call.
  const Value& Parse(std::string_view text);

 private:
  void ParseValue(int depth);
  void ParseMembers(Kind kind, char closer, int depth);
  void ParseString();
  void ParseNumber();
  uint32_t ParseHex();
  void Unescape(std::string& text);
  bool Take(std::string_view word);
  char Peek();
  [[noreturn]] void Fail(const char* expected) const;

  const char *start_ = nullptr, *at_ = nullptr, *end_ = nullptr;
  std::vector<Value> values_;
  std::deque<std::string> unescaped_;
};

struct JsonField {
  // `pointer` is an RFC 6901 pointer. One size in `shape` may be -1.
  JsonField(std::string pointer, TF_DataType dtype, Dims shape);

  std::string pointer;
  std::vector<std::string> keys;
  TF_DataType dtype;
  Dims shape;
};

// One array for each field, then the int64 [fields, documents] sizes of their open axes.
// In a batch, a field has a first axis of documents; or, if it has an open axis, is flat.
std::vector<Array> DecodeJson(const std::vector<std::string_view>& documents, bool batch,
                              const std::vector<JsonField>& fields);

}  // namespace tfio::records
