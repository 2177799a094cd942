// Numbers the distinct tokens of a segment. This lookup is the hottest step of a build, so a word
// of up to 15 bytes is lowered, hashed and compared as two machine words. It has two steps, so that
// the slots of many keys can be on their way from memory at once.
#pragma once

#include <functional>

#include "byte_lanes.hpp"

namespace freshdex {

// A hash table with linear probing. A `Slot` has a `number`, and a `hash()` whose top bits place
// it.
template <class Slot>
class SlotTable {
 public:
  static constexpr u32 kEmpty = ~0u;

  SlotTable() { grow(); }

  void prefetch(u64 hash) const {
    const Slot& slot = slots_[hash >> shift_];
    __builtin_prefetch(&slot);
    __builtin_prefetch(&slot.number);  // which may lie in the next cache line
  }

  // The first slot for this hash that matches or is empty.
  template <class Matches>
  Slot& find(u64 hash, Matches matches) const {
    for (size_t index = hash >> shift_;; index = (index + 1) & (slots_.size() - 1))
      if (Slot& slot = slots_[index]; slot.number == kEmpty || matches(slot)) return slot;
  }

  void fill(Slot& empty, Slot slot) {
    empty = slot;
    if (2 * ++filled_ > slots_.size()) grow();
  }

 private:
  void grow() {
    Buffer<Slot> old = std::move(slots_);
    size_t count = size_t(1) << (64 - --shift_);
    slots_.end_at(std::fill_n(slots_.room(count), count, Slot{{}, kEmpty}));
    // The tokens that came first are the commonest, so each keeps a place ahead of later ones.
    for (Slot slot : old)
      while (slot.number != kEmpty)
        std::swap(slot, find(slot.hash(), [&](Slot& other) { return other.number > slot.number; }));
  }

  Buffer<Slot> slots_;
  size_t filled_ = 0;
  int shift_ = 64 - 10;
};

// The same token in another group has another number.
class Vocabulary {
 public:
  // A short word and its group, or else a hash and kHashed.
  struct __attribute__((packed, aligned(4))) Key {
    u64 head, tail;
    bool operator==(const Key& other) const { return !((head ^ other.head) | (tail ^ other.tail)); }
    u64 hash() const { return head * 0x9E3779B97F4A7C15ull + tail * 0xC2B2AE3D27D4EB4Full; }
  };

  Vocabulary() { starts_.push(0); }

  u32 size() const { return u32(groups_.size()); }
  u8 group(u32 number) const { return groups_[number]; }
  std::string_view text(u32 number) const {
    return {texts_.data() + starts_[number], starts_[number + 1] - starts_[number]};
  }

  // A word's ASCII letters are lowered. `is_padded` says that 16 bytes may be read from its start.
  Key seek_word(std::string_view word, u8 group, bool is_padded) {
    if (word.size() >= 16 || !is_padded) return seek_copy(word, group);
    ByteLanes bytes = lowered(load<ByteLanes>(word.data())) & first_bytes(word.size());
    Key key = load<Key>(&bytes);
    key.tail |= u64(group) << 56;
    short_words_.prefetch(key.hash());
    return key;
  }

  Key seek_exact(std::string_view token) const {
    u64 hash = std::hash<std::string_view>()(token);
    others_.prefetch(hash);
    return {hash, kHashed};
  }

  u32 number_of_word(Key key, std::string_view word, u8 group) {
    if (key.tail == kHashed) return number_of_exact(key, lowered_copy(word), group);
    WordSlot& slot = short_words_.find(key.hash(), [&](WordSlot& each) { return each.key == key; });
    return slot.number != short_words_.kEmpty ? slot.number : add_word(slot, key, word.size());
  }

  __attribute__((noinline)) u32 number_of_exact(Key key, std::string_view token, u8 group) {
    u32 top_bits = u32(key.head >> 32);
    HashSlot& slot = others_.find(key.head, [&](HashSlot& each) {
      return each.top_bits == top_bits && groups_[each.number] == group &&
             text(each.number) == token;
    });
    if (slot.number != others_.kEmpty) return slot.number;
    others_.fill(slot, {top_bits, size()});
    return keep(token, group);
  }

  // Frees the hash tables. The tokens can still be read, but none may be looked up.
  void close() {
    short_words_ = {};
    others_ = {};
  }

 private:
  static constexpr u64 kHashed = ~u64(0);

  struct WordSlot {
    Key key;
    u32 number;
    u64 hash() const { return key.hash(); }
  };
  struct HashSlot {
    u32 top_bits, number;
    u64 hash() const { return u64(top_bits) << 32; }
  };

  // A mask of the first `count` of 16 bytes.
  static ByteLanes first_bytes(size_t count) {
    static constexpr u64 kOnesThenZeros[4] = {~u64(0), ~u64(0), 0, 0};
    return load<ByteLanes>(reinterpret_cast<const char*>(kOnesThenZeros) + 16 - count);
  }

  // It is padded, and lasts until the next call.
  __attribute__((noinline)) std::string_view lowered_copy(std::string_view word) {
    char* copy = copy_.room(word.size());
    std::memcpy(copy, word.data(), word.size());
    for (char* at = copy; at < copy + word.size(); at += sizeof(ByteLanes))
      store(at, lowered(load<ByteLanes>(at)));
    return {copy, word.size()};
  }

  __attribute__((noinline)) Key seek_copy(std::string_view word, u8 group) {
    std::string_view copy = lowered_copy(word);
    return word.size() < 16 ? seek_word(copy, group, true) : seek_exact(copy);
  }

  __attribute__((noinline)) u32 add_word(WordSlot& empty, Key key, size_t length) {
    short_words_.fill(empty, {key, size()});
    return keep({reinterpret_cast<const char*>(&key), length}, u8(key.tail >> 56));
  }

  u32 keep(std::string_view token, u8 group) {
    texts_.append(token.data(), token.size());
    starts_.push(texts_.size());
    groups_.push(group);
    return size() - 1;
  }

  SlotTable<WordSlot> short_words_;
  SlotTable<HashSlot> others_;
  Buffer<char> texts_, copy_;
  Buffer<size_t> starts_;
  Bytes groups_;
};

}  // namespace freshdex
