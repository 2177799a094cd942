// One field's tokens in the order in which they were read, at little over four bytes each.
//
// Only a token's number is kept whole. Its document and position follow from two bits: whether it
// starts a run, and whether it is one position past the last token. So the tokens with certain
// numbers can be picked out without visiting the others.
#pragma once

#include <vector>

#include "simd.hpp"

namespace freshdex {

class TokenStream {
 public:
  size_t size() const { return size_; }

  void add(u32 number, u32 document, u32 position) {
    u32 index = size_++ % kWindow, step = position - position_;
    if (!index) add_window();
    window_->numbers[index] = number;
    if (document != document_ || step > 1) {
      window_->starts |= u64(1) << index;
      runs_.push({document, position - steps_});
      step = 0;
    }
    window_->steps |= u64(step) << index;
    steps_ += step;
    document_ = document;
    position_ = position;
  }

  // `visit` may change the number.
  template <class Visit>
  void for_each_number(Visit visit) {
    for_each_window([&](Window& window, u32 count) {
      for (u32 index = 0; index < count; ++index) visit(window.numbers[index]);
    });
  }

  // Calls `visit(number, document, position)` for the numbers from `first` up to `end`, in order.
  template <class Visit>
  void for_each_between(u32 first, u32 end, Visit visit) {
    u32 runs = 0, steps = 0;
    for_each_window([&](const Window& window, u32 count) {
      u64 chosen = at_least(window.numbers, count, first) & ~at_least(window.numbers, count, end);
      for_each_bit(chosen, 0, [&](u32 index) {
        Run run = runs_[runs + ones(window.starts << (63 - index)) - 1];
        u32 position = run.position_less_steps + steps + ones(window.steps << (63 - index));
        visit(window.numbers[index], run.document, position);
      });
      runs += ones(window.starts);
      steps += ones(window.steps);
    });
  }

 private:
  static constexpr u32 kWindow = 64, kWindowsInPage = 256;

  struct Window {
    u64 starts = 0, steps = 0;
    u32 numbers[kWindow] = {};
  };
  // Tokens of one document with no gap between their positions.
  struct Run {
    u32 document, position_less_steps;
  };

  static u32 ones(u64 bits) { return u32(__builtin_popcountll(bits)); }

  __attribute__((noinline)) void add_window() {
    if (pages_.empty() || pages_.back().size() == kWindowsInPage)
      pages_.emplace_back().reserve(kWindowsInPage);
    window_ = &pages_.back().emplace_back();
  }

  template <class Visit>
  void for_each_window(Visit visit) {
    size_t left = size_;
    for (std::vector<Window>& page : pages_)
      for (Window& window : page) {
        visit(window, u32(std::min<size_t>(left, kWindow)));
        left -= kWindow;
      }
  }

  // Pages of one size, since one array would leave ever larger holes in the heap as it grew.
  std::vector<std::vector<Window>> pages_;
  Window* window_ = nullptr;
  Buffer<Run> runs_;
  size_t size_ = 0;
  u32 document_ = ~0u, position_ = 0, steps_ = 0;
};

}  // namespace freshdex
