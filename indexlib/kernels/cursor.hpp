// Reads a posting list forwards. Frequencies, positions and forms are decoded only when asked for.
#pragma once

#include "postings.hpp"

namespace freshdex {

struct Run {
  const u32* first;
  u32 size;

  const u32* begin() const { return first; }
  const u32* end() const { return first + size; }
};

inline void sum_positions(Run gaps, Buffer<u32>& positions) {
  positions.clear();
  u32 *out = positions.room(gaps.size), position = 0;
  for (u32 gap : gaps) *out++ = position += gap;
  positions.end_at(out);
}

class Cursor {
 public:
  explicit Cursor(const List& list) : list_(list), blocks_(list.blocks()) {}

  const List& list() const { return list_; }

  // Moves to the first document at or after `target`, and returns it, or kEnd.
  u32 seek(u32 target) {
    while (target >= block_end_) {  // twice only past the end of a list with no skip table
      u32 block = find_block(next_block_, target);
      if (block == blocks_) return finish();
      decode(block);
    }
    if (documents_[index_] < target) index_ = find(target);
    return documents_[index_];
  }

  // The place of the first document at or after `target`, which is before the block's end. It has
  // no branch to mispredict, so the processor overlaps several such searches.
  u32 find(u32 target) const {
    u32 index = 32 * count_below<3>(documents_ + 31, 32, target);
    index += 8 * count_below<3>(documents_ + index + 7, 8, target);
    index += count_below<7>(documents_ + index, 1, target);
    return index;
  }

  // The decoded block, and the place in it that `seek` found.
  const u32* documents() const { return documents_; }
  u32 index() const { return index_; }
  u32 count() const { return count_; }
  u32 block_end() const { return block_end_; }

  // For each document of the block, its number of hits less one.
  const u32* repeats() {
    if (after_repeats_) return repeats_;
    after_repeats_ = after_documents_;
    if (list_.has_repeats)
      after_repeats_ = decode_block(after_documents_, count_, repeats_);
    else
      std::fill_n(repeats_, count_, 0);
    return repeats_;
  }
  u32 frequency() { return repeats()[index_] + 1; }

  // The current document's hits: the gaps between their positions, and their word forms. Each
  // holds until the cursor moves.
  Run gaps() {
    return read_hits(spilt_gaps_, [&] { return gaps_; });
  }
  Run forms() {
    return read_hits(spilt_forms_, [&] { return block_forms(); });
  }

  // What the skip table says of the blocks that overlap [start, end), without decoding them.
  struct Outlook {
    u32 first_block_end = kEnd, most_hits = 0, least_length_per_hit = Skip::kUnbounded;
  };

  Outlook look(u32 start, u32 end) {
    if (blocks_ == 1) return look_decoded(start, end);
    Outlook outlook;
    looked_block_ = find_block(looked_block_, start);
    for (u32 block = looked_block_; block < blocks_; ++block) {
      Skip entry = skip(block);
      outlook.first_block_end = std::min(outlook.first_block_end, entry.last_document + 1u);
      outlook.most_hits = std::max<u32>(outlook.most_hits, entry.most_hits);
      outlook.least_length_per_hit =
          std::min<u32>(outlook.least_length_per_hit, entry.least_length_per_hit);
      if (entry.last_document + 1u >= end) break;
    }
    return outlook;
  }

 private:
  template <u32 kCount>
  static u32 count_below(const u32* documents, u32 stride, u32 target) {
    u32 count = 0;
    for (u32 index = 0; index < kCount; ++index) count += documents[index * stride] < target;
    return count;
  }

  Skip skip(u32 block) const { return load<Skip>(list_.data + size_t(block) * sizeof(Skip)); }

  u32 find_block(u32 block, u32 target) const {
    if (blocks_ == 1) return block;
    while (block + 16 < blocks_ && skip(block + 16).last_document < target) block += 16;
    while (block < blocks_ && skip(block).last_document < target) ++block;
    return block;
  }

