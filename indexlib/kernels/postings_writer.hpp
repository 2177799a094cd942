// Encodes sorted hits as a posting list; postings.hpp draws the layout.
#pragma once

#include <stdexcept>
#include <vector>

#include "postings.hpp"

namespace freshdex {

class PostingsWriter {
 public:
  // Appends the list to `out`, and returns it. Its `data` holds until `out` grows.
  template <class Lengths>
  List write(const Hit* hits, const Hit* end, Field field, bool has_forms, const Lengths& lengths,
             Bytes& out) {
    auto share_a_document = [](Hit left, Hit right) { return left.document() == right.document(); };
    has_repeats_ = std::adjacent_find(hits, end, share_a_document) != end;
    size_t start = out.size();
    skips_.clear();
    documents_.clear();
    hits_.clear();
    u32 total = 0;
    while (hits != end) {
      const Hit* block_end = gather(hits, end);
      add_documents(lengths);
      add_hits(hits, block_end, has_forms);
      total += count_;
      hits = block_end;
    }
    if (skips_.size() > 1) {
      u32 table = u32(skips_.size() * sizeof(Skip));
      size_t before_hits = table + documents_.size();
      if (before_hits >= Skip::kDocumentsRoom || before_hits + hits_.size() >= Skip::kHitsRoom)
        throw std::length_error("a word has too many hits for one segment");
      for (Skip& skip : skips_) {
        skip.documents_offset += table;
        skip.hits_offset += before_hits;
      }
      out.append(skips_.data(), table);
    }
    out.append(documents_.data(), documents_.size());
    out.append(hits_.data(), hits_.size());
    return {out.data() + start, u32(out.size() - start), total, field, has_repeats_, has_forms};
  }

 private:
  // Finds the next block's documents and where each one's hits start, without a branch on either.
  const Hit* gather(const Hit* first, const Hit* end) {
    u32 count = 0, previous = kEnd;
    const Hit* hit = first;
    for (; hit != end && count <= kBlock; ++hit) {
      numbers_[count] = hit->document();
      starts_[count] = u32(hit - first);
      count += hit->document() != previous;
      previous = hit->document();
    }
    if (count <= kBlock) starts_[count] = u32(hit - first);
    count_ = std::min(count, kBlock);
    return first + starts_[count_];
  }

  template <class Lengths>
  void add_documents(const Lengths& lengths) {
    u32 gaps[kBlock], repeats[kBlock], most_hits = 0;
    u32 previous = skips_.empty() ? ~0u : skips_.back().last_document;
    double least_ratio = Skip::kUnbounded;
    for (u32 index = 0; index < count_; ++index) {
      u32 hits = starts_[index + 1] - starts_[index];
      gaps[index] = numbers_[index] - previous - 1;
      repeats[index] = hits - 1;
      previous = numbers_[index];
      most_hits = std::max(most_hits, hits);
      least_ratio = std::min(least_ratio, double(lengths[previous]) * Skip::kRatioScale / hits);
    }
    skips_.push_back({previous, std::min(most_hits, Skip::kUnbounded), documents_.size(),
                      hits_.size(), u64(least_ratio)});
    encode_block(gaps, count_, documents_);
    if (has_repeats_) encode_block(repeats, count_, documents_);
  }

  void add_hits(const Hit* hit, const Hit* end, bool has_forms) {
    Hit previous{~u64(0)};
    while (hit != end) {
      u32 gaps[kBlock], forms[kBlock], count = u32(std::min<size_t>(kBlock, size_t(end - hit)));
      for (u32 index = 0; index < count; ++index, previous = *hit++) {
        u32 same_document = -u32(hit->document() == previous.document());
        gaps[index] = hit->position() - (previous.position() & same_document);
        forms[index] = hit->form();
      }
      encode_block(gaps, count, hits_);
      if (has_forms) encode_block(forms, count, hits_);
    }
  }

  std::vector<Skip> skips_;
  Bytes documents_, hits_;
  u32 numbers_[kBlock + 1], starts_[kBlock + 1], count_ = 0;
  bool has_repeats_ = false;
};

}  // namespace freshdex
