// The sorted keys of a segment, front-coded in blocks of 32, and what each one stands for.
//
//   directory   a LexiconBlock for each block, and one that marks the ends
//   keys        for each key: bytes shared with the last, and new bytes | them | its value
//     values    a term:    2 * the size of its record
//               a holder:  1 + 4 * the step from the block's last holder to its document
//               an alias:  3 + 4 * the step from its own ordinal to its term's | the form
//   records     head | [its own form] | for each field: 2 * documents + has repeats, [size] | lists
//   filter      a WordFilter of the spellings of the terms and the aliases
//
// A term's key is a stem. A word that isn't its own stem has an alias, whose key is the word and
// kAliasMark. A language with its own stemmer puts its tag, a control byte, after stem or word.
// A property's key starts with a control byte. It is a term, or a holder if only one document has
// it, as with an id. A key's two counts share a byte, where 15 means that the rest follows. All
// other numbers are varints, with a step's sign in its lowest bit.
#pragma once

#include <optional>
#include <string>

#include "checked_file.hpp"
#include "deadline.hpp"
#include "postings.hpp"
#include "word_filter.hpp"

namespace freshdex {

constexpr u32 kKeysInBlock = 32;
constexpr char kAliasMark = '\x01';

// The bits of a term's head; above them, one bit for each field that has a list.
enum Head : u32 { kHasForms = 1, kIsWord = 2, kFieldShift = 2 };

struct LexiconBlock {
  u64 first_bytes;
  u32 keys_offset, records_offset;
};

// The first eight bytes of a key, as a number that sorts as they do.
inline u64 leading_bytes(std::string_view key) {
  u64 bytes = 0;
  if (!key.empty()) std::memcpy(&bytes, key.data(), std::min<size_t>(8, key.size()));
  return __builtin_bswap64(bytes);
}

// A key without its tag and mark.
inline std::string_view spelling_of(std::string_view key) {
  while (!key.empty() && u8(key.back()) < ' ') key.remove_suffix(1);
  return key;
}

constexpr u32 kLongCount = 15;

struct Record {
  u32 offset, size;
};

struct Entry {
  enum Kind : u32 { kTerm = 0, kHolder = 1, kAlias = 3 } kind;
  Record record;  // of a term
  u32 number;     // a holder's document, or the ordinal of an alias's term
  u32 form;       // of an alias
};

// A word as the index spells it: the term that it belongs to, and which of its forms it is.
struct Form {
  Record term;
  u32 number;
};

class Lexicon {
 public:
  Lexicon(Section directory, Section keys, Section records, Section filter)
      : directory_(directory.whole()),
        blocks_(u32(directory.size / sizeof(LexiconBlock)) - 1),
        keys_(keys),
        records_(records),
        filter_(filter) {}

  bool empty() const { return !blocks_; }
  const WordFilter& filter() const { return filter_; }

  // The blocks among which a binary search has yet to find the one where a scan starts.
  struct Range {
    u32 first, count;
  };
  Range all_blocks() const { return {0, blocks_}; }

  // One step of that search, which also starts to load what the next step or the scan will read.
  // `leading` is the key's `leading_bytes`.
  void narrow(Range& range, std::string_view key, u64 leading) const {
    halve(range, key, leading);
    if (range.count > 1)
      freshdex::prefetch(directory_ + (range.first + range.count / 2) * sizeof(LexiconBlock), 1);
    else
      keys_.prefetch(block(range.first).keys_offset, 4);
  }

  void prefetch(Record term) const { records_.prefetch(term.offset, 2); }

  // Calls `visit(key, bytes shared with the key before, entry)` for each key that starts with
  // `prefix`, in order, for as long as it returns true.
  template <class Visit>
  void scan(std::string_view prefix, Visit visit) const {
    scan_from(block_before(prefix), prefix, visit);
  }

