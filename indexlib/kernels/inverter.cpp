#include "inverter.hpp"

#include <numeric>

#include "tokenizer.hpp"

namespace freshdex {
namespace {

// Vocabulary groups from here on are properties; those below are language tags.
constexpr u8 kPropertyGroup = 0x80;
// A sorted occurrence takes twice the memory of a token in its stream, so only a share of them is
// sorted at a time. Each share costs a quick scan of the streams.
constexpr size_t kShares = 8, kSmallestShare = 1 << 16;

std::string_view take_line(std::string_view& lines) {
  size_t size = std::min(lines.find('\n'), lines.size());
  std::string_view line = lines.substr(0, size);
  lines.remove_prefix(std::min(size + 1, lines.size()));
  return line;
}

}  // namespace

void Inverter::enter(Stage stage) {
  if (stage < stage_ || stage_ == Stage::kFinished)
    throw std::logic_error("the inverter's steps were taken out of order");
  if (stage_ == Stage::kReading && stage != stage_) {
    vocabulary_.close();
    last_holders_ = std::vector<u32>();
    table_.reserve(vocabulary_.size());
  }
  stage_ = stage;
}

void Inverter::add_documents(std::vector<u8> tags) {
  enter(Stage::kReading);
  size_t documents = first_document_ + tags_.size() + tags.size();
  if (documents >= Occurrence::kMostDocuments)
    throw std::length_error("too many documents in a segment");
  first_document_ += u32(tags_.size());
  tags_ = std::move(tags);
}

void Inverter::add_text(Field field, const std::vector<Strings>& sources, bool has_pieces) {
  enter(Stage::kReading);
  lengths_[field].resize(first_document_ + tags_.size());
  Word words[kLookUps], *next = words;
  for (u32 row = 0; row < tags_.size(); ++row) {
    const char* readable_end = nullptr;
    u8 tag = tags_[row];
    Tokenizer tokenizer([&](std::string_view text, u32 position, Role role) {
      // Addresses and link texts would add many dotted names to the lexicon, and little to ranking.
      if (role == Role::kCompound && (field == kUrl || field == kAnchor)) return true;
      Vocabulary::Key key = vocabulary_.key_of_word(text, tag, readable_end - text.data() >= 16);
      vocabulary_.prefetch(key);
      *next++ = {key, text, first_document_ + row, position};
      if (next == std::end(words)) add_words(words, std::exchange(next, words), streams_[field]);
      return true;
    });
    for (const Strings& source : sources) {
      readable_end = source.end;
      tokenizer.read(source[row], has_pieces);
      tokenizer.leave_gap();
    }
    lengths_[field][first_document_ + row] = tokenizer.length();
  }
  add_words(words, next, streams_[field]);
}

__attribute__((noinline)) void Inverter::add_words(const Word* word, const Word* end,
                                                   TokenStream& stream) {
  for (; word != end; ++word) {
    u8 tag = tags_[word->document - first_document_];
    stream.add(vocabulary_.number_of_word(word->key, word->text, tag), word->document,
               word->position);
  }
}

void Inverter::add_property(u8 mark, const std::int64_t* starts, const Strings& values) {
  enter(Stage::kReading);
  lengths_[kText].resize(first_document_ + tags_.size());
  u32 row = 0;
  for (auto first = starts[0], all_end = starts[tags_.size()]; first < all_end; first += kLookUps) {
    Vocabulary::Key keys[kLookUps];
    auto end = std::min<std::int64_t>(first + kLookUps, all_end);
    for (auto index = first; index < end; ++index)
      vocabulary_.prefetch(keys[index - first] = Vocabulary::key_of_exact(values[index]));
    for (auto index = first; index < end; ++index) {
      if (values[index].empty()) continue;
      while (starts[row + 1] <= index) ++row;
      u32 document = first_document_ + row;
      u32 number =
          vocabulary_.number_of_exact(keys[index - first], values[index], kPropertyGroup | mark);
      if (number >= last_holders_.size()) last_holders_.resize(2 * size_t(number) + 1, kEnd);
      // No word has a property's term, so the two may share a stream.
      if (std::exchange(last_holders_[number], document) != document)
        streams_[kText].add(number, document, 0);
    }
  }
}

std::string Inverter::tokens(u8 tag) {
  enter(Stage::kSpelling);
  std::string lines;
  for (u32 token = 0; token < vocabulary_.size(); ++token)
    if (vocabulary_.group(token) == tag) lines.append(vocabulary_.text(token)).push_back('\n');
  return lines;
}

void Inverter::set_terms(u8 tag, std::string_view forms, std::string_view stems) {
  enter(Stage::kSpelling);
  for (u32 token = 0; token < vocabulary_.size(); ++token)
    if (vocabulary_.group(token) == tag)
      table_.add_word(token, take_line(stems), take_line(forms), tag);
}

// Puts each token's rank in place of its number. Gives, for each term and for the end, how many
// occurrences the terms before it have.
std::vector<u32> Inverter::rank_tokens() {
  for (u32 token = 0; token < vocabulary_.size(); ++token)
    if (u8 group = vocabulary_.group(token); group >= kPropertyGroup)
      table_.add_property(token, group - kPropertyGroup, vocabulary_.text(token));
  if (table_.tokens() != std::exchange(vocabulary_, {}).size())
    throw std::logic_error("set_terms was not called once for every language");
  std::vector<u32> counts(table_.tokens());
  size_t total = 0;
  for (TokenStream& stream : streams_) {
    stream.for_each_number([&](u32 number) { ++counts[number]; });
    total += stream.size();
  }
  if (total > ~0u) throw std::length_error("too many words in a segment");
  std::vector<u32> ranks = table_.rank_tokens(counts), starts(table_.terms().size());
  for (TokenStream& stream : streams_)
    stream.for_each_number([&](u32& number) { number = ranks[number]; });
  for (u32 token = 0; token < ranks.size(); ++token)
    starts[table_.place(ranks[token]).term + 1] += counts[token];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return starts;
}

void Inverter::sort_occurrences(u32 first_term, u32 end_term, const std::vector<u32>& starts) {
  first_term_ = first_term;
  Occurrence* occurrences = occurrences_.room(starts[end_term] - starts[first_term]);
  field_starts_[0].assign(&starts[first_term], &starts[end_term]);
  for (u32& start : field_starts_[0]) start -= starts[first_term];
  u32 first = table_.terms()[first_term].first_rank, end = table_.terms()[end_term].first_rank;
  for (u32 field = 0; field < kFields; ++field) {
    u32* next = (field_starts_[field + 1] = field_starts_[field]).data();
    streams_[field].for_each_between(first, end, [=](u32 rank, u32 document, u32 position) {
      TermTable::Place place = table_.place(rank);
      occurrences[next[place.term - first_term]++] = Occurrence::of(document, position, place.form);
    });
  }
}

void Inverter::write_term(u32 number, LexiconWriter& lexicon) {
  const TermTable::Term& term = table_.terms()[number];
  std::string_view key = table_.text(term);
  auto start_of = [&](u32 field) {
    return occurrences_.data() + field_starts_[field][number - first_term_];
  };
  if (u8(key[0]) < ' ' && start_of(kFields) - start_of(kText) == 1)
    return lexicon.add_holder(key, start_of(kText)->document());
  Bytes& out = lexicon.records;
  bool has_forms = term.forms > 1, is_word = term.own_form != kNoForm;
  u32 head = (has_forms ? u32(kHasForms) : 0) | (is_word ? u32(kIsWord) : 0);
  u32 counts[2 * kFields], written = 0;
  lists_.clear();
  for (u32 field = 0; field < kFields; ++field) {
    const Occurrence *first = start_of(field), *end = start_of(field + 1);
    if (first == end) continue;
    size_t start = lists_.size();
    head |= 1u << (field + kFieldShift);
    List list = writer_.write(first, end, Field(field), has_forms, lengths_[field], lists_);
    counts[written++] = 2 * list.documents + list.has_repeats;
    counts[written++] = u32(lists_.size() - start);
  }
  append_varint(out, head);
  if (has_forms && is_word) append_varint(out, term.own_form);
  for (u32 index = 0; index + 1 < written; ++index) append_varint(out, counts[index]);
  out.append(lists_.data(), lists_.size());
  lexicon.add_term(key);
}

LexiconWriter Inverter::finish() {
  enter(Stage::kFinished);
  for (auto& lengths : lengths_)
    if (!lengths.empty()) lengths.resize(first_document_ + tags_.size());
  std::vector<u32> starts = rank_tokens();
  const auto& aliases = table_.aliases();
  u32 terms = u32(starts.size() - 1);
  std::vector<u32> ordinals(terms);
  for (u32 term = 0, alias = 0; term < terms; ++term) {
    std::string_view key = table_.text(table_.terms()[term]);
    while (alias < aliases.size() && table_.text(aliases[alias]) < key) ++alias;
    ordinals[term] = term + alias;
  }

  LexiconWriter lexicon;
  // Growing would copy, and room that stays unused costs no memory.
  lexicon.records.room(3 * size_t(starts.back()));
  size_t share = std::max(starts.back() / kShares, kSmallestShare);
  occurrences_.room(share);
  for (u32 term = 0, alias = 0, sorted_end = 0; term + alias < terms + aliases.size();) {
    if (term == terms || ordinals[term] != term + alias) {
      TermTable::Place place = table_.place(aliases[alias].token);
      lexicon.add_alias(table_.text(aliases[alias++]), ordinals[place.term], place.form);
      continue;
    }
    if (term == sorted_end) {
      auto too_many = std::upper_bound(starts.begin(), starts.end(), starts[term] + share);
      sorted_end = std::max(term + 1, u32(too_many - starts.begin()) - 1);
      sort_occurrences(term, sorted_end, starts);
    }
    write_term(term++, lexicon);
  }
  streams_ = {};
  occurrences_ = {};
  table_ = {};
  lexicon.finish();
  return lexicon;
}

}  // namespace freshdex
