// Sixteen bytes in a vector register, for testing all of them at once.
#pragma once

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

#include "bytes.hpp"

namespace freshdex {

using ByteLanes = u8 __attribute__((vector_size(16)));

// These give all ones in the lanes that pass, and zeros in the others.
inline ByteLanes are_between(ByteLanes bytes, u8 first, u8 last) {
  u8 span = u8(last - first);
  return ByteLanes(bytes - first <= span);
}

template <class... Byte>
ByteLanes are_among(ByteLanes bytes, Byte... wanted) {
  return ByteLanes(((bytes == u8(wanted)) | ...));
}

// A bit for each lane that passed a test.
inline u64 bits_of(ByteLanes passed) {
#if defined(__SSE2__)
  return u32(_mm_movemask_epi8(__m128i(passed)));
#else
  auto gather = [](u64 bytes) { return (bytes & 0x8040201008040201) * 0x0101010101010101 >> 56; };
  const auto* halves = reinterpret_cast<const u8*>(&passed);
  return gather(load<u64>(halves)) | gather(load<u64>(halves + 8)) << 8;
#endif
}

inline ByteLanes lowered(ByteLanes bytes) { return bytes | (are_between(bytes, 'A', 'Z') & 0x20); }

}  // namespace freshdex
