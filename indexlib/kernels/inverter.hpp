// Turns a segment's text into a lexicon and postings, in three steps:
//   1. for each batch of documents: `add_documents`, then `add_text` and `add_property`, which
//      tokenise into streams of token numbers;
//   2. the caller folds and stems each distinct token: `tokens`, then `set_terms`;
//   3. `finish` counting-sorts the streams by term, a share at a time, and encodes each list.
#pragma once

#include <array>
#include <utility>
#include <vector>

#include "lexicon_writer.hpp"
#include "postings_writer.hpp"
#include "term_table.hpp"
#include "token_stream.hpp"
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
  // Starts a batch. `tags` has each of its documents' language tag, or 0.
  void add_documents(std::vector<u8> tags);
  size_t batch_size() const { return tags_.size(); }

  // A document's field is its string from each of `sources`, with a gap between them.
  void add_text(Field field, const std::vector<Strings>& sources, bool has_pieces);
  // Document d has the values from starts[d] to starts[d + 1]; each is a key after `mark`.
  void add_property(u8 mark, const std::int64_t* starts, const Strings& values);

  // The distinct tokens of the documents with this tag, a line each. Nothing can be added later.
  std::string tokens(u8 tag);
  // For each of those lines, its folded form and its stem.
  void set_terms(u8 tag, std::string_view forms, std::string_view stems);

  // Can be called only once.
  LexiconWriter finish();
  const std::vector<u32>& lengths(Field field) const { return lengths_.at(field); }

 private:
  enum class Stage { kReading, kSpelling, kFinished };

  // A word that has been read but not yet looked up.
  struct Word {
    const char* start;
    u32 size, position;
  };
  static constexpr size_t kLookUps = 128;  // that are under way at once

  void enter(Stage stage);
  void add_words(Field field, u32 row, const Word* words, u32 count, bool are_padded);
  std::vector<u32> group_tokens();
  std::vector<u32> assign_shares(const std::vector<u32>& starts);
  void sort_share(u32 share, u32 first_term, u32 end_term, const std::vector<u32>& starts);
  void write_term(u32 number, LexiconWriter& lexicon);

  Stage stage_ = Stage::kReading;
  u32 first_document_ = 0;  // of the batch
  std::vector<u8> tags_;
  Vocabulary vocabulary_;
  std::vector<u32> last_holders_;  // by token, for properties
  std::array<TokenStream, kFields> streams_;
  std::array<std::vector<u32>, kFields> lengths_;
  TermTable table_;

  // The share of the terms that is sorted. A term's occurrences lie together, field after field.
  u32 first_term_ = 0;
  Buffer<Occurrence> occurrences_;
  std::vector<u32> term_starts_;                      // by term, from the first
  std::array<std::vector<u32>, kFields> field_ends_;  // likewise; empty for a field with no tokens

  PostingsWriter writer_;
  Bytes lists_;
};

}  // namespace freshdex
