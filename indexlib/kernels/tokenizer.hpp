// Cuts UTF-8 into tokens, for the index, the query and the snippet alike. Folding and stemming
// come later, once for each distinct token.
//
//   pg_dump    whole pg_dump @0, word pg @0, word dump @1      C++    word C++
//   HashMap    word HashMap, part Hash, part Map, all @0       .NET   whole .NET, word NET
//   図書館     characters @0 @1 @2, pairs 図書 @0 and 書館 @1
//
// The parts of HashMap share its position so that a phrase matches however it was capitalised.
#pragma once

#include "bytes.hpp"

namespace freshdex {

#include "character_classes.inc"

enum class Role : u8 { kWord, kWhole, kPart, kCharacter, kPair };

// Separates the pieces of a list (headings, anchor texts) so that no phrase spans two.
constexpr char kPieceSeparator = '\x1f';
constexpr u32 kPieceGap = 16;
constexpr size_t kLongestToken = 128;
// Longer runs of mixed case are encoded data, not names.
constexpr size_t kLongestSplit = 64;

inline bool is_continuation(char byte) { return (u8(byte) & 0xC0) == 0x80; }

// Moves past one character. Any bytes are safe; ill-formed ones give some code point or other.
inline u32 read_code_point(const char*& at, const char* end) {
  u32 code = u8(*at++);
  if (code < 0x80) return code;
  int following = code >= 0xF0 ? 3 : code >= 0xE0 ? 2 : 1;
  code &= 0x3Fu >> following;
  for (; following && at < end && is_continuation(*at); --following)
    code = code << 6 | (u8(*at++) & 0x3F);
  return following || code < 0x80 || code > 0x10FFFF ? 0xFFFD : code;
}

// How many of the next 16 bytes are small ASCII letters before any other comes. Words end
// unpredictably, so this finds most words' ends without a branch.
inline u32 plain_run(const char* at) {
  auto run = [](u64 bytes) {
    constexpr u64 kEach = 0x0101010101010101ull;
    u64 ascii = bytes & kEach * 0x7F;
    u64 others = ~(ascii + kEach * (0x80 - 'a')) | (ascii + kEach * (0x7F - 'z')) | bytes;
    others &= kEach * 0x80;
    return (u32(__builtin_ctzll(others >> 7 | u64(1) << 63)) + 1) / 8;
  };
  u32 first = run(load<u64>(at));
  return first + (run(load<u64>(at + 8)) & -(first / 8));
}

// Calls `emit(token, position, role)` in order of position, for as long as it returns true.
template <class Emit>
class Tokenizer {
 public:
  explicit Tokenizer(Emit emit) : emit_(emit) {}

  // How many positions hold a word.
  u32 length() const { return position_ - gaps_; }

  void leave_gap() {
    position_ += kPieceGap;
    gaps_ += kPieceGap;
  }

  void read(std::string_view text, bool has_pieces = false) {
    begin_ = text.data();
    end_ = begin_ + text.size();
    for (const char* at = begin_; at < end_ && wanted_;) {
      u8 flags = kFlags.of[u8(*at)];
      if (flags & kInWord) {
        at = read_word(at);
      } else if (flags & kBeyondAscii) {
        const char* next = at;
        Class found = read_class(next);
        at = found == kLetter ? read_word(at) : found == kUnspaced ? read_unspaced(at) : next;
      } else if (*at++ == kPieceSeparator && has_pieces) {
        leave_gap();
      }
    }
  }

 private:
  enum Class : u8 { kSeparator, kLetter, kMark, kUnspaced };
  enum Flag : u8 { kLower = 1, kUpper = 2, kDigit = 4, kUnderscore = 8, kBeyondAscii = 16 };
  static constexpr u8 kInWord = kLower | kUpper | kDigit | kUnderscore;

  struct Flags {
    u8 of[256] = {};
    constexpr Flags() {
      for (int byte = 'a'; byte <= 'z'; ++byte) of[byte] = kLower, of[byte - 32] = kUpper;
      for (int byte = '0'; byte <= '9'; ++byte) of[byte] = kDigit;
      for (int byte = 0x80; byte < 256; ++byte) of[byte] = kBeyondAscii;
      of[int('_')] = kUnderscore;
    }
  };
  static constexpr Flags kFlags{};

  u8 flags_at(const char* at) const { return at < end_ ? kFlags.of[u8(*at)] : 0; }

