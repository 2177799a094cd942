// The sorted keys of a chunk, front-coded in blocks of 16, and the record that each one has.
//
//   directory   a LexiconBlock for each block, and one that marks the ends
//   keys        for each key: bytes shared with the last | new bytes | them | size of its record
//   records     a term:   head | [its own form] | for each field: documents, [size] | the lists
//               an alias: 0 | the term's ordinal | the form
//
// A term's key is a stem. A word that isn't its own stem has an alias, whose key is the word and
// kAliasMark. A language with its own stemmer puts its tag, a control byte, after stem or word.
// Properties are terms whose keys start with a control byte. All numbers are varints.
#pragma once

#include <optional>
#include <string>

#include "checked_file.hpp"
#include "postings.hpp"

namespace freshdex {

constexpr u32 kKeysInBlock = 16;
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

struct LexiconWriter {
  Bytes directory, keys, records;

  // The key's record is what was appended to `records` since the last key.
  void add(std::string_view key) {
    if (records.size() > ~0u) throw std::length_error("a chunk's postings exceed 4 GiB");
    if (count_++ % kKeysInBlock == 0) {
      start_block(key);
      previous_.clear();
    }
    auto rest = std::mismatch(key.begin(), key.end(), previous_.begin(), previous_.end()).first;
    u32 shared = u32(rest - key.begin());
    append_varint(keys, shared);
    append_varint(keys, u32(key.size()) - shared);
    keys.append(key.data() + shared, key.size() - shared);
    append_varint(keys, u32(records.size()) - recorded_);
    recorded_ = u32(records.size());
    previous_.assign(key);
  }

  void finish() { start_block({}); }

 private:
  void start_block(std::string_view key) {
    LexiconBlock block{leading_bytes(key), u32(keys.size()), recorded_};
    directory.append(&block, sizeof block);
  }

  std::string previous_;
  u32 count_ = 0, recorded_ = 0;
};

struct Record {
  u32 offset, size;
};

// A word as the index spells it: the term that it belongs to, and which of its forms it is.
struct Form {
  Record term;
  u32 number;
};

class Lexicon {
 public:
  Lexicon(Section directory, Section keys, Section records)
      : directory_(directory.whole()),
        blocks_(u32(directory.size / sizeof(LexiconBlock)) - 1),
        keys_(keys),
        records_(records) {}

  // Calls `visit(key, bytes shared with the key before, record)` for each key that starts with
  // `prefix`, in order, for as long as it returns true.
  template <class Visit>
  void scan(std::string_view prefix, Visit visit) const {
    scan_blocks(block_before(prefix), [&](std::string_view key, u32 shared, Record record) {
      if (starts_with(key, prefix)) return visit(key, shared, record);
      return key < prefix;
    });
  }

  std::optional<Record> find(std::string_view wanted) const {
    std::optional<Record> found;
    scan(wanted, [&](std::string_view key, u32, Record record) {
      if (key.size() == wanted.size()) found = record;
      return false;
    });
    return found;
  }

  // Nothing, for a stem that never stood in the text as a word.
  std::optional<Form> form_of(Record record) const {
    const u8* in = records_.span(record.offset, std::min(record.size, 16u));
    u32 head = read_varint(in);
    if (head & kIsWord) return Form{record, head & kHasForms ? read_varint(in) : 0};
    if (head) return std::nullopt;
    u32 ordinal = read_varint(in);
    return Form{record_at(ordinal), read_varint(in)};
  }

  // Of its first list, live or not.
  u32 documents_of(Record term) const {
    const u8* in = records_.span(term.offset, std::min(term.size, 16u));
    if (u32 head = read_varint(in); head & kIsWord && head & kHasForms) read_varint(in);
    return read_varint(in);
  }

  template <class Visit>
  void for_each_list(Record term, Visit visit) const {
    const u8* in = records_.span(term.offset, term.size);
    u32 head = read_varint(in), count = 0, sizes[kFields];
    if (head & kIsWord && head & kHasForms) read_varint(in);
    List lists[kFields];
    for (u32 fields = head >> kFieldShift; fields; ++count) {
      Field field = Field(__builtin_ctz(fields));
      fields &= fields - 1;
      lists[count] = {nullptr, read_varint(in), field, bool(head & kHasForms)};
      sizes[count] = fields ? read_varint(in) : 0;
    }
    for (u32 index = 0; index < count; in += sizes[index++]) {
      lists[index].data = in;
      visit(lists[index]);
    }
  }

 private:
  LexiconBlock block(u32 number) const {
    return load<LexiconBlock>(directory_ + size_t(number) * sizeof(LexiconBlock));
  }

  std::string_view keys_of(u32 number) const {
    u32 start = block(number).keys_offset, size = block(number + 1).keys_offset - start;
    return {reinterpret_cast<const char*>(keys_.span(start, size)), size};
  }

  std::string_view first_key(u32 number) const {
    const u8* in = reinterpret_cast<const u8*>(keys_of(number).data()) + 1;
    u32 size = read_varint(in);
    return {reinterpret_cast<const char*>(in), size};
  }

  // The last block that starts at or before `key`, else the first.
  u32 block_before(std::string_view key) const {
    u64 leading = leading_bytes(key);
    u32 first = 0;
    for (u32 count = blocks_; count > 1; count -= count / 2) {
      u32 middle = first + count / 2;
      u64 bytes = block(middle).first_bytes;
      bool before = bytes == leading ? first_key(middle) <= key : bytes < leading;
      first = before ? middle : first;
    }
    return first;
  }

  template <class Visit>
  void scan_blocks(u32 number, Visit visit) const {
    static thread_local std::string spare;
    std::string key = std::move(spare);
    for (bool wanted = true; wanted && number < blocks_; ++number) {
      std::string_view keys = keys_of(number);
      if (key.size() < keys.size()) key.resize(keys.size());
      const u8 *in = reinterpret_cast<const u8*>(keys.data()), *end = in + keys.size();
      for (Record record{block(number).records_offset, 0}; wanted && in != end;) {
        u32 shared = read_varint(in), added = read_varint(in);
        std::memcpy(key.data() + shared, in, added);
        in += added;
        record = {record.offset + record.size, read_varint(in)};
        wanted = visit(std::string_view(key.data(), shared + added), shared, record);
      }
    }
    spare = std::move(key);
  }

  Record record_at(u32 ordinal) const {
    Record found{};
    u32 before = ordinal % kKeysInBlock;
    scan_blocks(ordinal / kKeysInBlock, [&](std::string_view, u32, Record record) {
      found = record;
      return before-- > 0;
    });
    return found;
  }

  const u8* directory_;
  u32 blocks_;
  Section keys_, records_;
};

}  // namespace freshdex
