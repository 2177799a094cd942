// Selecting and counting documents by their per-document numbers.
#pragma once

#include "shard.hpp"

namespace freshdex {

// `wanted(segment's index, segment, document)`.
template <class Wanted>
DocumentSet select(const Shard& shard, Wanted wanted) {
  DocumentSet set;
  for (size_t index = 0; index < shard.segments.size(); ++index) {
    const Segment& segment = shard.segments[index];
    Bits& bits = set.segments.emplace_back(words_for(segment.documents));
    u64 any = 0;
    spend(1 + bits.size());
    for (u32 word = 0; word < bits.size(); any |= bits[word++])
      for (u32 document = word * 64; document < std::min(segment.documents, word * 64 + 64);
           ++document)
        bits[word] |= u64(wanted(index, segment, document)) << document % 64;
    if (!any) bits = {};
  }
  return set;
}

// Calls `visit(segment's index, first document, bits)` for each 64 documents of the set, less those
// that are masked or hidden.
template <class Visit>
void for_each_visible(const Shard& shard, const DocumentSet& set, const DocumentSet* hidden,
                      Visit visit) {
  for (size_t index = 0; index < shard.segments.size(); ++index) {
    const Bits& bits = set.segments.at(index);
    const u8* live = shard.segments[index].live;
    bool hides = hidden && !hidden->segments[index].empty();
    for (u32 word = 0; word < bits.size(); ++word) {
      u64 visible = bits[word];
      if (live) visible &= load<u64>(live + 8 * size_t(word));
      if (hides) visible &= ~hidden->segments[index][word];
      if (visible) visit(index, word * 64, visible);
    }
  }
}

}  // namespace freshdex
