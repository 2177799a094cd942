// Unaligned little-endian numbers, varints, and a buffer to write them to.
#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>
#include <string_view>
#include <utility>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "index files are little-endian");

namespace freshdex {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using std::size_t;

// Decoders load whole words, so this many readable bytes follow every encoded run.
constexpr size_t kPadding = 64;

template <class T>
inline T load(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
inline void store(void* to, const T& value) {
  std::memcpy(to, &value, sizeof value);
}

template <class Visit>
void for_each_bit(u64 word, u32 first, Visit visit) {
  for (; word; word &= word - 1) visit(first + u32(__builtin_ctzll(word)));
}

inline void prefetch(const u8* start, size_t lines) {
  for (size_t line = 0; line < lines; ++line) __builtin_prefetch(start + 64 * line);
}

inline u32 read_varint(const u8*& in) {
  u32 value = *in++;
  if (value < 0x80) return value;
  value &= 0x7F;
  for (int shift = 7;; shift += 7) {
    u32 byte = *in++;
    value |= (byte & 0x7F) << shift;
    if (byte < 0x80) return value;
  }
}

inline u8* write_varint(u8* out, u32 value) {
  for (; value >= 0x80; value >>= 7) *out++ = u8(value | 0x80);
  *out++ = u8(value);
  return out;
}

// Asks for huge pages. A build writes all over large buffers, and small pages cost many TLB misses.
inline void prefer_huge_pages([[maybe_unused]] void* start, [[maybe_unused]] size_t size) {
#ifdef MADV_HUGEPAGE
  size_t past_page = reinterpret_cast<std::uintptr_t>(start) % 4096;
  if (size >= 4 << 20)
    madvise(static_cast<char*>(start) - past_page, size + past_page, MADV_HUGEPAGE);
#endif
}

// A growing array that, unlike std::vector, neither clears new room nor copies to grow.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    items_ = std::move(other.items_);
    size_ = std::exchange(other.size_, 0);
    capacity_ = std::exchange(other.capacity_, 0);
    return *this;
  }

  T* data() const { return items_.get(); }
  size_t size() const { return size_; }
  T* begin() const { return data(); }
  T* end() const { return data() + size_; }
  T& operator[](size_t index) const { return items_.get()[index]; }
  void clear() { size_ = 0; }

  // Room for `count` more items and the padding; `end_at` then says how much was used.
  T* room(size_t count) {
    if (size_ + count + kPadding > capacity_)
      reallocate(std::max(size_ + count + kPadding, capacity_ * 2));
    return data() + size_;
  }
  // Like `room`, but gives back any memory beyond that.
  T* exact_room(size_t count) {
    reallocate(size_ + count + kPadding);
    return data() + size_;
  }
  void end_at(const T* end) { size_ = size_t(end - data()); }

  void push(T item) {
    *room(1) = item;
    ++size_;
  }
  void append(const void* items, size_t count) {
    T* out = room(count);
    if (count) std::memcpy(out, items, count * sizeof(T));
    size_ += count;
  }

 private:
  __attribute__((noinline)) void reallocate(size_t capacity) {
    T* moved = static_cast<T*>(std::realloc(items_.get(), capacity * sizeof(T)));
    if (!moved) throw std::bad_alloc();
    (void)items_.release();
    items_.reset(moved);
    capacity_ = capacity;
    prefer_huge_pages(moved, capacity * sizeof(T));
  }

  struct Free {
    void operator()(T* items) const { std::free(items); }
  };
  std::unique_ptr<T, Free> items_;
  size_t size_ = 0, capacity_ = 0;
};

using Bytes = Buffer<u8>;

inline void append_varint(Bytes& out, u32 value) { out.end_at(write_varint(out.room(5), value)); }

}  // namespace freshdex
