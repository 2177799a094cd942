// Classifies the bytes of a text, many at once, for the tokenizer.
#pragma once

#include "byte_lanes.hpp"

namespace freshdex {

inline ByteLanes are_alphanumeric(ByteLanes bytes) {
  return are_between(bytes | 0x20, 'a', 'z') | are_between(bytes, '0', '9');
}

// A bit for each of 64 bytes of text. Words end unpredictably, so with these most words are found
// without a branch.
struct TextBits {
  static constexpr u32 kSize = 64;
  u64 alphanumeric = 0, capitals = 0;
  u64 special = 0;  // neither those nor a plain separator, so a tokenizer's rule may apply

  TextBits(const char* at, const char* end) {
    char padded[kSize];
    if (size_t size = size_t(end - at); size < kSize)
      at = static_cast<char*>(std::memcpy(std::memset(padded, ' ', kSize), at, size));
    u64 spaces = 0, punctuation = 0, stops = 0;
    for (u32 first = 0; first < kSize; first += sizeof(ByteLanes)) {
      auto bytes = load<ByteLanes>(at + first);
      alphanumeric |= bits_of(are_alphanumeric(bytes)) << first;
      capitals |= bits_of(are_between(bytes, 'A', 'Z')) << first;
      spaces |= bits_of(are_among(bytes, ' ', '\n', '\t')) << first;
      punctuation |= bits_of(are_among(bytes, ',', ';', '"') | are_between(bytes, '\'', ')'))
                     << first;
      stops |= bits_of(are_among(bytes, '.', ':')) << first;
    }
    special = ~(alphanumeric | spaces | punctuation | (stops & alphanumeric << 1 & spaces >> 1));
  }
};

}  // namespace freshdex
