#include "tensorflow_io/core/records/json.h"

#include "tensorflow_io/core/base/error.h"

namespace tfio::records {
namespace {

constexpr int kMaxDepth = 200;
constexpr size_t kMaxBytes = 1u << 30;

void AppendUtf8(uint32_t code, std::string& text) {
  const int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  text += static_cast<char>(more ? 0xff80 >> more | code >> 6 * more : code);
  for (int i = more; i--;) text += static_cast<char>(0x80 | (code >> 6 * i & 0x3f));
}

}  // namespace

const JsonDocument::Value& JsonDocument::Parse(std::string_view text) {
  if (text.size() > kMaxBytes) throw Error(TF_INVALID_ARGUMENT, "it is over the limit of 1 GiB.");
  start_ = at_ = text.data();
  end_ = at_ + text.size();
  values_.clear();
  unescaped_.clear();
  Take("\xef\xbb\xbf");
  ParseValue(0);
  Peek();
  if (at_ != end_) Fail("the end, since a string holds one document");
  return values_[0];
}

// Skips white space. Gives zero at the end.
inline char JsonDocument::Peek() {
  for (; at_ != end_; ++at_) {
    if (*at_ > ' ' || (*at_ != ' ' && *at_ != '\n' && *at_ != '\r' && *at_ != '\t')) return *at_;
  }
  return 0;
}

bool JsonDocument::Take(std::string_view word) {
  if (std::string_view(at_, end_ - at_).substr(0, word.size()) != word) return false;
  at_ += word.size();
  return true;
}

void JsonDocument::Fail(const char* expected) const {
  throw Error(TF_INVALID_ARGUMENT, "it is not JSON: ", at_ == end_ ? "it ends at" : "see", " byte ",
              at_ - start_, ", where there should be ", expected, ".");
}

void JsonDocument::ParseValue(int depth) {
  const char first = Peek();
  if (first == '"') return ParseString();
  if (first == '{') return ParseMembers(kObject, '}', depth);
  if (first == '[') return ParseMembers(kArray, ']', depth);
  if (first == 't' && Take("true")) return values_.push_back({kTrue, 1, "true"});
  if (first == 'f' && Take("false")) return values_.push_back({kFalse, 1, "false"});
  if (first == 'n' && Take("null")) return values_.push_back({kNull, 1, "null"});
  ParseNumber();
}

void JsonDocument::ParseMembers(Kind kind, char closer, int depth) {
  if (depth == kMaxDepth) {
    throw Error(TF_INVALID_ARGUMENT, "it is nested deeper than the limit of ", kMaxDepth, ".");
  }
  const size_t index = values_.size();
  values_.push_back({kind, 0, kind == kArray ? "an array" : "an object"});
  ++at_;
  for (bool more = Peek() != closer; more; at_ += more) {
    if (kind == kObject) {
      if (Peek() != '"') Fail("a key in double quotes");
      ParseString();
      if (Peek() != ':') Fail("a colon");
      ++at_;
    }
    ParseValue(depth + 1);
    more = Peek() == ',';
  }
  if (Peek() != closer) Fail("a comma or a closing bracket");
  ++at_;
  values_[index].extent = values_.size() - index;
}

void JsonDocument::ParseNumber() {
  const char* const first = at_;
  const auto take = [this](char a, char b) {
    return at_ != end_ && (*at_ == a || *at_ == b) && ++at_;
  };
  const auto digits = [this](const char* expected) {
    const char* at = at_;
    while (at != end_ && *at >= '0' && *at <= '9') ++at;
    if (at == at_) Fail(expected);
    at_ = at;
  };
  Kind kind = kInteger;
  take('-', '-');
  if (at_ != end_ && *at_ > '9' && (Take("Infinity") || Take("NaN"))) {
    kind = kReal;
  } else {
    if (!take('0', '0')) digits("a value");
    if (take('.', '.')) {
      kind = kReal;
      digits("a digit");
    }
    if (take('e', 'E')) {
      kind = kReal;
      take('+', '-');
      digits("an exponent");
    }
  }
  values_.push_back({kind, 1, {first, static_cast<size_t>(at_ - first)}});
}

void JsonDocument::ParseString() {
  std::string* whole = nullptr;
  for (const char* first = ++at_;; first = at_) {
    const char* at = first;
    while (at != end_ && *at != '"' && *at != '\\' && static_cast<uint8_t>(*at) >= ' ') ++at;
    at_ = at;
    if (at == end_ || (*at != '"' && *at != '\\')) Fail("a closing quote or an escape");
    const std::string_view run(first, at - first);
    if (*at_++ == '"') return values_.push_back({kString, 1, whole ? whole->append(run) : run});
    if (!whole) whole = &unescaped_.emplace_back();
    Unescape(whole->append(run));
  }
}

void JsonDocument::Unescape(std::string& text) {
  if (!Take("u")) {
    const size_t found = std::string_view("\"\\/bfnrt").find(at_ == end_ ? 0 : *at_);
    if (found == std::string_view::npos) Fail("an escape");
    text += "\"\\/\b\f\n\r\t"[found];
    ++at_;
    return;
  }
  uint32_t code = ParseHex();
  if (code >> 11 == 0xd800 >> 11) {
    const uint32_t low = code < 0xdc00 && Take("\\u") ? ParseHex() : 0;
    if (low >> 10 != 0xdc00 >> 10) Fail("the other half of a surrogate pair");
    code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
  }
  AppendUtf8(code, text);
}

uint32_t JsonDocument::ParseHex() {
  uint32_t code = 0;
  for (int i = 0; i < 4; ++i, ++at_) {
    const size_t digit = std::string_view("0123456789abcdefABCDEF").find(at_ == end_ ? 0 : *at_);
    if (digit == std::string_view::npos) Fail("four hexadecimal digits");
    code = code << 4 | (digit < 16 ? digit : digit - 6);
  }
  return code;
}

}  // namespace tfio::records
