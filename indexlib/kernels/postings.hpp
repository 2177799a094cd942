// A posting list: one term's occurrences in one field, in blocks of 128 documents.
//
//   Skip, one for each block          only where there are several blocks
//   document gaps [, frequencies]     a codec block of each for each block
//   position gaps [, word forms]      for each block, as many codec blocks as its occurrences need
//
// Frequencies are there only if some document has several occurrences, and word forms only if the
// term has several. Document gaps and frequencies are stored less one.
#pragma once

#include "checked_file.hpp"
#include "codec.hpp"

namespace freshdex {

// The text fields, in the order of TEXT_FIELDS in indexlib/schema.py.
enum Field : u8 { kText, kTitle, kUrl, kHeading, kEmphasis, kMeta, kAnchor, kFields };

// Marks the end of a list. It is positive as an int, since signed SIMD comparisons are faster.
constexpr u32 kEnd = 0x7FFFFFFF;
constexpr u32 kNoForm = ~0u;

// `most_occurrences` and `least_length_per_occurrence` bound a block's scores whatever the weights
// and the average length.
struct __attribute__((packed)) Skip {
  static constexpr u32 kUnbounded = 4095, kRatioScale = 8;
  static constexpr size_t kDocumentsRoom = 1 << 23, kOccurrencesRoom = 1 << 29;
  u32 last_document : 20, most_occurrences : 12;
  u64 documents_offset : 23, occurrences_offset : 29, least_length_per_occurrence : 12;
};
static_assert(sizeof(Skip) == 12);

struct List {
  const u8* data;
  u32 size, documents;
  Field field;
  bool has_repeats, has_forms;
  u32 exact_form = kNoForm;           // the number of the form that the query used
  const CheckedFile* file = nullptr;  // unless the list was made in memory

  const u8* checked(size_t start, size_t end) const {
    if (file) file->verify(data + start, end - start);
    return data + start;
  }
  void prefetch(size_t start, size_t lines) const {
    if (file) file->prefetch(data + start, lines);
  }
  u32 blocks() const { return (documents + kBlock - 1) / kBlock; }
};

// Document, position and word form in one number, which sorts in that order.
struct Occurrence {
  static constexpr u32 kMostDocuments = 1 << 20, kLastPosition = (1 << 28) - 1, kLastForm = 4095;
  u64 bits;

  static Occurrence of(u32 document, u32 position, u32 form) {
    return {u64(document) << 40 | u64(std::min(position, kLastPosition)) << 12 | form};
  }
  u32 document() const { return u32(bits >> 40); }
  u32 position() const { return u32(bits >> 12) & kLastPosition; }
  u32 form() const { return u32(bits) & kLastForm; }
  bool operator<(Occurrence other) const { return bits < other.bits; }
};

}  // namespace freshdex
