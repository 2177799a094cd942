// One field's tokens in the order in which they were read, at about three bytes each.
//
// A token's number is bit-packed. Its document and position follow from two more bits: whether it
// starts a run, and whether it is one position past the last token. Three bits then say which share
// it is sorted with. So one share's tokens can be picked out without visiting the others.
#pragma once

#include <array>
#include <deque>
#include <functional>
#include <numeric>
#include <vector>

#include "byte_lanes.hpp"
#include "codec.hpp"

namespace freshdex {

class TokenStream {
 public:
  static constexpr u32 kShareBits = 3, kShares = 1 << kShareBits;

  void add(u32 number, u32 document, u32 position) {
    u32 step = position - position_;
    u64 bit = u64(1) << open_size_ % kWindow;
    Marks& marks = open_marks_[open_size_ / kWindow];
    if (document != document_ || step > 1) {
      marks.starts |= bit;
      runs_.push({document, position - steps_});
      step = 0;
    }
    marks.steps |= bit & -u64(step);
    steps_ += step;
    document_ = document;
    position_ = position;
    open_numbers_[open_size_] = number;
    if (++open_size_ == kPage) flush();
  }

  // Call it after the last `add`. The methods below see only what was flushed.
  __attribute__((noinline)) void flush() {
    if (!open_size_) return;
    const u32* numbers = open_numbers_.data();
    u32 size = std::exchange(open_size_, 0);
    u32 width = bit_width(std::accumulate(numbers, numbers + size, 0u, std::bit_or<>()));
    Page& page = pages_.emplace_back(Page{std::exchange(open_marks_, {}), size, width, {}});
    pack(numbers, size, width, page.packed.room(packed_size(size, width)));
  }

  size_t size() const {
    return pages_.empty() ? 0 : (pages_.size() - 1) * kPage + pages_.back().size;
  }

  template <class Visit>
  void for_each_number(Visit visit) const {
    for (const Page& page : pages_) {
      Numbers numbers;
      unpack(page.packed.data(), page.width, page.size, numbers.data());
      std::for_each_n(numbers.begin(), page.size, visit);
    }
  }

  // `shares` has the share of each number.
  void assign_shares(const std::vector<u8>& shares) {
    for (Page& page : pages_) {
      Numbers numbers;
      unpack(page.packed.data(), page.width, page.size, numbers.data());
      u8 own[kPage] = {};
      for (u32 index = 0; index < page.size; ++index) own[index] = shares[numbers[index]];
      for (u32 index = 0; index < page.size; index += sizeof(ByteLanes))
        for (u32 bit = 0; bit < kShareBits; ++bit) {
          ByteLanes is_set = are_among(load<ByteLanes>(own + index) & u8(1 << bit), 1 << bit);
          page.marks[index / kWindow].share_bits[bit] |= bits_of(is_set) << index % kWindow;
        }
    }
  }

  // Calls `visit(number, document, position)` for the tokens of one share, in order.
  template <class Visit>
  void for_each_in_share(u32 share, Visit visit) const {
    u32 runs = 0, steps = 0;
    for (auto page = pages_.begin(); page != pages_.end(); ++page) {
      const Page& next = page + 1 == pages_.end() ? *page : page[1];
      const u8* packed = page->packed.data();
      const u32 width = page->width, size = page->size;
      for (u32 start = 0; start < size; start += kWindow) {
        prefetch(next.packed.data() + packed_size(std::min(start, next.size), next.width), 3);
        __builtin_prefetch(&next.marks[start / kWindow]);
        Marks marks = page->marks[start / kWindow];
        u64 chosen = ~u64(0) >> (kWindow - std::min(kWindow, size - start));
        for (u32 bit = 0; bit < kShareBits; ++bit)
          chosen &= marks.share_bits[bit] ^ (u64(share >> bit & 1) - 1);
        for_each_bit(chosen, 0, [&](u32 index) {
          u32 offset = (start + index) * width;
          u64 number = load<u64>(packed + offset / 8) >> offset % 8 & ((u64(1) << width) - 1);
          Run run = runs_[runs + ones(marks.starts << (63 - index)) - 1];
          u32 position = run.position_less_steps + steps + ones(marks.steps << (63 - index));
          visit(u32(number), run.document, position);
        });
        runs += ones(marks.starts);
        steps += ones(marks.steps);
      }
    }
  }

 private:
  static constexpr u32 kWindow = 64, kPage = 64 * kWindow;
  using Numbers = std::array<u32, kPage>;

  // Each has a bit for each token in a window.
  struct Marks {
    u64 starts, steps, share_bits[kShareBits];
  };
  // Tokens of one document with no gap between their positions.
  struct Run {
    u32 document, position_less_steps;
  };
  struct Page {
    std::array<Marks, kPage / kWindow> marks;
    u32 size, width;
    Bytes packed;
  };

  static u32 ones(u64 bits) { return u32(__builtin_popcountll(bits)); }

  std::deque<Page> pages_;
  Buffer<Run> runs_;
  Numbers open_numbers_;
  std::array<Marks, kPage / kWindow> open_marks_{};
  u32 open_size_ = 0, document_ = ~0u, position_ = 0, steps_ = 0;
};

}  // namespace freshdex
