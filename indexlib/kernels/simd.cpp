#include "simd.hpp"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace freshdex {
namespace {

void unpack_portable(const u8* in, u32 width, u32 count, u32* out) {
  u64 mask = (u64(1) << width) - 1;
  for (u32 index = 0, bit = 0; index < count; ++index, bit += width)
    out[index] = u32(load<u64>(in + bit / 8) >> bit % 8 & mask);
}

void add_to_marked_portable(const u8* marks, u32 count, const u32* rest, u32 width, u32* values) {
  for (u32 first = 0; first < count; first += 64) {
    u64 word = load<u64>(marks + first / 8) & ~u64(0) >> (64 - std::min(count - first, 64u));
    for_each_bit(word, first, [&](u32 index) { values[index] |= (*rest++ + 1) << width; });
  }
}

u64 at_least_portable(const u32* values, u32 count, u32 least) {
  u64 bits = 0;
  for (u32 index = 0; index < count; ++index) bits |= u64(values[index] >= least) << index;
  return bits;
}

void sum_gaps_portable(u32* values, u32 count, u32 least, u32 previous) {
  for (u32 index = 0; index < count; ++index) values[index] = previous += values[index] + least;
}

#if defined(__x86_64__)

// A wider number may straddle five bytes, which a 32-bit lane can't hold.
constexpr u32 kWidestShuffled = 25;

// Eight numbers take exactly `width` bytes. Each half of a register loads four of them, a shuffle
// moves each number's bytes into its lane, and a shift drops the bits below it.
struct Shuffles {
  alignas(32) u8 bytes[kWidestShuffled + 1][32] = {};
  alignas(32) u32 shifts[kWidestShuffled + 1][8] = {};

  constexpr Shuffles() {
    for (u32 width = 0; width <= kWidestShuffled; ++width)
      for (u32 lane = 0; lane < 8; ++lane) {
        u32 bit = lane * width - (lane < 4 ? 0 : width / 2 * 8);
        shifts[width][lane] = bit % 8;
        for (u32 byte = 0; byte < 4; ++byte) bytes[width][4 * lane + byte] = u8(bit / 8 + byte);
      }
  }
};
constexpr Shuffles kShuffles;

__attribute__((target("avx2"))) void unpack_avx2(const u8* in, u32 width, u32 count, u32* out) {
  __m256i shuffle = _mm256_load_si256(reinterpret_cast<const __m256i*>(kShuffles.bytes[width]));
  __m256i shifts = _mm256_load_si256(reinterpret_cast<const __m256i*>(kShuffles.shifts[width]));
  __m256i mask = _mm256_set1_epi32((1 << width) - 1);
  for (u32 index = 0; index < count; index += 8, in += width) {
    __m256i lanes = _mm256_inserti128_si256(_mm256_castsi128_si256(load<__m128i>(in)),
                                            load<__m128i>(in + width / 2), 1);
    lanes = _mm256_srlv_epi32(_mm256_shuffle_epi8(lanes, shuffle), shifts);
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(out + index), _mm256_and_si256(lanes, mask));
  }
}

// For each byte of marks and each of its bits: 0 if it is clear, else 8 and the marks before it.
struct Spreads {
  u8 lanes[256][8] = {};

  constexpr Spreads() {
    for (u32 marks = 0; marks < 256; ++marks)
      for (u32 lane = 0, taken = 0; lane < 8; ++lane)
        if (marks >> lane & 1) lanes[marks][lane] = u8(8 + taken++);
  }
};
constexpr Spreads kSpreads;

__attribute__((target("avx2"))) void add_to_marked_avx2(const u8* marks, u32 count, const u32* rest,
                                                        u32 width, u32* values) {
  __m256i shift = _mm256_set1_epi32(int(width)), one = _mm256_set1_epi32(1);
  for (u32 index = 0; index < count; index += 8) {
    u8 byte = marks[index / 8];
    __m256i lanes = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(load<long long>(kSpreads.lanes[byte])));
    __m256i high = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(rest));
    high = _mm256_sllv_epi32(_mm256_add_epi32(high, one), shift);
    high = _mm256_sign_epi32(_mm256_permutevar8x32_epi32(high, lanes), lanes);
    auto* place = reinterpret_cast<__m256i*>(values + index);
    _mm256_storeu_si256(place, _mm256_or_si256(_mm256_loadu_si256(place), high));
    rest += __builtin_popcount(byte);
  }
}

__attribute__((target("avx2"))) u64 at_least_avx2(const u32* values, u32 count, u32 least) {
  __m256i below = _mm256_set1_epi32(int(least) - 1);
  u64 bits = 0;
  for (u32 index = 0; index < count; index += 8) {
    __m256i lanes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(values + index));
    bits |= u64(_mm256_movemask_ps(_mm256_castsi256_ps(_mm256_cmpgt_epi32(lanes, below)))) << index;
  }
  return bits & ~u64(0) >> (64 - count);
}

__attribute__((target("avx2"))) void sum_gaps_avx2(u32* values, u32 count, u32 least,
                                                   u32 previous) {
  __m256i carry = _mm256_set1_epi32(int(previous));
  for (u32 index = 0; index < count; index += 8) {
    auto* place = reinterpret_cast<__m256i*>(values + index);
    __m256i sums = _mm256_add_epi32(_mm256_loadu_si256(place), _mm256_set1_epi32(int(least)));
    sums = _mm256_add_epi32(sums, _mm256_slli_si256(sums, 4));
    sums = _mm256_add_epi32(sums, _mm256_slli_si256(sums, 8));
    __m256i halves = _mm256_shuffle_epi32(sums, 0xFF);
    sums = _mm256_add_epi32(sums, _mm256_permute2x128_si256(halves, halves, 0x08));
    _mm256_storeu_si256(place, _mm256_add_epi32(sums, carry));
    carry = _mm256_add_epi32(carry, _mm256_permutevar8x32_epi32(sums, _mm256_set1_epi32(7)));
  }
}

bool avx2_in_use = false;

#endif

}  // namespace

bool use_avx2([[maybe_unused]] bool wanted) {
#if defined(__x86_64__)
  return avx2_in_use = wanted && __builtin_cpu_supports("avx2");
#else
  return false;
#endif
}

void unpack(const u8* in, u32 width, u32 count, u32* out) {
#if defined(__x86_64__)
  if (avx2_in_use && width <= kWidestShuffled) return unpack_avx2(in, width, count, out);
#endif
  unpack_portable(in, width, count, out);
}

void add_to_marked(const u8* marks, u32 count, const u32* rest, u32 width, u32* values) {
#if defined(__x86_64__)
  if (avx2_in_use) return add_to_marked_avx2(marks, count, rest, width, values);
#endif
  add_to_marked_portable(marks, count, rest, width, values);
}

u64 at_least(const u32* values, u32 count, u32 least) {
#if defined(__x86_64__)
  if (avx2_in_use) return at_least_avx2(values, count, least);
#endif
  return at_least_portable(values, count, least);
}

void sum_gaps(u32* values, u32 count, u32 least, u32 previous) {
#if defined(__x86_64__)
  if (avx2_in_use) return sum_gaps_avx2(values, count, least, previous);
#endif
  sum_gaps_portable(values, count, least, previous);
}

}  // namespace freshdex
