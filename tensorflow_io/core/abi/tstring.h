// One element of a string tensor. TensorFlow's functions for it moved between libraries in 2.22,
// but the layout is fixed, since its own headers inline it. tests/core/test_abi.py checks ours.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <new>
#include <string_view>

namespace tfio {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && sizeof(void*) == 8,
              "only 64-bit little-endian machines are supported");

// 24 bytes. The low two bits give the kind, and the bits above them the size:
//   small   u8 size  | up to 22 bytes and a NUL
//   large   u64 size | u64 capacity | pointer from malloc
//   offset  u32 size | u32 distance from this object
//   view    u64 size | pointer
class TString {
 public:
  std::string_view view() const {
    const char* self = reinterpret_cast<const char*>(this);
    switch (words_[0] & 3) {
      case kSmall:
        return {self + 1, (words_[0] & 0xff) >> 2};
      case kLarge:
        return {reinterpret_cast<const char*>(words_[2]), words_[0] >> 2};
      case kOffset:
        return {self + (words_[0] >> 32), (words_[0] & 0xffffffff) >> 2};
      default:
        return {reinterpret_cast<const char*>(words_[1]), words_[0] >> 2};
    }
  }

  // Fills a string that is still empty, as those of a new tensor are. TensorFlow frees it.
  void Init(std::string_view text) {
    char* target = reinterpret_cast<char*>(this) + 1;
    if (text.size() <= kSmallCapacity) {
      words_[0] = text.size() << 2 | kSmall;
    } else {
      const size_t capacity = text.size() | 15;
      target = static_cast<char*>(std::malloc(capacity + 1));
      if (!target) throw std::bad_alloc();
      words_[0] = text.size() << 2 | kLarge;
      words_[1] = capacity;
      words_[2] = reinterpret_cast<uint64_t>(target);
    }
    if (!text.empty()) std::memcpy(target, text.data(), text.size());
    target[text.size()] = '\0';
  }

  // For strings that no tensor owns.
  void Free() {
    if ((words_[0] & 3) == kLarge) std::free(reinterpret_cast<void*>(words_[2]));
    words_[0] = 0;
  }

 private:
  static constexpr uint64_t kSmall = 0, kLarge = 1, kOffset = 2;
  static constexpr size_t kSmallCapacity = 22;
  uint64_t words_[3] = {};
};

}  // namespace tfio
