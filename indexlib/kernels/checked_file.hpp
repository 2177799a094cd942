// A mapped file whose pages are verified the first time that they are read. Opening costs
// nothing whatever the size, and no damaged byte reaches an answer.
#pragma once

#include <atomic>
#include <stdexcept>
#include <string>
#include <vector>

#include "bytes.hpp"

namespace freshdex {

// Small, since a search reads a few bytes each from many places.
constexpr size_t kCheckedPage = 512;

// Its message is the file's name.
struct Damaged : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Every step is a bijection, so damage within one 8-byte word always changes the sum.
inline u64 checksum(const u8* page, size_t size) {
  auto mix = [](u64 state, u64 word) {
    state = (state ^ word) * 0x9E3779B97F4A7C15ull;
    return state ^ (state >> 29);
  };
  u64 lanes[8] = {1, 2, 3, 4, 5, 6, 7, 8};
  size_t at = 0;
  for (; at + sizeof lanes <= size; at += sizeof lanes)
    for (size_t lane = 0; lane < 8; ++lane)
      lanes[lane] = mix(lanes[lane], load<u64>(page + at + 8 * lane));
  u64 sum = size;
  for (u64 lane : lanes) sum = mix(sum, lane);
  for (; at < size; ++at) sum = mix(sum, page[at]);
  return sum;
}

inline size_t pages_in(size_t size, size_t page_size) { return (size + page_size - 1) / page_size; }

inline u64 page_checksum(const u8* body, size_t size, size_t page, size_t page_size) {
  size_t start = page * page_size;
  return checksum(body + start, std::min(page_size, size - start));
}

class CheckedFile {
 public:
  // `size` bytes of body, followed by a checksum for each of its pages, whose size is a power of 2.
  CheckedFile(const u8* body, size_t size, size_t page_size, std::string name)
      : body_(body),
        size_(size),
        page_bits_(u32(__builtin_ctzll(page_size))),
        name_(std::move(name)),
        verified_(pages_in(size, 64 * page_size) + 1) {}

  const u8* span(size_t offset, size_t length) const {
    if (offset > size_ || length > size_ - offset) fail();
    for (size_t page = offset >> page_bits_; page << page_bits_ < offset + length; ++page)
      if (!is_verified(page)) verify_page(page);
    return body_ + offset;
  }

  const u8* body() const { return body_; }

  void verify(const u8* start, size_t length) const { span(size_t(start - body_), length); }

  // Starts to load what `span` would read for so many cache lines.
  void prefetch(size_t offset, size_t lines) const {
    if (offset >= size_) return;
    if (size_t page = offset >> page_bits_; !is_verified(page)) {
      freshdex::prefetch(body_ + size_ + 8 * page, 1);
      freshdex::prefetch(body_ + (page << page_bits_), kCheckedPage / 64);
    }
    freshdex::prefetch(body_ + offset, lines);
  }

  void prefetch(const u8* start, size_t lines) const { prefetch(size_t(start - body_), lines); }

  [[noreturn]] __attribute__((noinline)) void fail() const { throw Damaged(name_); }

 private:
  bool is_verified(size_t page) const {
    return verified_[page / 64].load(std::memory_order_relaxed) >> page % 64 & 1;
  }

  __attribute__((noinline)) void verify_page(size_t page) const {
    u64 expected = load<u64>(body_ + size_ + 8 * page);
    if (page_checksum(body_, size_, page, size_t(1) << page_bits_) != expected) fail();
    // A bit that is lost to another thread only has its page verified again.
    std::atomic<u64>& bits = verified_[page / 64];
    bits.store(bits.load(std::memory_order_relaxed) | u64(1) << page % 64,
               std::memory_order_relaxed);
  }

  const u8* body_;
  size_t size_;
  u32 page_bits_;
  std::string name_;
  mutable std::vector<std::atomic<u64>> verified_;  // a bit for each page
};

// A named part of a file. The default one is empty.
struct Section {
  const CheckedFile* file = nullptr;
  size_t offset = 0, size = 0;

  const u8* span(size_t start, size_t length) const { return file->span(offset + start, length); }
  void prefetch(size_t start, size_t lines) const { file->prefetch(offset + start, lines); }
  const u8* unverified(size_t start) const { return file->body() + offset + start; }
  const u8* whole() const { return size ? span(0, size) : nullptr; }
};

// An unsigned number for each document: a byte for their width in bits, then they, packed.
class Column {
 public:
  Column() = default;
  explicit Column(const Section& section) {
    if (!section.size) return;
    values_ = section.whole();
    width_ = *values_++;
    mask_ = u32((u64(1) << width_) - 1);
  }
  u32 operator[](u32 index) const {
    u32 bit = index * width_;
    return u32(load<u64>(values_ + bit / 8) >> bit % 8) & mask_;
  }
  void prefetch(u32 index) const { freshdex::prefetch(values_ + index * width_ / 8, 1); }
  // Every number is less than this.
  size_t limit() const { return size_t(mask_) + 1; }

 private:
  static constexpr u8 kZeros[8] = {};
  const u8* values_ = kZeros;
  u32 width_ = 0, mask_ = 0;
};

}  // namespace freshdex
