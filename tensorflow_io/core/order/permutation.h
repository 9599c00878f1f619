// A keyed permutation of [0, size) that needs no table: a Feistel network, with cycle walking.
// Stored positions depend on its every detail, so it may never change.
#pragma once

#include <cstdint>

namespace tfio {

// The finalizer of SplitMix64.
inline uint64_t Mix(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

inline uint64_t Derive(uint64_t key, uint64_t number) {
  return Mix(key + 0x9e3779b97f4a7c15 * (number + 1));
}

inline int64_t Permute(int64_t index, int64_t size, uint64_t key) {
  if (size < 2) return index;
  // A network of fewer bits reaches too few of the permutations, and unevenly.
  const int bits = size <= 64 ? 6 : 64 - __builtin_clzll(size - 1), low_bits = bits / 2;
  const uint64_t low_mask = (uint64_t{1} << low_bits) - 1;
  const uint64_t high_mask = (uint64_t{1} << (bits - low_bits)) - 1;
  uint64_t value = index;
  do {
    uint64_t low = value & low_mask, high = value >> low_bits;
    for (uint64_t round = 0; round < 8; round += 2) {
      low ^= Derive(key, high << 3 | round) & low_mask;
      high ^= Derive(key, low << 3 | (round + 1)) & high_mask;
    }
    value = high << low_bits | low;
  } while (value >= static_cast<uint64_t>(size));
  return value;
}

}  // namespace tfio
