// Reads a posting list forwards. Frequencies, positions and forms are decoded only when asked for.
#pragma once

#include <numeric>

#include "postings.hpp"

namespace freshdex {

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
    if (!after_repeats_) after_repeats_ = decode_block(after_documents_, count_, repeats_);
    return repeats_;
  }
  u32 frequency() { return repeats()[index_] + 1; }

  // The current document's hits; `forms` may be null.
  void read_hits(Buffer<u32>& positions, Buffer<u32>* forms = nullptr) {
    u32 wanted = frequency(), position = 0;
    if (!hit_block_) start_hits();
    hits_before_ += std::accumulate(repeats_ + summed_, repeats_ + index_, index_ - summed_);
    summed_ = index_;
    positions.clear();
    if (forms) forms->clear();
    u32* out = positions.room(wanted);
    positions.end_at(out + wanted);
    for (u32 hit = hits_before_; wanted;) {
      load_hit_block(hit / kBlock);
      u32 first = hit % kBlock, taken = std::min(wanted, kBlock - first);
      for (const u32 *gap = gaps_ + first, *end = gap + taken; gap != end;)
        *out++ = position += *gap++;
      if (forms) forms->append(block_forms() + first, taken);
      hit += taken;
      wanted -= taken;
    }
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
      outlook.first_block_end = std::min(outlook.first_block_end, entry.last_document + 1);
      outlook.most_hits = std::max<u32>(outlook.most_hits, entry.most_hits);
      outlook.least_length_per_hit =
          std::min<u32>(outlook.least_length_per_hit, entry.least_length_per_hit);
      if (entry.last_document + 1 >= end) break;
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

  void decode(u32 block) {
    count_ = std::min(kBlock, list_.documents - block * kBlock);
    const u8* in = list_.data + (blocks_ > 1 ? skip(block).documents_offset : 0);
    after_documents_ = decode_block(in, count_, documents_);
    sum_gaps(documents_, count_, block ? skip(block - 1).last_document : ~0u);
    std::fill(documents_ + count_, documents_ + kBlock, kEnd);
    block_end_ = documents_[count_ - 1] + 1;
    next_block_ = block + 1;
    index_ = 0;
    after_repeats_ = hit_block_ = nullptr;
  }

  u32 finish() {
    next_block_ = blocks_;
    block_end_ = index_ = count_ = 0;
    return kEnd;
  }

  void start_hits() {
    hit_block_ = blocks_ > 1 ? list_.data + skip(next_block_ - 1).hits_offset : after_repeats_;
    hit_block_number_ = summed_ = hits_before_ = 0;
    forms_block_ = nullptr;
    block_hits_ = std::accumulate(repeats_, repeats_ + count_, count_);
  }

  u32 hits_in_hit_block() const {
    return std::min(kBlock, block_hits_ - hit_block_number_ * kBlock);
  }

  void load_hit_block(u32 number) {
    if (number == hit_block_number_ && forms_block_) return;
    if (number < hit_block_number_) {  // the same document's hits are being read again
      hit_block_ = blocks_ > 1 ? list_.data + skip(next_block_ - 1).hits_offset : after_repeats_;
      hit_block_number_ = 0;
    }
    for (; hit_block_number_ < number; ++hit_block_number_) {
      hit_block_ = skip_block(hit_block_, kBlock);
      if (list_.has_forms) hit_block_ = skip_block(hit_block_, kBlock);
    }
    forms_block_ = decode_block(hit_block_, hits_in_hit_block(), gaps_);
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
  const u8 *hit_block_ = nullptr, *forms_block_ = nullptr;
  u32 hit_block_number_ = 0, block_hits_ = 0, summed_ = 0, hits_before_ = 0;
  bool forms_decoded_ = false;
  u32 documents_[kBlock], repeats_[kBlock], gaps_[kBlock], forms_[kBlock];
};

}  // namespace freshdex