  Outlook look_decoded(u32 start, u32 end) {
    if (seek(start) == kEnd) return {};
    u32 most_hits = 0;
    for (u32 index = index_; index < count_ && documents_[index] < end; ++index)
      most_hits = std::max(most_hits, repeats()[index] + 1);
    return {block_end_, std::min(most_hits, Skip::kUnbounded), 0};
  }

  __attribute__((noinline)) void decode(u32 block) {
    count_ = std::min(kBlock, list_.documents - block * kBlock);
    const u8* in = list_.data + (blocks_ > 1 ? skip(block).documents_offset : 0);
    after_documents_ = decode_block(in, count_, documents_);
    sum_gaps(documents_, count_, block ? skip(block - 1).last_document : ~0u);
    std::fill(documents_ + count_, documents_ + kBlock, kEnd);
    block_end_ = documents_[count_ - 1] + 1;
    next_block_ = block + 1;
    index_ = 0;
    after_repeats_ = first_hit_block_ = nullptr;
  }

  u32 finish() {
    next_block_ = blocks_;
    block_end_ = index_ = count_ = 0;
    return kEnd;
  }

  // `decoded()` gives the numbers of the loaded hit block.
  template <class Decoded>
  Run read_hits(Buffer<u32>& spilt, Decoded decoded) {
    if (!first_hit_block_) start_hits();
    u32 hit = hits_before_[index_], end = hits_before_[index_ + 1];
    load_hit_block(hit / kBlock);
    if (hit / kBlock == (end - 1) / kBlock) return {decoded() + hit % kBlock, end - hit};
    spilt.clear();
    for (u32 taken; hit != end; hit += taken) {
      load_hit_block(hit / kBlock);
      spilt.append(decoded() + hit % kBlock, taken = std::min(end - hit, kBlock - hit % kBlock));
    }
    return {spilt.data(), u32(spilt.size())};
  }

  void start_hits() {
    hits_before_[0] = 0;
    std::copy_n(repeats(), kBlock, hits_before_ + 1);
    sum_gaps(hits_before_ + 1, count_, 0);
    first_hit_block_ =
        blocks_ > 1 ? list_.data + skip(next_block_ - 1).hits_offset : after_repeats_;
    hit_block_number_ = ~0u;
  }

  u32 hits_in_hit_block() const {
    return std::min(kBlock, hits_before_[count_] - hit_block_number_ * kBlock);
  }

  void load_hit_block(u32 number) {
    if (number != hit_block_number_) decode_hit_block(number);
  }

  __attribute__((noinline)) void decode_hit_block(u32 number) {
    bool goes_on = number > hit_block_number_;
    const u8* in = goes_on ? forms_block_ : first_hit_block_;
    u32 in_each = list_.has_forms ? 2 : 1;
    u32 skipped = goes_on ? (number - hit_block_number_) * in_each - 1 : number * in_each;
    while (skipped--) in = skip_block(in, kBlock);
    hit_block_number_ = number;
    forms_block_ = decode_block(in, hits_in_hit_block(), gaps_);
    forms_decoded_ = false;
  }

  const u32* block_forms() {
    static constexpr u32 kOnlyForm[kBlock] = {};
    if (!list_.has_forms) return kOnlyForm;
    if (!forms_decoded_) decode_block(forms_block_, hits_in_hit_block(), forms_);
    forms_decoded_ = true;
    return forms_;
  }

  List list_;
  u32 blocks_, next_block_ = 0, looked_block_ = 0;
  u32 block_end_ = 0, count_ = 0, index_ = 0;
  const u8 *after_documents_ = nullptr, *after_repeats_ = nullptr;
  const u8 *first_hit_block_ = nullptr, *forms_block_ = nullptr;
  u32 hit_block_number_ = 0;
  bool forms_decoded_ = false;
  u32 documents_[kBlock], repeats_[kBlock], hits_before_[kBlock + 1], gaps_[kBlock], forms_[kBlock];
  Buffer<u32> spilt_gaps_, spilt_forms_;  // hits that lie in several blocks
};

}  // namespace freshdex
