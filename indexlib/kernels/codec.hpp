// Patched frame of reference: a block of up to 128 numbers, bit-packed at the width that makes it
// smallest, with the few that are wider patched in afterwards.
//
//   one number:   varint
//   no patches:   width          | low bits
//   patches:      width + 128    | patches | high width | low bits | an index each | high bits
#pragma once

#include "bytes.hpp"
#include "simd.hpp"

namespace freshdex {

constexpr u32 kBlock = 128;
constexpr u8 kPatched = 0x80;

inline u32 packed_size(u32 count, u32 width) { return (count * width + 7) / 8; }
inline u32 bit_width(u32 value) { return u32(63 - __builtin_clzll(u64(value) << 1 | 1)); }

inline u8* pack(const u32* values, u32 count, u32 width, u8* out) {
  if (!width) return out;
  u64 mask = (u64(1) << width) - 1, pending = 0;
  u32 bits = 0;
  for (u32 index = 0; index < count; ++index) {
    pending |= (values[index] & mask) << bits;
    bits += width;
    store(out, pending);
    out += bits / 8;
    pending >>= bits & ~7u;
    bits %= 8;
  }
  return out + (bits > 0);
}

struct Widths {
  u32 low, high;
};

inline Widths smallest_widths(const u32* values, u32 count) {
  u32 all = 0;
  for (u32 index = 0; index < count; ++index) all |= values[index];
  u32 widest = bit_width(all), best = widest, least_bits = count * widest;
  for (u32 width = widest; width-- > 0;) {
    u32 patches = 0;
    for (u32 index = 0; index < count; ++index) patches += values[index] >> width != 0;
    u32 patch_bits = 16 + patches * (8 + widest - width);
    // Patches are slow to apply, and narrower widths only have more of them.
    if (patches > count / 4 || patch_bits >= least_bits) break;
    if (count * width + patch_bits < least_bits) {
      least_bits = count * width + patch_bits;
      best = width;
    }
  }
  return {best, widest - best};
}

inline void encode_block(const u32* values, u32 count, Bytes& bytes) {
  if (count == 1) return append_varint(bytes, values[0]);
  u8* out = bytes.room(3 + 4 * kBlock);
  auto [low, high] = smallest_widths(values, count);
  if (!high) {
    *out++ = u8(low);
    return bytes.end_at(pack(values, count, low, out));
  }
  u8 indexes[kBlock];
  u32 highs[kBlock], patches = 0;
  for (u32 index = 0; index < count; ++index) {
    indexes[patches] = u8(index);
    highs[patches] = values[index] >> low;
    patches += highs[patches] != 0;
  }
  *out++ = u8(low | kPatched);
  *out++ = u8(patches);
  *out++ = u8(high);
  out = pack(values, count, low, out);
  out = std::copy_n(indexes, patches, out);
  bytes.end_at(pack(highs, patches, high, out));
}

// `out` has room for a whole block. Returns where the next block starts.
inline const u8* decode_block(const u8* in, u32 count, u32* out) {
  if (count == 1) {
    out[0] = read_varint(in);
    return in;
  }
  if (in[0] < kPatched) {
    unpack(in + 1, in[0], count, out);
    return in + 1 + packed_size(count, in[0]);
  }
  u32 low = in[0] - kPatched, patches = in[1], high = in[2], highs[kBlock];
  const u8* indexes = in + 3 + packed_size(count, low);
  unpack(in + 3, low, count, out);
  unpack(indexes + patches, high, patches, highs);
  for (u32 patch = 0; patch < patches; ++patch) out[indexes[patch]] |= highs[patch] << low;
  return indexes + patches + packed_size(patches, high);
}

inline const u8* skip_block(const u8* in, u32 count) {
  if (count == 1) {
    read_varint(in);
    return in;
  }
  if (in[0] < kPatched) return in + 1 + packed_size(count, in[0]);
  return in + 3 + packed_size(count, in[0] - kPatched) + in[1] + packed_size(in[1], in[2]);
}

}  // namespace freshdex
