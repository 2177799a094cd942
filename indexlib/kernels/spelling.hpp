// Finds the words that start like, or are spelt nearly like, what was typed.
#pragma once

#include <unordered_map>

#include "levenshtein.hpp"
#include "shard.hpp"

namespace freshdex {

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
      cursor.occurrences().read(positions, &forms);
      count += std::find(forms.begin(), forms.end(), form.number) != forms.end();
    }
    most = std::max(most, document == kEnd ? count : double(count) * segment.documents / document);
  });
  return most;
}

// Adds up words' documents over segments. Only stems are counted, so a word's count is an estimate:
// its stem's documents, divided by its rank among the stem's forms. In a masked segment that would
// tell of hidden pages, so there the postings are read.
class WordCounter {
 public:
  void add(const Segment& segment, std::string_view key, const Entry& entry) {
    std::optional<Form> form = segment.words.form_of(entry);
    if (!form) return;
    double count = segment.is_masked
                       ? live_documents_with(segment, *form)
                       : segment.words.documents_of(form->term) / (1.0 + form->number);
    if (count) counts_[std::string(spelling_of(key))] += count;
  }

  WordCounts commonest(size_t limit) const {
    WordCounts words(counts_.begin(), counts_.end());
    limit = std::min(limit, words.size());
    std::partial_sort(words.begin(), words.begin() + limit, words.end(), [](auto& a, auto& b) {
      return std::tie(b.second, a.first) < std::tie(a.second, b.first);
    });
    words.resize(limit);
    return words;
  }

 private:
  std::unordered_map<std::string, double> counts_;
};

// The `limit` commonest words that start with `prefix`.
inline WordCounts completions(const Shard& shard, std::string_view prefix, size_t limit) {
  WordCounter counter;
  for (const Segment& segment : shard.segments)
    segment.words.scan(prefix, [&](std::string_view key, u32, const Entry& entry) {
      if (u8(key[0]) >= ' ') counter.add(segment, key, entry);
      return true;
    });
  return counter.commonest(limit);
}

// The `limit` commonest words within `edits` of `typed`, or with `is_prefix`, whose start is.
inline WordCounts near_spellings(const Shard& shard, std::string_view typed, u32 edits,
                                 bool is_prefix, size_t limit) {
  WordCounter counter;
  LevenshteinAutomaton automaton(typed, edits, is_prefix);
  for (const Segment& segment : shard.segments) {
    std::string key = " ";  // after the properties
    segment.words.leap(key, [&](const Entry& entry) {
      if (!automaton.read(spelling_of(key))) return automaton.skip(key).value_or(Lexicon::kStop);
      if (automaton.accepts()) counter.add(segment, key, entry);
      return key.size();
    });
  }
  return counter.commonest(limit);
}

using Folds = std::unordered_map<u32, std::string>;

// The bytes of the first `limit` places where `text` has `folded`, once each of its characters is
// folded: by `folds`, or else to ASCII's lower case. None starts between two small ASCII letters.
inline std::vector<std::pair<size_t, size_t>> find_folded(std::string_view text,
                                                          std::string_view folded,
                                                          const Folds& folds, size_t limit) {
  std::vector<std::pair<size_t, size_t>> found;
  const char *begin = text.data(), *end = begin + text.size();
  auto is_small = [](char byte) { return u8(byte - 'a') < 26; };
  auto lower = [](char byte) { return u8(byte - 'A') < 26 ? char(byte + 32) : byte; };
  auto end_of_match = [&](const char* at) -> const char* {
    for (std::string_view rest = folded; !rest.empty();) {
      if (at == end) return nullptr;
      const char *start = at, small = lower(*at);
      u32 code = read_code_point(at, end);
      std::string_view piece(code < 0x80 ? &small : start, size_t(at - start));
      if (auto fold = code < 0x80 ? folds.end() : folds.find(code); fold != folds.end())
        piece = fold->second;
      size_t size = std::min(piece.size(), rest.size());
      if (piece.substr(0, size) != rest.substr(0, size)) return nullptr;
      if (!size && rest.size() == folded.size()) return nullptr;  // an accent starts no word
      rest.remove_prefix(size);
    }
    return at;
  };
  spend(text.size() / 1024);
  for (const char* at = begin; at < end && !folded.empty() && found.size() < limit; ++at) {
    if (u8(*at) < 0x80 ? lower(*at) != folded[0] : is_continuation(*at)) continue;
    if (at > begin && is_small(*at) && is_small(at[-1])) continue;
    if (const char* stop = end_of_match(at)) found.emplace_back(at - begin, stop - begin);
  }
  return found;
}

}  // namespace freshdex
