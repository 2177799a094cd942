// Groups a segment's distinct tokens into terms, and puts those in the lexicon's order.
#pragma once

#include <vector>

#include "lexicon.hpp"

namespace freshdex {

class TermTable {
 public:
  // A key of the lexicon, and the token that it came from.
  struct Key {
    u64 bytes;  // the eight by which it is being sorted
    u32 start, size, token;
  };
  struct Term {
    u32 start, size, forms, own_form;
  };
  struct Place {
    u32 term, form;
  };

  void reserve(size_t tokens) {
    keys_.reserve(tokens);
    form_sizes_.resize(tokens);
  }
  size_t tokens() const { return keys_.size(); }

  // `tag` is that of the word's language, or 0.
  void add_word(u32 token, std::string_view stem, std::string_view form, u8 tag);
  void add_property(u32 token, u8 mark, std::string_view value);

  // `counts` says how often each token occurs.
  void group_tokens(const std::vector<u32>& counts);

  // Both in order.
  const std::vector<Term>& terms() const { return terms_; }
  const std::vector<Key>& aliases() const { return aliases_; }
  const std::vector<Place>& places() const { return places_; }  // by token

  template <class Spelt>
  std::string_view text(const Spelt& spelt) const {
    return {spellings_.data() + spelt.start, spelt.size};
  }
  // For a loop over the terms: their texts lie in the order in which they were first read.
  void prefetch_text(u32 term) const {
    if (term + 16 < terms_.size()) __builtin_prefetch(text(terms_[term + 16]).data());
  }

 private:
  void add_key(u32 token, size_t start);
  std::string_view form_of(const Key& key) const;
  void sort(Key* first, Key* end, Key* scratch, size_t depth = 0) const;
  void add_term(const Key* first, const Key* end);

  // Each token's stem; then, if that isn't its form too, the form and kAliasMark.
  Buffer<char> spellings_;
  std::vector<u32> form_sizes_;  // by token; 0 where the form is the stem
  std::vector<Key> keys_, aliases_;
  std::vector<Place> places_;
  std::vector<Term> terms_;
};

}  // namespace freshdex
