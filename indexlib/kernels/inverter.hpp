// Turns a segment's text into a lexicon and postings, in three steps:
//   1. `add_text` and `add_property` tokenise into a stream of token numbers;
//   2. the caller folds and stems each distinct token: `tokens`, then `set_terms`;
//   3. `finish` counting-sorts the stream by term, and encodes each list.
#pragma once

#include <array>
#include <deque>
#include <utility>
#include <vector>

#include "lexicon_writer.hpp"
#include "postings_writer.hpp"
#include "vocabulary.hpp"

namespace freshdex {

// An Arrow array of large strings.
struct Strings {
  const std::int64_t* offsets;
  const char *data, *end;

  std::string_view operator[](size_t index) const {
    return {data + offsets[index], size_t(offsets[index + 1] - offsets[index])};
  }
};

class Inverter {
 public:
  // `tags` has each document's language tag, or 0.
  explicit Inverter(std::vector<u8> tags);

  size_t documents() const { return tags_.size(); }

  // A document's field is its string from each of `sources`, with a gap between them.
  void add_text(Field field, const std::vector<Strings>& sources, bool has_pieces);
  // Document d has the values from starts[d] to starts[d + 1]; each is a key after `mark`.
  void add_property(u8 mark, const std::int64_t* starts, const Strings& values);

  // The distinct tokens of the documents with this tag, a line each.
  std::string tokens(u8 tag) const;
  // For each of those lines, its folded form and its stem.
  void set_terms(u8 tag, std::string_view forms, std::string_view stems);

  LexiconWriter finish();
  const std::vector<u32>& lengths(Field field) const { return lengths_.at(field); }

 private:
  // A token's number and, in the top bits, how far its position is past the last token's.
  struct Stream {
    static constexpr u32 kStepShift = 30, kNumberMask = (1u << kStepShift) - 1, kLongStep = 2;
    Field field;
    Buffer<u32> tokens;
    std::vector<u32> long_steps;
    std::vector<size_t> document_ends;
  };
  struct Spelling {
    std::string_view stem, form;  // both with their tag
  };
  struct Place {
    u32 term, form;
  };
  struct Key {
    u64 leading;
    std::string_view text;
    u32 token;
    bool operator<(const Key& other) const {
      return leading != other.leading ? leading < other.leading : text < other.text;
    }
  };
  struct Term {
    std::string_view key;
    u32 forms = 0, own_form = kNoForm;
  };

  void spell_properties();
  std::vector<u32> count_tokens() const;
  void group_terms();
  void number_forms(const Key* first, const Key* end);
  void sort_occurrences(Field field);
  std::pair<const Occurrence*, const Occurrence*> occurrences_of(u32 term, u32 field) const;
  void write_term(u32 term, LexiconWriter& lexicon);

  std::vector<u8> tags_;
  Vocabulary vocabulary_;
  std::vector<Stream> streams_;
  std::array<std::vector<u32>, kFields> lengths_;

  std::deque<std::string> spelt_;
  std::vector<Spelling> spellings_;  // by token
  std::vector<Place> places_;        // by token
  std::vector<Term> terms_;
  std::vector<Key> aliases_;

  std::array<Buffer<Occurrence>, kFields> occurrences_;
  std::array<std::vector<u32>, kFields> occurrence_ends_;  // by term
  PostingsWriter writer_;
  Bytes lists_;
};

}  // namespace freshdex