  template <class Visit>
  void scan_from(u32 first, std::string_view prefix, Visit visit) const {
    std::string key(prefix);
    size_t matched = 0;  // how much of the prefix the last key had
    scan_blocks(first, [&](u32 shared, std::string_view added, const Entry& entry) {
      // Keys before the prefix are passed by their counts, mostly, and never put together.
      if (shared <= matched) {
        std::string_view rest = prefix.substr(shared);
        auto [own, wanted] = std::mismatch(added.begin(), added.end(), rest.begin(), rest.end());
        matched = shared + size_t(own - added.begin());
        if (wanted != rest.end()) return own == added.end() || u8(*own) < u8(*wanted);
      }
      if (matched < prefix.size()) return true;
      key.replace(shared, key.npos, added);
      return visit(std::string_view(key), shared, entry);
    });
  }

  static constexpr size_t kStop = ~size_t(0);

  // Sets `target` to the first key at or after it, calls `visit(entry)`, and goes on with later
  // keys. `visit` may raise `target` to skip some. It returns how many of the target's leading
  // bytes it left unchanged, or kStop.
  template <class Visit>
  void leap(std::string& target, Visit visit) const {
    bool wanted = true;
    for (u32 number = block_before(target); wanted && number < blocks_;) {
      size_t matched = 0;  // how much of the target the last key had
      u32 next = number + 1;
      auto step = [&](u32 shared, std::string_view added, const Entry& entry) {
        if (shared > matched) return true;
        std::string_view rest = std::string_view(target).substr(shared);
        auto [own, sought] = std::mismatch(added.begin(), added.end(), rest.begin(), rest.end());
        matched = shared + size_t(own - added.begin());
        if (sought != rest.end() && (own == added.end() || u8(*own) < u8(*sought))) return true;
        target.resize(shared);
        target.append(added);
        matched = visit(entry);
        wanted = matched != kStop;
        if (!wanted || next == blocks_ || !starts_by(next, target)) return wanted;
        next = block_before(target, next);
        return false;
      };
      scan_blocks(number, step, next);
      number = next;
    }
  }

  std::optional<Entry> find(std::string_view wanted) const {
    std::optional<Entry> found;
    scan(wanted, [&](std::string_view key, u32, const Entry& entry) {
      if (key.size() == wanted.size()) found = entry;
      return false;
    });
    return found;
  }

  // Which of its term's forms a key is; kNoForm for a stem that never stood in the text as a word.
  u32 form_number(const Entry& entry) const {
    if (entry.kind != Entry::kTerm) return entry.kind == Entry::kAlias ? entry.form : kNoForm;
    const u8* in = header_of(entry.record);
    u32 head = read_varint(in);
    return !(head & kIsWord) ? kNoForm : head & kHasForms ? read_varint(in) : 0;
  }

  std::optional<Form> form_of(const Entry& entry) const {
    u32 number = form_number(entry);
    if (number == kNoForm) return std::nullopt;
    return Form{entry.kind == Entry::kAlias ? record_at(entry.number) : entry.record, number};
  }

  // Of its first list, live or not.
  u32 documents_of(Record term) const {
    const u8* in = header_of(term);
    if (u32 head = read_varint(in); head & kIsWord && head & kHasForms) read_varint(in);
    return read_varint(in) / 2;
  }

  template <class Visit>
  void for_each_list(Record term, Visit visit) const {
    const u8 *in = header_of(term), *end = in + term.size;
    u32 head = read_varint(in), count = 0, sizes[kFields];
    if (head & kIsWord && head & kHasForms) read_varint(in);
    List lists[kFields];
    for (u32 fields = head >> kFieldShift; fields; ++count) {
      Field field = Field(__builtin_ctz(fields));
      fields &= fields - 1;
      u32 documents = read_varint(in);
      lists[count] = {
          nullptr, 0, documents / 2, field, bool(documents % 2), bool(head & kHasForms)};
      sizes[count] = fields ? read_varint(in) : 0;
    }
    for (u32 index = 0; index < count; in += lists[index++].size) {
      lists[index].data = in;
      lists[index].size = index + 1 < count ? sizes[index] : u32(end - in);
      lists[index].file = records_.file;
      visit(lists[index]);
    }
  }

