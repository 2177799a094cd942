// Walks the lexicon for the words that start like, or are spelt nearly like, what was typed.
#pragma once

#include <unordered_map>

#include "shard.hpp"
#include "tokenizer.hpp"

namespace freshdex {

// Edit distance in characters, a swap of neighbours counting as one. Keys come sorted, so those
// that share a prefix already known to be too distant are rejected without more work.
class NearSpelling {
 public:
  NearSpelling(std::string_view typed, u32 most_edits) : most_edits_(most_edits) {
    for (const char *at = typed.data(), *end = at + typed.size(); at < end;)
      typed_.push_back(read_code_point(at, end));
    for (auto& row : rows_) row.resize(typed_.size() + 1);
  }

  bool accepts(std::string_view word, u32 shared) {
    if (shared >= hopeless_size_) return false;
    hopeless_size_ = ~0u;
    size_t size = typed_.size();
    for (u32 column = 0; column <= size; ++column) rows_[0][column] = column;
    u32 length = 0, before = 0;
    for (const char *at = word.data(), *end = at + word.size(); at < end;) {
      u32 character = read_code_point(at, end), least = ++length;
      auto &row = rows_[length % 3], &above = rows_[(length + 2) % 3];
      row[0] = length;
      for (size_t column = 1; column <= size; ++column) {
        u32 edits = std::min(std::min(row[column - 1], above[column]) + 1,
                             above[column - 1] + (typed_[column - 1] != character));
        if (column > 1 && typed_[column - 1] == before && typed_[column - 2] == character)
          edits = std::min(edits, rows_[(length + 1) % 3][column - 2] + 1);
        least = std::min(least, row[column] = edits);
      }
      before = character;
      if (least <= most_edits_) continue;
      hopeless_size_ = u32(at - word.data());
      return false;
    }
    return rows_[length % 3][size] <= most_edits_;
  }

 private:
  std::vector<u32> typed_, rows_[3];
  u32 most_edits_, hopeless_size_ = ~0u;
};

using WordCounts = std::vector<std::pair<std::string, double>>;

// How many live documents have this very form of a word, in the field where most do. Beyond
// `kEnough` of them, the count is extrapolated.
inline double live_documents_with(const Segment& segment, const Form& form) {
  constexpr u32 kEnough = 256;
  double most = 0;
  Buffer<u32> positions, forms;
  segment.words.for_each_list(form.term, [&](const List& list) {
    Cursor cursor(list);
    u32 count = 0, document = cursor.seek(0);
    for (; document != kEnd && count < kEnough; document = cursor.seek(document + 1)) {
      if (!segment.is_live(document)) continue;
      cursor.occurrences().read(positions, forms);
      count += std::find(forms.begin(), forms.end(), form.number) != forms.end();
    }
    most = std::max(most, document == kEnd ? count : double(count) * segment.documents / document);
  });
  return most;
}

// The `limit` commonest accepted words that start with `prefix`. Only stems are counted, so a
// word's count is an estimate: its stem's documents, divided by its rank among the stem's forms.
// In a masked segment that would tell of hidden pages, so there the postings are read.
template <class Accepts>
WordCounts common_words(const Shard& shard, std::string_view prefix, size_t limit,
                        Accepts accepts) {
  std::unordered_map<std::string, double> counts;
  for (const Segment& segment : shard.segments)
    segment.words.scan(prefix, [&](std::string_view key, u32 shared, const Entry& entry) {
      std::string_view word = spelling_of(key);
      if (!accepts(word, shared) || u8(key[0]) < ' ') return true;
      std::optional<Form> form = segment.words.form_of(entry);
      if (!form) return true;
      double count = segment.is_masked
                         ? live_documents_with(segment, *form)
                         : segment.words.documents_of(form->term) / (1.0 + form->number);
      if (count) counts[std::string(word)] += count;
      return true;
    });
  WordCounts words(counts.begin(), counts.end());
  limit = std::min(limit, words.size());
  std::partial_sort(words.begin(), words.begin() + limit, words.end(), [](auto& left, auto& right) {
    return std::tie(right.second, left.first) < std::tie(left.second, right.first);
  });
  words.resize(limit);
  return words;
}

}  // namespace freshdex
