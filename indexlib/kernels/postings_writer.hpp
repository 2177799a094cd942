// Encodes sorted occurrences as a posting list; postings.hpp draws the layout.
#pragma once

#include <stdexcept>
#include <vector>

#include "postings.hpp"

namespace freshdex {

class PostingsWriter {
 public:
  // Appends the list to `out`, and returns it. Its `data` holds until `out` grows.
  template <class Lengths>
  List write(const Occurrence* occurrences, const Occurrence* end, Field field, bool has_forms,
             const Lengths& lengths, Bytes& out) {
    auto share_a_document = [](Occurrence left, Occurrence right) {
      return left.document() == right.document();
    };
    has_repeats_ = std::adjacent_find(occurrences, end, share_a_document) != end;
    size_t start = out.size();
    skips_.clear();
    documents_.clear();
    occurrences_.clear();
    u32 total = 0;
    while (occurrences != end) {
      const Occurrence* block_end = gather(occurrences, end);
      add_documents();
      // A list of one block has no skips.
      if (total || block_end != end) bound_last_block(lengths);
      add_occurrences(occurrences, block_end, has_forms);
      total += count_;
      occurrences = block_end;
    }
    if (skips_.size() > 1) {
      u32 table = u32(skips_.size() * sizeof(Skip));
      size_t before_occurrences = table + documents_.size();
      if (before_occurrences >= Skip::kDocumentsRoom ||
          before_occurrences + occurrences_.size() >= Skip::kOccurrencesRoom)
        throw std::length_error("a word has too many occurrences for one segment");
      for (Skip& skip : skips_) {
        skip.documents_offset += table;
        skip.occurrences_offset += before_occurrences;
      }
      out.append(skips_.data(), table);
    }
    out.append(documents_.data(), documents_.size());
    out.append(occurrences_.data(), occurrences_.size());
    return {out.data() + start, u32(out.size() - start), total, field, has_repeats_, has_forms};
  }

 private:
  // Finds the next block's documents and where each one's occurrences start, without a branch on
  // either.
  const Occurrence* gather(const Occurrence* first, const Occurrence* end) {
    u32 count = 0, previous = kEnd;
    const Occurrence* occurrence = first;
    for (; occurrence != end && count <= kBlock; ++occurrence) {
      numbers_[count] = occurrence->document();
      starts_[count] = u32(occurrence - first);
      count += occurrence->document() != previous;
      previous = occurrence->document();
    }
    if (count <= kBlock) starts_[count] = u32(occurrence - first);
    count_ = std::min(count, kBlock);
    return first + starts_[count_];
  }

  void add_documents() {
    u32 gaps[kBlock], repeats[kBlock];
    gaps[0] = numbers_[0] - (skips_.empty() ? 0 : skips_.back().last_document + 1);
    for (u32 index = 1; index < count_; ++index)
      gaps[index] = numbers_[index] - numbers_[index - 1] - 1;
    skips_.push_back({numbers_[count_ - 1], 0, documents_.size(), occurrences_.size(), 0});
    encode_block(gaps, count_, documents_);
    if (!has_repeats_) return;
    for (u32 index = 0; index < count_; ++index)
      repeats[index] = starts_[index + 1] - starts_[index] - 1;
    encode_block(repeats, count_, documents_);
  }

  template <class Lengths>
  void bound_last_block(const Lengths& lengths) {
    u32 most_occurrences = 0;
    // Without a branch. A double's quotient rounds down to the same whole number as the exact one.
    double least_ratio = Skip::kUnbounded;
    for (u32 index = 0; index < count_; ++index) {
      u32 occurrences = starts_[index + 1] - starts_[index];
      most_occurrences = std::max(most_occurrences, occurrences);
      double scaled = double(lengths[numbers_[index]]) * Skip::kRatioScale;
      least_ratio = std::min(least_ratio, scaled / occurrences);
    }
    skips_.back().most_occurrences = std::min(most_occurrences, Skip::kUnbounded);
    skips_.back().least_length_per_occurrence = u64(least_ratio);
  }

  void add_occurrences(const Occurrence* occurrence, const Occurrence* end, bool has_forms) {
    Occurrence previous{~u64(0)};
    while (occurrence != end) {
      u32 gaps[kBlock], forms[kBlock],
          count = u32(std::min<size_t>(kBlock, size_t(end - occurrence)));
      for (u32 index = 0; index < count; ++index, previous = *occurrence++) {
        u32 same_document = -u32(occurrence->document() == previous.document());
        gaps[index] = occurrence->position() - (previous.position() & same_document);
        forms[index] = occurrence->form();
      }
      encode_block(gaps, count, occurrences_);
      if (has_forms) encode_block(forms, count, occurrences_);
    }
  }

  std::vector<Skip> skips_;
  Bytes documents_, occurrences_;
  u32 numbers_[kBlock + 1], starts_[kBlock + 1], count_ = 0;
  bool has_repeats_ = false;
};

}  // namespace freshdex
