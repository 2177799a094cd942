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

  struct Token {
    u32 number, position;
  };

  // Adds some of a document's tokens: `token_at(index)` for each index below `count`.
  template <class TokenAt>
  void add(u32 document, u32 count, TokenAt token_at) {
    // In local variables, which `token_at` can't be suspected of changing.
    u32 last = std::exchange(document_, document) == document ? position_ : kNoPosition;
    for (u32 index = 0; index < count;) {
      Marks& marks = open_marks_[open_size_ / kWindow];
      u32 taken = std::min(count - index, kWindow - open_size_ % kWindow);
      u32* out = &open_numbers_[open_size_];
      u64 steps = 0, bit = u64(1) << open_size_ % kWindow;
      for (u32 end = index + taken; index < end; ++index, bit <<= 1) {
        Token token = token_at(index);
        *out++ = token.number;
        if (u32 step = token.position - std::exchange(last, token.position); step <= 1) {
          steps |= bit & -u64(step);
        } else {
          marks.starts |= bit;
          runs_.push({document, token.position - steps_ - ones(steps)});
        }
      }
      marks.steps |= steps;
      steps_ += ones(steps);
      if ((open_size_ += taken) == kPage) flush();
    }
    position_ = last;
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
          u8 mask = u8(1 << bit);
          ByteLanes is_set = are_among(load<ByteLanes>(own + index) & mask, mask);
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
  static constexpr u32 kNoPosition = ~0u - 1;  // no position is one step from it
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
