// The segments that one process searches, and a query word's posting lists in them.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "cursor.hpp"
#include "lexicon.hpp"
#include "stored.hpp"

namespace freshdex {

// A bit for each document of a segment; empty where none is set.
using Bits = std::vector<u64>;

inline size_t words_for(u32 documents) { return (size_t(documents) + 63) / 64; }
inline void set_bit(u64* bits, u32 index) { bits[index / 64] |= u64(1) << index % 64; }
inline void clear_bit(u64* bits, u32 index) { bits[index / 64] &= ~(u64(1) << index % 64); }
inline bool has_bit(const Bits& bits, u32 index) {
  return !bits.empty() && bits[index / 64] >> index % 64 & 1;
}

// Documents of a whole shard.
struct DocumentSet {
  std::vector<Bits> segments;
};

// The sections of one segment's files that a search reads.
struct Segment {
  u32 first_number, documents, live_documents;
  u32 tags;  // a bit for each language tag in use
  Lexicon words, anchors;
  std::array<Column, kFields> lengths;
  Column profiles, dates;
  Section keys;
  const u8* live;  // a bit for each document; null where all are live
  const u8* pageranks;
  u32 pagerank_stride;  // 0 where all documents have the same
  const u8* grouped;    // a bit for each document that has copies; null where none has
  Column groups;        // the number of each one's group of copies
  Column places;        // its place in that group's order of preference
  bool is_masked;       // some documents are not live because the reader may not see them
  Section outline_starts, outline_stretches;  // see outline.hpp
  Column date_seconds;                        // of the day in `dates`
  u64 first_change;                           // in milliseconds since the epoch; 0 if unknown
  Column changes_low, changes_high;           // the halves of the milliseconds since then
  StoredRecords stored;

  bool is_live(u32 document) const { return !live || live[document / 8] >> document % 8 & 1; }
  u64 changed(u32 document) const {
    return first_change + (u64(changes_high[document]) << 32 | changes_low[document]);
  }
  float pagerank(u32 document) const {
    return load<float>(pageranks + size_t(document) * pagerank_stride);
  }
};

// Calls `visit(cursor)` with each block of the list decoded in turn.
template <class Visit>
void for_each_block(const List& list, Visit visit) {
  Cursor cursor(list);
  for (u32 next = 0; cursor.seek(next) != kEnd; next = cursor.block_end()) visit(cursor);
}

// A query word's posting lists in every segment of a shard.
struct Word {
  std::vector<List> lists;     // by segment, then by field
  std::vector<u32> starts{0};  // of each segment's lists
  std::array<u32, kFields> live_documents{};
  std::vector<Bytes> made_lists;  // the merged lists of a prefix or of synonyms
  std::string term;               // its English stem, or the prefix; for marking it in a text

  Word() = default;
  Word(Word&&) = default;

  // Those of one segment whose field has its bit in `fields`.
  template <class Visit>
  void for_each_list(size_t segment, u32 fields, Visit visit) const {
    for (u32 index = starts[segment]; index < starts[segment + 1]; ++index)
      if (fields >> lists[index].field & 1) visit(lists[index]);
  }

  size_t count_lists(size_t segment, u32 fields) const {
    size_t count = 0;
    for_each_list(segment, fields, [&](const List&) { ++count; });
    return count;
  }

  // Call after adding each segment's lists.
  void end_segment(const Segment& segment) {
    auto first = lists.begin() + starts.back();
    // Scores add up field by field, and must do so alike in every segment.
    std::sort(first, lists.end(), [](const List& a, const List& b) { return a.field < b.field; });
    for (auto list = first; list != lists.end(); ++list) {
      u32& count = live_documents[list->field];
      count += list->documents;
      if (!segment.live) continue;
      for_each_block(*list, [&](const Cursor& cursor) {
        for (u32 index = 0; index < cursor.count(); ++index)
          count -= !segment.is_live(cursor.documents()[index]);
      });
    }
    starts.push_back(u32(lists.size()));
  }
};

// Sorts a field's occurrences, and gives the word one list of them.
void add_merged_list(Word& word, const Segment& segment, Field field,
                     std::vector<Occurrence>& occurrences);

// A word's stem in each language, by its tag.
constexpr u32 kTags = 32;
using Stems = std::array<std::string_view, kTags>;

struct Shard {
  std::vector<Segment> segments;

  bool is_visible(size_t segment, u32 document, const DocumentSet* hidden) const {
    return segments[segment].is_live(document) &&
           !(hidden && has_bit(hidden->segments[segment], document));
  }

  bool are_all_live() const {
    auto has_dead = [](const Segment& segment) { return segment.live; };
    return std::none_of(segments.begin(), segments.end(), has_dead);
  }

  Word find_word(std::string_view form, const Stems& stems) const;
  // One list a field, merged from every word that starts with `prefix`.
  Word find_prefix(std::string_view prefix) const;
  // The documents that have one of these property keys, or one that starts with one of `prefixes`.
  DocumentSet with_property(const std::vector<std::string_view>& keys,
                            const std::vector<std::string_view>& prefixes) const;
};

// The index of the segment that holds a document's number, and the document within it.
inline std::pair<size_t, u32> locate(const Shard& shard, u32 number) {
  for (size_t index = 0; index < shard.segments.size(); ++index)
    if (u32 document = number - shard.segments[index].first_number;
        document < shard.segments[index].documents)
      return {index, document};
  throw std::out_of_range("no document has this number");
}

}  // namespace freshdex
