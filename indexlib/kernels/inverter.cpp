#include "inverter.hpp"

#include <cmath>
#include <numeric>

#include "tokenizer.hpp"

namespace freshdex {
namespace {

// Vocabulary groups from here on are properties; those below are language tags.
constexpr u8 kPropertyGroup = 0x80;
// Fewer occurrences than this are not worth a scan of their own.
constexpr double kSmallestShare = 1 << 16;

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
  for (u32 row = 0; row < tags_.size(); ++row) {
    bool are_padded = std::all_of(sources.begin(), sources.end(), [&](const Strings& source) {
      return source[row].empty() || source.end - (source.data + source.offsets[row + 1]) >= 16;
    });
    Word words[kLookUps];
    size_t count = 0;
    Tokenizer tokenizer([&](std::string_view text, u32 position, Role role) {
      // Addresses and link texts would add many dotted names to the lexicon, and little to ranking.
      if (role == Role::kCompound && (field == kUrl || field == kAnchor)) return true;
      words[count++] = {text.data(), u32(text.size()), position};
      if (count == kLookUps) add_words(field, row, words, u32(std::exchange(count, 0)), are_padded);
      return true;
    });
    for (const Strings& source : sources) {
      tokenizer.read(source[row], has_pieces);
      tokenizer.leave_gap();
    }
    add_words(field, row, words, u32(count), are_padded);
    lengths_[field][first_document_ + row] = tokenizer.length();
  }
}

__attribute__((noinline)) void Inverter::add_words(Field field, u32 row, const Word* words,
                                                   u32 count, bool are_padded) {
  Vocabulary::Key keys[kLookUps];
  u8 tag = tags_[row];
  for (u32 index = 0; index < count; ++index)
    keys[index] = vocabulary_.seek_word({words[index].start, words[index].size}, tag, are_padded);
  streams_[field].add(first_document_ + row, count, [&](u32 index) {
    const Word& word = words[index];
    u32 number = vocabulary_.number_of_word(keys[index], {word.start, word.size}, tag);
    return TokenStream::Token{number, word.position};
  });
}

void Inverter::add_property(u8 mark, const std::int64_t* starts, const Strings& values) {
  enter(Stage::kReading);
  lengths_[kText].resize(first_document_ + tags_.size());
  u32 row = 0;
  for (auto first = starts[0], all_end = starts[tags_.size()]; first < all_end; first += kLookUps) {
    Vocabulary::Key keys[kLookUps];
    auto end = std::min<std::int64_t>(first + kLookUps, all_end);
    for (auto index = first; index < end; ++index)
      keys[index - first] = vocabulary_.seek_exact(values[index]);
    for (auto index = first; index < end; ++index) {
      if (values[index].empty()) continue;
      while (starts[row + 1] <= index) ++row;
      u32 document = first_document_ + row;
      u32 number =
          vocabulary_.number_of_exact(keys[index - first], values[index], kPropertyGroup | mark);
      if (number >= last_holders_.size()) last_holders_.resize(2 * size_t(number) + 1, kEnd);
      // No word has a property's term, so the two may share a stream.
      if (std::exchange(last_holders_[number], document) != document)
        streams_[kText].add(document, 1, [&](u32) { return TokenStream::Token{number, 0}; });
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

// Gives, for each term and for the end, how many occurrences the terms before it have.
std::vector<u32> Inverter::group_tokens() {
  for (u32 token = 0; token < vocabulary_.size(); ++token)
    if (u8 group = vocabulary_.group(token); group >= kPropertyGroup)
      table_.add_property(token, group - kPropertyGroup, vocabulary_.text(token));
  if (table_.tokens() != std::exchange(vocabulary_, {}).size())
    throw std::logic_error("set_terms was not called once for every language");
  std::vector<u32> counts(table_.tokens());
  size_t total = 0;
  for (TokenStream& stream : streams_) {
    stream.flush();
    stream.for_each_number([&](u32 number) { ++counts[number]; });
    total += stream.size();
  }
  if (total > ~0u) throw std::length_error("too many words in a segment");
  table_.group_tokens(counts);
  std::vector<u32> starts(table_.terms().size() + 1);
  for (u32 token = 0; token < counts.size(); ++token)
    starts[table_.places()[token].term + 1] += counts[token];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return starts;
}

// A sorted occurrence takes nearly three times the memory of a token in its stream, so the terms
// are cut into shares that are sorted in turn. Gives each share's first term, and the end of the
// last.
std::vector<u32> Inverter::assign_shares(const std::vector<u32>& starts) {
  // Each is smaller than the last, by about the memory that the last one's postings take.
  constexpr double kShrinking = 0.85;
  double size = starts.back() * (1 - kShrinking) / (1 - std::pow(kShrinking, TokenStream::kShares));
  std::vector<u32> firsts;
  for (double start = 0; start < starts.back() && firsts.size() < TokenStream::kShares;) {
    firsts.push_back(u32(std::lower_bound(starts.begin(), starts.end(), start) - starts.begin()));
    start += std::max(size, kSmallestShare);
    size *= kShrinking;
  }
  firsts.push_back(u32(starts.size() - 1));
  std::vector<u8> of_term(firsts.back()), shares;
  for (u8 share = 0; share + 1u < firsts.size(); ++share)
    std::fill(of_term.begin() + firsts[share], of_term.begin() + firsts[share + 1], share);
  for (TermTable::Place place : table_.places()) shares.push_back(of_term[place.term]);
  for (TokenStream& stream : streams_) stream.assign_shares(shares);
  return firsts;
}

void Inverter::sort_share(u32 share, u32 first_term, u32 end_term, const std::vector<u32>& starts) {
  first_term_ = first_term;
  Occurrence* occurrences = occurrences_.exact_room(starts[end_term] - starts[first_term]);
  std::vector<u32> cursors(&starts[first_term], &starts[end_term]);
  for (u32& cursor : cursors) cursor -= starts[first_term];
  term_starts_ = cursors;
  const TermTable::Place* places = table_.places().data();
  for (u32 field = 0; field < kFields; ++field) {
    if (!streams_[field].size()) continue;
    u32* next = cursors.data();
    streams_[field].for_each_in_share(share, [=](u32 token, u32 document, u32 position) {
      TermTable::Place place = places[token];
      occurrences[next[place.term - first_term]++] = Occurrence::of(document, position, place.form);
    });
    field_ends_[field] = cursors;
  }
}

void Inverter::write_term(u32 number, LexiconWriter& lexicon) {
  const TermTable::Term& term = table_.terms()[number];
  std::string_view key = table_.text(term);
  const Occurrence* first = &occurrences_[term_starts_[number - first_term_]];
  auto end_of = [&](u32 field) {
    const std::vector<u32>& ends = field_ends_[field];
    return ends.empty() ? first : &occurrences_[ends[number - first_term_]];
  };
  if (u8(key[0]) < ' ' && end_of(kText) - first == 1)
    return lexicon.add_holder(key, first->document());
  Bytes& out = lexicon.records;
  bool has_forms = term.forms > 1, is_word = term.own_form != kNoForm;
  u32 head = (has_forms ? u32(kHasForms) : 0) | (is_word ? u32(kIsWord) : 0);
  u32 counts[2 * kFields], written = 0;
  lists_.clear();
  for (u32 field = 0; field < kFields; ++field) {
    const Occurrence* end = end_of(field);
    if (first == end) continue;
    size_t start = lists_.size();
    head |= 1u << (field + kFieldShift);
    List list = writer_.write(first, end, Field(field), has_forms, lengths_[field], lists_);
    counts[written++] = 2 * list.documents + list.has_repeats;
    counts[written++] = u32(lists_.size() - start);
    first = end;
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
  std::vector<u32> starts = group_tokens(), firsts = assign_shares(starts);
  const auto& aliases = table_.aliases();
  u32 terms = u32(starts.size() - 1);
  std::vector<u32> ordinals(terms);
  for (u32 term = 0, alias = 0; term < terms; ++term) {
    table_.prefetch_text(term);
    std::string_view key = table_.text(table_.terms()[term]);
    while (alias < aliases.size() && table_.text(aliases[alias]) < key) ++alias;
    ordinals[term] = term + alias;
  }

  LexiconWriter lexicon;
  // Growing would copy, and room that stays unused costs no memory.
  lexicon.records.room(3 * size_t(starts.back()));
  for (u32 term = 0, alias = 0, share = 0; term + alias < terms + aliases.size();) {
    if (term == terms || ordinals[term] != term + alias) {
      TermTable::Place place = table_.places()[aliases[alias].token];
      lexicon.add_alias(table_.text(aliases[alias++]), ordinals[place.term], place.form);
      continue;
    }
    for (; term == firsts[share]; ++share)
      if (term != firsts[share + 1]) sort_share(share, term, firsts[share + 1], starts);
    table_.prefetch_text(term);
    write_term(term++, lexicon);
  }
  for (TokenStream& stream : streams_) stream = {};
  occurrences_ = {};
  table_ = {};
  lexicon.finish();
  return lexicon;
}

}  // namespace freshdex
