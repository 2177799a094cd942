// Reads the occurrences of a block's documents, decoding only the codec blocks that are asked
// about.
#pragma once

#include "deadline.hpp"
#include "postings.hpp"

namespace freshdex {

// The place of the first of 128 sorted numbers that is `target` or more; the last must be. It has
// no branch to mispredict, so the processor overlaps several such searches.
inline u32 find_in_block(const u32* numbers, u32 target) {
  u32 index = 0;
  auto narrow = [&](u32 parts, u32 stride) {
    u32 below = 0;
    for (u32 part = 1; part < parts; ++part) below += numbers[index + part * stride - 1] < target;
    index += below * stride;
  };
  narrow(4, 32);
  narrow(4, 8);
  narrow(8, 1);
  return index;
}

// A document's occurrences are read a piece at a time: those that lie in one codec block.
class Occurrences {
 public:
  // The block's `count` documents each have `repeats` occurrences and one more, from `start` on.
  void enter_block(const u8* start, const u32* repeats, u32 count, bool has_forms) {
    before_[0] = 0;
    std::copy_n(repeats, kBlock, before_ + 1);
    sum_gaps(before_ + 1, count, 1, 0);
    total_ = before_[count];
    start_ = start;
    has_forms_ = has_forms;
    decoded_ = ~0u;
  }

  void enter_document(u32 index) {
    next_ = before_[index];
    end_ = before_[index + 1];
    enter_piece(0);
  }

  // The document's first position at or after `target`, or kEnd. Targets never decrease.
  u32 seek(u32 target) {
    while (target > last_position_) {
      if (next_ == end_) return kEnd;
      enter_piece(last_position_);
    }
    if (target <= first_position_) return first_position_;
    return sums_[1 + find_in_block(sums_ + 1, target - bias_)] + bias_;
  }

  // All the document's positions, if none was sought; and their word forms, if these are wanted.
  void read(Buffer<u32>& positions, Buffer<u32>* forms = nullptr) {
    positions.clear();
    if (forms) forms->clear();
    u32* out = positions.room(size_ + end_ - next_);
    for (;; enter_piece(last_position_)) {
      const u32 *piece = sums_ + first_ + 1, bias = bias_;
      positions.end_at(
          out = std::transform(piece, piece + size_, out, [bias](u32 sum) { return sum + bias; }));
      if (forms) forms->append(block_forms() + first_, size_);
      if (next_ == end_) return;
    }
  }

 private:
  void enter_piece(u32 position_before) {
    if (next_ / kBlock != decoded_) decode(next_ / kBlock);
    first_ = next_ % kBlock;
    size_ = std::min(end_ - next_, kBlock - first_);
    next_ += size_;
    bias_ = position_before - sums_[first_];
    first_position_ = sums_[first_ + 1] + bias_;
    last_position_ = sums_[first_ + size_] + bias_;
  }

  u32 decoded_size() const { return std::min(kBlock, total_ - decoded_ * kBlock); }

  __attribute__((noinline)) void decode(u32 block) {
    spend();
    bool goes_on = block > decoded_;
    const u8* in = goes_on ? after_gaps_ : start_;
    prefetch(in, 8);
    u32 in_each = has_forms_ ? 2 : 1;
    for (u32 skipped = goes_on ? (block - decoded_) * in_each - 1 : block * in_each; skipped--;)
      in = skip_block(in, kBlock);
    decoded_ = block;
    after_gaps_ = decode_block(in, decoded_size(), sums_ + 1);
    sums_[0] = 0;
    sum_gaps(sums_ + 1, decoded_size(), 0, 0);
    std::fill(sums_ + 1 + decoded_size(), sums_ + 1 + kBlock, kEnd);
    has_decoded_forms_ = false;
  }

  const u32* block_forms() {
    static constexpr u32 kOnlyForm[kBlock] = {};
    if (!has_forms_) return kOnlyForm;
    if (!std::exchange(has_decoded_forms_, true)) decode_block(after_gaps_, decoded_size(), forms_);
    return forms_;
  }

  const u8 *start_, *after_gaps_;
  bool has_forms_, has_decoded_forms_;
  u32 total_, decoded_;  // occurrences in all, and which codec block is decoded
  u32 next_, end_;       // the document's occurrences after this piece
  u32 first_, size_, first_position_, last_position_;  // of the piece
  u32 bias_;                                           // turns the piece's sums into positions
  u32 before_[kBlock + 1], sums_[kBlock + 1], forms_[kBlock];
};

}  // namespace freshdex
