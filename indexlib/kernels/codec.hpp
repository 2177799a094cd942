// A block of up to 128 numbers, in levels. A level holds the low bits of all its numbers, and marks
// those that have more; what they have left, less one, is the next level. So a number takes about
// the bits that it needs, and yet eight are decoded at once.
//
//   one number:     varint
//   none marked:    width       | low bits
//   few marked:     width + 64  | low bits | how many | an index each | the next level
//   many marked:    width + 128 | low bits | a bit for each number    | the next level
#pragma once

#include "bytes.hpp"
#include "simd.hpp"

namespace freshdex {

constexpr u32 kBlock = 128;
enum Level : u8 { kWidthBits = 63, kFewMarked = 64, kManyMarked = 128 };

inline u32 packed_size(u32 count, u32 width) { return (count * width + 7) / 8; }
inline u32 bit_width(u32 value) { return u32(63 - __builtin_clzll(u64(value) << 1 | 1)); }

// Packs `kAtOnce` numbers in a step, which must come to at most 56 bits.
template <u32 kAtOnce>
u8* pack_in_steps(const u32* values, u32 count, u32 width, u8* out) {
  u64 mask = (u64(1) << width) - 1, pending = 0;
  u32 bits = 0, index = 0;
  auto write = [&](u64 more, u32 size) {
    pending |= more << bits;
    bits += size;
    store(out, pending);
    out += bits / 8;
    pending >>= bits & ~7u;
    bits %= 8;
  };
  for (; index + kAtOnce <= count; index += kAtOnce) {
    u64 step = 0;
    for (u32 each = kAtOnce; each-- > 0;) step = step << width | (values[index + each] & mask);
    write(step, kAtOnce * width);
  }
  for (; index < count; ++index) write(values[index] & mask, width);
  return out + (bits > 0);
}

inline u8* pack(const u32* values, u32 count, u32 width, u8* out) {
  if (!width) return out;
  if (width <= 14) return pack_in_steps<4>(values, count, width, out);
  return (width <= 28 ? pack_in_steps<2> : pack_in_steps<1>)(values, count, width, out);
}

// The width for the first of at most `levels` levels, and how many numbers are wider.
inline std::pair<u32, u32> choose_width(const u32* values, u32 count, u32 levels) {
  u32 all = 0;
  for (u32 index = 0; index < count; ++index) all |= values[index];
  u32 widest = bit_width(all);
  std::pair<u32, u32> best{widest, 0};
  if (levels == 1 || count * widest <= 24) return best;
  // A float's exponent is the quickest way to many widths.
  u8 widths[kBlock] = {};
  for (u32 index = 0; index < count; ++index) {
    float value = float(int(values[index])) + 0.5f;
    widths[index] = u8((load<u32>(&value) >> 23) - 126);
  }
  u32 least_bits = count * widest, bits_above = 0;
  for (u32 width = widest; width-- > 0;) {
    u8 wider = 0;
    for (u32 index = 0; index < (count + 15) / 16 * 16; ++index) wider += widths[index] > u8(width);
    bits_above += wider;
    // The rest takes one width; or, with levels to spare, about two bits a number more than it has.
    u32 rest = wider * (widest - width);
    if (levels > 2) rest = std::min(rest, bits_above + 2 * wider + 16);
    u32 marks = std::min(count, 8 * (wider + 1u)), bits = count * width + marks + rest + 8;
    if (bits < least_bits) least_bits = bits, best = {width, wider};
    if (2 * wider > count) break;  // narrower widths seldom win, and decode more slowly
  }
  return best;
}

inline u8* encode_levels(const u32* values, u32 count, u32 levels, u8* out) {
  if (count == 1) return write_varint(out, values[0]);
  auto [width, wider] = choose_width(values, count, levels);
  u8* header = out;
  *header = u8(width);
  out = pack(values, count, width, out + 1);
  if (!wider) return out;
  u64 marks[2] = {};
  u8 indexes[kBlock];
  u32 rest[kBlock + 8], marked = 0;
  for (u32 first = 0; first < count; first += 64) {
    marks[first / 64] = at_least(values + first, std::min(count - first, 64u), 1u << width);
    for_each_bit(marks[first / 64], first, [&, width = width](u32 index) {
      indexes[marked] = u8(index);
      rest[marked++] = (values[index] >> width) - 1;
    });
  }
  if (marked + 1 < packed_size(count, 1)) {
    *header |= kFewMarked;
    *out = u8(marked);
    out = std::copy_n(indexes, marked, out + 1);
  } else {
    *header |= kManyMarked;
    store(out, marks);
    out += packed_size(count, 1);
  }
  return encode_levels(rest, marked, levels - 1, out);
}

// The numbers are below 2^31, in an array with room for a whole block.
inline void encode_block(const u32* values, u32 count, Bytes& bytes) {
  constexpr u32 kMostLevels = 3;  // a fourth saves half a percent
  bytes.end_at(encode_levels(values, count, kMostLevels, bytes.room(5 * kBlock)));
}

inline u32 count_marks(const u8* marks, u32 count) {
  auto ones = [](u64 word, u32 bits) { return u32(__builtin_popcountll(word << (64 - bits))); };
  if (count <= 64) return ones(load<u64>(marks), count);
  return ones(load<u64>(marks), 64) + ones(load<u64>(marks + 8), count - 64);
}

// `out` has room for a whole block. Returns where the next block starts.
inline const u8* decode_block(const u8* in, u32 count, u32* out) {
  if (count == 1) {
    out[0] = read_varint(in);
    return in;
  }
  u32 width = in[0] & kWidthBits, rest[kBlock + 8];
  const u8 *marks = in + 1 + packed_size(count, width), *end = marks;
  unpack(in + 1, width, count, out);
  if (in[0] & kManyMarked) {
    end = decode_block(marks + packed_size(count, 1), count_marks(marks, count), rest);
    add_to_marked(marks, count, rest, width, out);
  } else if (in[0] & kFewMarked) {
    u32 marked = *marks++;
    end = decode_block(marks + marked, marked, rest);
    for (u32 index = 0; index < marked; ++index) out[marks[index]] |= (rest[index] + 1) << width;
  }
  return end;
}

inline const u8* skip_block(const u8* in, u32 count) {
  while (count > 1) {
    u8 header = *in;
    in += 1 + packed_size(count, header & kWidthBits);
    if (header < kFewMarked) return in;
    u32 marked = header & kManyMarked ? count_marks(in, count) : *in;
    in += header & kManyMarked ? packed_size(count, 1) : 1 + marked;
    count = marked;
  }
  read_varint(in);
  return in;
}

}  // namespace freshdex
