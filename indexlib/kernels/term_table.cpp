#include "term_table.hpp"

namespace freshdex {
namespace {

// A radix sort, from the highest byte in which the keys differ.
void sort_by_bytes(TermTable::Key* first, TermTable::Key* end, TermTable::Key* scratch) {
  u64 differing = 0;
  for (auto* key = first; key != end; ++key) differing |= key->bytes ^ first->bytes;
  if (!differing) return;
  if (end - first <= 24)
    return std::sort(first, end, [](auto& left, auto& right) { return left.bytes < right.bytes; });
  int shift = (63 - __builtin_clzll(differing)) / 8 * 8;
  u32 ends[256] = {}, start = 0;
  for (auto* key = first; key != end; ++key) ++ends[u8(key->bytes >> shift)];
  for (u32& count : ends) start += std::exchange(count, start);
  for (auto* key = first; key != end; ++key) scratch[ends[u8(key->bytes >> shift)]++] = *key;
  std::copy_n(scratch, end - first, first);
  start = 0;
  for (u32 stop : ends) {
    if (stop > start + 1) sort_by_bytes(first + start, first + stop, scratch);
    start = stop;
  }
}

}  // namespace

void TermTable::add_word(u32 token, std::string_view stem, std::string_view form, u8 tag) {
  auto spell = [&](std::string_view text) {
    size_t start = spellings_.size();
    spellings_.append(text.data(), text.size());
    if (tag) spellings_.push(char(tag));
    return start;
  };
  add_key(token, spell(stem));
  if (form == stem) return;
  size_t start = spell(form);
  form_sizes_[token] = u32(spellings_.size() - start);
  spellings_.push(kAliasMark);
}

void TermTable::add_property(u32 token, u8 mark, std::string_view value) {
  size_t start = spellings_.size();
  spellings_.push(char(mark));
  spellings_.append(value.data(), value.size());
  add_key(token, start);
}

void TermTable::add_key(u32 token, size_t start) {
  if (spellings_.size() > kEnd) throw std::length_error("a segment's keys exceed 2 GiB");
  keys_.push_back({0, u32(start), u32(spellings_.size() - start), token});
}

std::string_view TermTable::form_of(const Key& key) const {
  u32 size = form_sizes_[key.token];
  return size ? std::string_view(spellings_.data() + key.start + key.size, size) : text(key);
}

// By eight bytes at a time, as numbers. The keys agree in their first `depth` bytes, where a
// shorter one counts as padded with zeros.
void TermTable::sort(Key* first, Key* end, Key* scratch, size_t depth) const {
  constexpr size_t kDeepest = 256;
  if (end - first < 4 || depth == kDeepest)
    return std::sort(first, end, [&](Key& left, Key& right) { return text(left) < text(right); });
  bool has_more = false;
  for (Key* key = first; key != end; ++key) {
    key->bytes = leading_bytes(text(*key).substr(std::min<size_t>(depth, key->size)));
    has_more |= key->size > depth + 8;
  }
  sort_by_bytes(first, end, scratch);
  for (Key* next; first != end; first = next) {
    next = std::find_if(first, end, [&](const Key& key) { return key.bytes != first->bytes; });
    if (next - first > 1) sort(first, next, scratch, has_more ? depth + 8 : kDeepest);
  }
}

void TermTable::group_tokens(const std::vector<u32>& counts) {
  Key *first = keys_.data(), *all_end = first + keys_.size();
  sort(first, all_end, Buffer<Key>().room(keys_.size()));
  places_.resize(keys_.size());
  terms_.reserve(keys_.size());
  for (Key* end; first != all_end; first = end) {
    if (all_end - first > 16) __builtin_prefetch(text(first[16]).data());
    end = std::find_if(first + 1, all_end, [&](Key& key) { return text(key) != text(*first); });
    // The commonest form gets the number that packs smallest.
    std::sort(first, end, [&](const Key& left, const Key& right) {
      return std::pair(counts[right.token], form_of(left)) <
             std::pair(counts[left.token], form_of(right));
    });
    add_term(first, end);
  }
  keys_ = std::vector<Key>();
  form_sizes_ = std::vector<u32>();
  sort(aliases_.data(), aliases_.data() + aliases_.size(), Buffer<Key>().room(aliases_.size()));
}

void TermTable::add_term(const Key* first, const Key* end) {
  Term term{first->start, first->size, 0, kNoForm};
  for (const Key* key = first; key != end; ++key) {
    std::string_view form = form_of(*key);
    const Key* searched_end = first + std::min<size_t>(key - first, Occurrence::kLastForm);
    const Key* same =
        std::find_if(first, searched_end, [&](const Key& other) { return form_of(other) == form; });
    if (same != searched_end) {
      places_[key->token] = places_[same->token];
      continue;
    }
    Place place{u32(terms_.size()), std::min(term.forms++, Occurrence::kLastForm)};
    if (form_sizes_[key->token])
      aliases_.push_back({0, key->start + key->size, u32(form.size() + 1), key->token});
    else
      term.own_form = place.form;
    places_[key->token] = place;
  }
  terms_.push_back(term);
}

}  // namespace freshdex
