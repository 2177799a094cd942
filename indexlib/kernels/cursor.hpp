// Reads a posting list forwards. Frequencies, positions and forms are decoded only when asked for.
#pragma once

#include "occurrences.hpp"

namespace freshdex {

class Cursor {
 public:
  explicit Cursor(const List& list) : list_(list), blocks_(list.blocks()) {
    spend();
    // Most queries read only some of the blocks, so each is verified when it is decoded.
    list.checked(0, blocks_ > 1 ? blocks_ * sizeof(Skip) : list.size);
  }

  const List& list() const { return list_; }

  // Moves to the first document at or after `target`, and returns it, or kEnd.
  u32 seek(u32 target) {
    while (target >= block_end_) {  // twice only past the end of a list with no skip table
      u32 block = find_block(next_block_, target);
      if (block == blocks_) return finish();
      decode(block);
    }
    if (documents_[index_] < target && documents_[++index_] < target) index_ = find(target);
    return documents_[index_];
  }

  // The place of the first document at or after `target`, which is before the block's end.
  u32 find(u32 target) const { return find_in_block(documents_, target); }

  // The list has no document from the last target up to this one.
  u32 known_next() const { return count_ ? documents_[index_] : next_block_ ? kEnd : 0; }

  // The decoded block, and the place in it that `seek` found.
  const u32* documents() const { return documents_; }
  u32 index() const { return index_; }
  u32 count() const { return count_; }
  u32 block_end() const { return block_end_; }

  // For each document of the block, its number of occurrences less one.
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

  // The current document's occurrences. They hold until this is called again.
  Occurrences& occurrences() {
    if (!has_started_occurrences_) {
      const u32* counts = repeats();
      occurrences_.enter_block(blocks_ > 1 ? checked_occurrences() : after_repeats_, counts, count_,
                               list_.has_forms);
      has_started_occurrences_ = true;
    }
    occurrences_.enter_document(index_);
    return occurrences_;
  }

  // What the skip table says of the blocks that overlap [start, end), without decoding them.
  struct Outlook {
    u32 first_block_end = kEnd, most_occurrences = 0,
        least_length_per_occurrence = Skip::kUnbounded;
  };

  // Of the decoded block, in the units of `Skip`.
  u32 least_length_per_occurrence() const {
    return blocks_ > 1 ? u32(skip(next_block_ - 1).least_length_per_occurrence) : 0;
  }

  // Passes the blocks from `start` on whose `Skip` fails the test. Returns a document before which
  // there are only such blocks, or kEnd.
  template <class Test>
  u32 skip_until(u32 start, Test test) {
    if (blocks_ == 1) return start;
    for (looked_block_ = find_block(looked_block_, start); looked_block_ < blocks_;) {
      if (test(skip(looked_block_))) return start;
      start = skip(looked_block_++).last_document + 1u;
    }
    return kEnd;
  }

  // Starts to load the blocks that may have these documents, which are in rising order.
  void prefetch_blocks(const u32* documents, size_t count) const {
    if (blocks_ == 1) return;
    for (u32 block = next_block_, end = block_end_; count--; ++documents) {
      if (*documents < end) continue;
      if ((block = find_block(block, *documents)) == blocks_) return;
      list_.prefetch(skip(block).documents_offset, 3);
      end = skip(block).last_document + 1u;
    }
  }

  Outlook look(u32 start, u32 end) {
    if (blocks_ == 1) return look_decoded(start, end);
    Outlook outlook;
    looked_block_ = find_block(looked_block_, start);
    for (u32 block = looked_block_; block < blocks_; ++block) {
      Skip entry = skip(block);
      outlook.first_block_end = std::min(outlook.first_block_end, entry.last_document + 1u);
      outlook.most_occurrences = std::max<u32>(outlook.most_occurrences, entry.most_occurrences);
      outlook.least_length_per_occurrence =
          std::min<u32>(outlook.least_length_per_occurrence, entry.least_length_per_occurrence);
      if (entry.last_document + 1u >= end) break;
    }
    return outlook;
  }

 private:
  Skip skip(u32 block) const { return load<Skip>(list_.data + size_t(block) * sizeof(Skip)); }

  const u8* checked_documents(u32 block) const {
    u32 end = block + 1 < blocks_ ? u32(skip(block + 1).documents_offset)
                                  : u32(skip(0).occurrences_offset);
    return list_.checked(skip(block).documents_offset, end);
  }

  const u8* checked_occurrences() const {
    u32 end = next_block_ < blocks_ ? u32(skip(next_block_).occurrences_offset) : list_.size;
    return list_.checked(skip(next_block_ - 1).occurrences_offset, end);
  }

  u32 find_block(u32 block, u32 target) const {
    if (blocks_ == 1) return block;
    while (block + 16 < blocks_ && skip(block + 16).last_document < target) block += 16;
    while (block < blocks_ && skip(block).last_document < target) ++block;
    return block;
  }

  Outlook look_decoded(u32 start, u32 end) {
    if (seek(start) == kEnd) return {};
    u32 most_occurrences = 0;
    for (u32 index = index_; index < count_ && documents_[index] < end; ++index)
      most_occurrences = std::max(most_occurrences, repeats()[index] + 1);
    return {block_end_, std::min(most_occurrences, Skip::kUnbounded), 0};
  }

  __attribute__((noinline)) void decode(u32 block) {
    spend();
    count_ = std::min(kBlock, list_.documents - block * kBlock);
    const u8* in = blocks_ > 1 ? checked_documents(block) : list_.data;
    prefetch(in, 5);
    if (has_started_occurrences_ && blocks_ > 1)
      prefetch(list_.data + skip(block).occurrences_offset, 3);
    after_documents_ = decode_block(in, count_, documents_);
    sum_gaps(documents_, count_, 1, block ? skip(block - 1).last_document : ~0u);
    std::fill(documents_ + count_, documents_ + kBlock, kEnd);
    block_end_ = documents_[count_ - 1] + 1;
    next_block_ = block + 1;
    index_ = 0;
    after_repeats_ = nullptr;
    has_started_occurrences_ = false;
  }

  u32 finish() {
    next_block_ = blocks_;
    block_end_ = index_ = count_ = 0;
    return kEnd;
  }

  List list_;
  u32 blocks_, next_block_ = 0, looked_block_ = 0;
  u32 block_end_ = 0, count_ = 0, index_ = 0;
  const u8 *after_documents_ = nullptr, *after_repeats_ = nullptr;
  bool has_started_occurrences_ = false;
  u32 documents_[kBlock], repeats_[kBlock + 8];
  Occurrences occurrences_;
};

}  // namespace freshdex