  Class read_class(const char*& at) const {
    u32 code = read_code_point(at, end_);
    return Class(kClassPages[kClassPageOf[code >> 8]][code & 0xFF]);
  }

  void emit(const char* start, const char* end, Role role) {
    if (size_t(end - start) > kLongestToken)
      for (end = start + kLongestToken; end > start + 1 && is_continuation(*end);) --end;
    wanted_ &= emit_(std::string_view(start, size_t(end - start)), position_, role);
  }

  const char* read_word(const char* start) {
    u8 seen = flags_at(start) & kUnderscore;
    const char* at = start + bool(flags_at(start) & kInWord);
    if (end_ - at >= 16) at += plain_run(at);
    for (;;) {
      u8 flags;
      for (; (flags = flags_at(at)) & kInWord; ++at) seen |= flags;
      if (!(flags & kBeyondAscii)) break;
      const char* next = at;
      Class found = read_class(next);
      if (found != kLetter && found != kMark) break;
      at = next;
    }
    if (is_dotted_name(start)) emit(start - 1, at, Role::kWhole);
    if (seen & kUnderscore) {
      emit_underscored(start, at);
      return at;
    }
    if (const char* end = after_symbols(at); end != at) {
      // C++ and C# are not C, but Notepad++ and count++ may be sought without their signs.
      bool alone = at - start == 1;
      emit(start, end, alone ? Role::kWord : Role::kWhole);
      if (alone) {
        ++position_;
        return end;
      }
    }
    emit(start, at, Role::kWord);
    if (seen & kUpper) emit_case_parts(start, at);
    ++position_;
    return at;
  }

  bool is_dotted_name(const char* start) const {
    if (start == begin_ || start[-1] != '.' || !(flags_at(start) & (kLower | kUpper))) return false;
    return start - 1 == begin_ || u8(start[-2]) <= ' ' || start[-2] == '(' || start[-2] == '"';
  }

  const char* after_symbols(const char* at) const {
    if (at == end_ || (*at != '+' && *at != '#') || !(flags_at(at - 1) & (kLower | kUpper)))
      return at;
    if (*at == '#') return flags_at(at + 1) & kInWord ? at : at + 1;
    return at + 1 < end_ && at[1] == '+' ? at + 2 : at;
  }

  void emit_underscored(const char* start, const char* end) {
    auto is_letter = [](char byte) { return byte != '_'; };
    const char* part = std::find_if(start, end, is_letter);
    if (part != end) emit(start, end, Role::kWhole);
    while (part != end) {
      const char* part_end = std::find(part, end, '_');
      emit(part, part_end, Role::kWord);
      emit_case_parts(part, part_end);
      ++position_;
      part = std::find_if(part_end, end, is_letter);
    }
  }

  void emit_case_parts(const char* start, const char* end) {
    if (size_t(end - start) > kLongestSplit) return;
    const char* part = start;
    for (const char* at = start + 1; at < end; ++at) {
      if (!starts_part(at, end)) continue;
      if (at - part > 1) emit(part, at, Role::kPart);
      part = at;
    }
    if (part != start && end - part > 1) emit(part, end, Role::kPart);
  }

  // getValue and HTTPServer have two parts; URLs has one.
  bool starts_part(const char* at, const char* end) const {
    if (!(flags_at(at) & kUpper)) return false;
    if (flags_at(at - 1) & kLower) return true;
    return at + 2 < end && flags_at(at - 1) & (kUpper | kDigit) &&
           flags_at(at + 1) & flags_at(at + 2) & kLower;
  }

  // Past an unspaced character and its marks; `at` itself where there is none.
  const char* after_character(const char* at) const {
    const char* next = at;
    if (at == end_ || read_class(next) != kUnspaced) return at;
    do at = next;
    while (at < end_ && read_class(next) == kMark);
    return at;
  }

  const char* read_unspaced(const char* at) {
    for (const char* next = after_character(at); next != at && wanted_; ++position_) {
      const char* after_next = after_character(next);
      emit(at, next, Role::kCharacter);
      if (after_next != next) emit(at, after_next, Role::kPair);
      at = next;
      next = after_next;
    }
    return at;
  }

  Emit emit_;
  const char *begin_ = nullptr, *end_ = nullptr;
  u32 position_ = 0, gaps_ = 0;
  bool wanted_ = true;
};

}  // namespace freshdex
