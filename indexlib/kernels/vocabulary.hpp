// Numbers the distinct tokens of a segment. This lookup is the hottest step of a build, so a token
// of up to 15 bytes is lowered, hashed and compared as two machine words. It has two steps, so
// that the slots of many keys can be on their way from memory at once.
#pragma once

#include <functional>

#include "bytes.hpp"

namespace freshdex {

class Vocabulary {
 public:
  struct __attribute__((packed, aligned(4))) Key {
    u64 head, tail;
    bool operator==(const Key& other) const { return !((head ^ other.head) | (tail ^ other.tail)); }
  };

  Vocabulary() : slots_(empty_slots(1 << 12)) { starts_.push(0); }

  u32 size() const { return u32(groups_.size()); }
  u8 group(u32 number) const { return groups_[number]; }
  std::string_view text(u32 number) const {
    return {texts_.data() + starts_[number], starts_[number + 1] - starts_[number]};
  }

  // A word's ASCII letters are lowered. `is_padded` says that 16 bytes may be read from its start.
  Key key_of_word(std::string_view word, u8 group, bool is_padded) {
    if (word.size() >= 16 || !is_padded) return key_of_copy(word, group);
    Key mask = first_bytes(word.size());
    return {lowered(load<u64>(word.data()) & mask.head),
            lowered(load<u64>(word.data() + 8) & mask.tail) | u64(group) << 56};
  }

  static Key key_of_exact(std::string_view token) {
    return {std::hash<std::string_view>()(token), kHashedKey};
  }

  void prefetch(Key key) const {
    const Slot* slot = &slots_[home(key)];
    __builtin_prefetch(slot);
    __builtin_prefetch(&slot[1].number);
  }

  // The same token in another group has another number.
  u32 number_of_word(Key key, std::string_view word, u8 group) {
    if (key.tail == kHashedKey) return number_of_exact(key, lowered_copy(word), group);
    for (size_t index = home(key);; index = (index + 1) & (slots_.size() - 1)) {
      Slot& slot = slots_[index];
      if (slot.key == key) return slot.number;
      if (slot.number == kEmpty) return add_short(slot, key, word.size(), group);
    }
  }

  __attribute__((noinline)) u32 number_of_exact(Key key, std::string_view token, u8 group) {
    for (size_t index = home(key);; index = (index + 1) & (slots_.size() - 1)) {
      Slot& slot = slots_[index];
      if (slot.number == kEmpty) return add(slot, key, token, group);
      if (slot.key == key && groups_[slot.number] == group && text(slot.number) == token)
        return slot.number;
    }
  }

  // Frees the hash table. The tokens can still be read, but none can be looked up.
  void close() { slots_ = {}; }

 private:
  static constexpr u32 kEmpty = ~0u;
  static constexpr u64 kHashedKey = ~u64(0);

  struct Slot {
    Key key{0, 0};
    u32 number = kEmpty;
  };

  // A mask of the first `count` of 16 bytes.
  static Key first_bytes(size_t count) {
    static constexpr u64 kOnesThenZeros[4] = {~u64(0), ~u64(0), 0, 0};
    return load<Key>(reinterpret_cast<const char*>(kOnesThenZeros) + 16 - count);
  }

  static u64 lowered(u64 bytes) {
    constexpr u64 kEach = 0x0101010101010101ull;
    u64 ascii = bytes & kEach * 0x7F;
    u64 upper = (ascii + kEach * (0x80 - 'A')) & ~(ascii + kEach * (0x7F - 'Z')) & ~bytes;
    return bytes | (upper & kEach * 0x80) >> 2;
  }

  size_t home(const Key& key) const {
    u64 mixed = key.head * 0x9E3779B97F4A7C15ull + key.tail * 0xC2B2AE3D27D4EB4Full;
    return size_t(mixed >> shift_);
  }

  // It is padded, and lasts until the next call.
  __attribute__((noinline)) std::string_view lowered_copy(std::string_view word) {
    char* copy = copy_.room(word.size());
    std::memcpy(copy, word.data(), word.size());
    for (size_t at = 0; at < word.size(); at += 8) store(copy + at, lowered(load<u64>(copy + at)));
    return {copy, word.size()};
  }

  __attribute__((noinline)) Key key_of_copy(std::string_view word, u8 group) {
    std::string_view copy = lowered_copy(word);
    return word.size() < 16 ? key_of_word(copy, group, true) : key_of_exact(copy);
  }

  __attribute__((noinline)) u32 add_short(Slot& slot, Key key, size_t size, u8 group) {
    return add(slot, key, {reinterpret_cast<const char*>(&key), size}, group);
  }

  __attribute__((noinline)) u32 add(Slot& slot, Key key, std::string_view token, u8 group) {
    u32 number = size();
    slot = {key, number};
    texts_.append(token.data(), token.size());
    starts_.push(texts_.size());
    groups_.push(group);
    if (2 * size_t(size()) > slots_.size()) grow();
    return number;
  }

  static Buffer<Slot> empty_slots(size_t count) {
    Buffer<Slot> slots;
    slots.end_at(std::fill_n(slots.room(count), count, Slot{}));
    return slots;
  }

  void grow() {
    Buffer<Slot> old = std::exchange(slots_, empty_slots(slots_.size() * 2));
    --shift_;
    for (const Slot& slot : old) {
      if (slot.number == kEmpty) continue;
      size_t index = home(slot.key);
      while (slots_[index].number != kEmpty) index = (index + 1) & (slots_.size() - 1);
      slots_[index] = slot;
    }
  }

  Buffer<Slot> slots_;
  int shift_ = 64 - 12;
  Buffer<char> texts_, copy_;
  Buffer<size_t> starts_;
  Bytes groups_;
};

}  // namespace freshdex