 private:
  // The bytes that a key shares with the last, and those that it adds.
  static std::pair<u32, u32> read_counts(const u8*& in) {
    u32 shared = *in / 16, added = *in % 16;
    ++in;
    if (shared == kLongCount) shared += read_varint(in);
    if (added == kLongCount) added += read_varint(in);
    return {shared, added};
  }

  const u8* header_of(Record term) const {
    constexpr u32 kLongest = 5 * (2 + 2 * kFields);
    return records_.span(term.offset, std::min(term.size, kLongest));
  }

  LexiconBlock block(u32 number) const {
    return load<LexiconBlock>(directory_ + size_t(number) * sizeof(LexiconBlock));
  }

  std::string_view keys_of(u32 number) const {
    u32 start = block(number).keys_offset, size = block(number + 1).keys_offset - start;
    return {reinterpret_cast<const char*>(keys_.span(start, size)), size};
  }

  std::string_view first_key(u32 number) const {
    const u8* in = reinterpret_cast<const u8*>(keys_of(number).data());
    u32 size = read_counts(in).second;
    return {reinterpret_cast<const char*>(in), size};
  }

  // Whether the block starts at or before `key`.
  bool starts_by(u32 number, std::string_view key) const {
    u64 bytes = block(number).first_bytes, leading = leading_bytes(key);
    return bytes == leading ? first_key(number) <= key : bytes < leading;
  }

  // The last block that starts at or before `key`, else `first`, where the search begins.
  u32 block_before(std::string_view key, u32 first = 0) const {
    u64 leading = leading_bytes(key);
    u32 count = blocks_ - first;
    if (first)  // a leap is mostly short
      for (u32 reach = 2; reach < count; reach *= 4)
        if (block(first + reach).first_bytes > leading) count = reach;
    Range range{first, count};
    while (range.count > 1) halve(range, key, leading);
    return range.first;
  }

  void halve(Range& range, std::string_view key, u64 leading) const {
    u32 half = range.count / 2, middle = range.first + half;
    u64 bytes = block(middle).first_bytes;
    bool before = bytes < leading;
    if (__builtin_expect(bytes == leading, 0)) before = first_key(middle) <= key;
    range = {range.first + (half & -u32(before)), range.count - half};
  }

  // Calls `visit(bytes shared, bytes added, entry)` for as long as it returns true.
  template <class Visit>
  void scan_blocks(u32 number, Visit visit, u32 end_block = ~0u) const {
    for (bool wanted = true; wanted && number < std::min(end_block, blocks_); ++number) {
      spend();
      std::string_view keys = keys_of(number);
      const u8 *in = reinterpret_cast<const u8*>(keys.data()), *end = in + keys.size();
      Entry entry{Entry::kTerm, {block(number).records_offset, 0}, 0, 0};
      for (u32 ordinal = number * kKeysInBlock, holder = 0; wanted && in != end; ++ordinal) {
        auto [shared, added] = read_counts(in);
        std::string_view bytes(reinterpret_cast<const char*>(in), added);
        in += added;
        u32 value = read_varint(in), step = value / 8 ^ -(value / 4 % 2);
        entry.kind = value % 2 ? Entry::Kind(value % 4) : Entry::kTerm;
        if (entry.kind == Entry::kTerm)
          entry.record = {entry.record.offset + entry.record.size, value / 2};
        else if (entry.kind == Entry::kHolder)
          entry.number = holder += step;
        else
          entry.number = ordinal + step, entry.form = read_varint(in);
        wanted = visit(shared, bytes, entry);
      }
    }
  }

  Record record_at(u32 ordinal) const {
    Record found{};
    u32 before = ordinal % kKeysInBlock;
    scan_blocks(ordinal / kKeysInBlock, [&](u32, std::string_view, const Entry& entry) {
      found = entry.record;
      return before-- > 0;
    });
    return found;
  }

  const u8* directory_;
  u32 blocks_;
  Section keys_, records_;
  WordFilter filter_;
};

}  // namespace freshdex
