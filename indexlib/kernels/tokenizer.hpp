// Cuts UTF-8 into tokens, for the index, the query and the snippet alike. Folding and stemming
// come later, once for each distinct token.
//
//   pg_dump    whole pg_dump @0, word pg @0, word dump @1      C++    word C++
//   HashMap    word HashMap, part Hash, part Map, all @0       .NET   whole .NET, word NET
//   os.path    compound os.path @0, words os @0 and path @1    -j     whole -j, word j
//   a ->> b    word a @0, operator ->> @1, word b @1           %s     whole %s, word s
//   図書館     characters @0 @1 @2, pairs 図書 @0 and 書館 @1
//
// Only words and characters take up a position. The parts of HashMap share its position so that a
// phrase matches however it was capitalised, and an operator shares that of the next word, so that
// a phrase matches across it. Snippets of an older index rely on positions staying as they are.
#pragma once

#include "text_bits.hpp"

namespace freshdex {

#include "character_classes.inc"

enum class Role : u8 { kWord, kWhole, kPart, kCharacter, kPair, kOperator, kCompound };

// Separates the pieces of a list (headings, anchor texts) so that no phrase spans two.
constexpr char kPieceSeparator = '\x1f';
constexpr u32 kPieceGap = 16;
constexpr size_t kLongestToken = 128;
// Longer runs of mixed case are encoded data, not names.
constexpr size_t kLongestSplit = 64;
// Two words with a hyphen are often written as one if either is this short: e-mail, built-in.
constexpr size_t kLongestAffix = 3;
// Longer runs of symbols are rules and borders.
constexpr size_t kLongestOperator = 4;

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

// Typesetting turns a hyphen into U+2010, U+2011 or the minus sign.
inline bool is_hyphen(u32 code) {
  return code == '-' || code == 0x2010 || code == 0x2011 || code == 0x2212;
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
    word_end_ = nullptr;
    dotted_end_ = hyphenated_end_ = begin_;
    for (const char* at = begin_; at < end_ && wanted_;) at = read_block(at, has_pieces);
  }

 private:
  enum Class : u8 { kSeparator, kLetter, kMark, kUnspaced };
  enum Flag : u8 {
    kLower = 1,
    kUpper = 2,
    kDigit = 4,
    kUnderscore = 8,
    kBeyondAscii = 16,
    kSymbol = 32,
    kBracket = 64,
  };
  static constexpr u8 kInWord = kLower | kUpper | kDigit | kUnderscore;

  struct Flags {
    u8 of[256] = {};
    constexpr Flags() {
      for (int byte = 'a'; byte <= 'z'; ++byte) of[byte] = kLower, of[byte - 32] = kUpper;
      for (int byte = '0'; byte <= '9'; ++byte) of[byte] = kDigit;
      for (int byte = 0x80; byte < 256; ++byte) of[byte] = kBeyondAscii;
      for (char byte : std::string_view("!#$%&*+-./:<=>?@\\^|~")) of[int(byte)] = kSymbol;
      for (char byte : std::string_view("[]{}")) of[int(byte)] = kBracket;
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

  static bool is_among(char byte, std::string_view bytes) {
    return std::find(bytes.begin(), bytes.end(), byte) != bytes.end();
  }

  bool is_space_before(const char* at) const { return at == begin_ || u8(at[-1]) <= ' '; }
  bool is_space_at(const char* at) const { return at == end_ || u8(*at) <= ' '; }

  bool starts_word(const char* at) const {
    u8 flags = flags_at(at);
    return flags & kInWord || (flags & kBeyondAscii && read_class(at) == kLetter);
  }

  // Past a hyphen; `at` itself where there is none.
  const char* after_hyphen(const char* at) const {
    if (at == end_ || (*at != '-' && *at != '\xE2')) return at;
    const char* next = at;
    return is_hyphen(read_code_point(next, end_)) ? next : at;
  }

  // Reads most of the 64 bytes from `block` on: the plain words here, and the rest by `read_next`.
  const char* read_block(const char* block, bool has_pieces) {
    constexpr u32 kLast = TextBits::kSize - 1;
    constexpr u64 kLastBit = u64(1) << kLast;
    TextBits bits(block, end_);
    const char *at = block, *end = block + std::min<size_t>(kLast, size_t(end_ - block));
    while (at < end) {
      u64 unread = ~u64(0) << (at - block), letters = bits.alphanumeric & unread;
      u64 starts = letters & ~(letters << 1);
      u32 stop = __builtin_ctzll(((bits.special | (bits.capitals & ~starts)) & unread) | kLastBit);
      u64 ends = ~letters & letters << 1 & ((u64(1) << stop) - 1);
      for (; ends && wanted_; ends &= ends - 1, starts &= starts - 1, ++position_)
        emit(block + __builtin_ctzll(starts), block + __builtin_ctzll(ends), Role::kWord);
      at = std::min(end, block + __builtin_ctzll(starts | u64(1) << stop));
      if (!wanted_ || (stop == kLast && at != block)) break;
      at = read_next(at, has_pieces);
    }
    return at;
  }

  // Reads a word, some symbols or one separator, and returns where it ends.
  __attribute__((noinline)) const char* read_next(const char* at, bool has_pieces) {
    u8 flags = kFlags.of[u8(*at)];
    if (flags & kInWord) return word_end_ = read_word(at);
    if (flags & kBeyondAscii) return read_beyond_ascii(at);
    if (flags) return flags & kSymbol ? read_symbols(at) : read_bracket(at);
    if (*at == kPieceSeparator && has_pieces) leave_gap();
    return at + 1;
  }

  const char* read_beyond_ascii(const char* at) {
    const char* next = at;
    Class found = read_class(next);
    if (found == kLetter) return word_end_ = read_word(at);
    if (found == kUnspaced) return read_unspaced(at);
    const char* word = at == word_end_ ? nullptr : read_flag(at);
    return word ? word : next;
  }

  // Notes in `seen` any capital, underscore or non-ASCII letter after the word's first letter.
  __attribute__((always_inline)) const char* after_word(const char* start, u8& seen) const {
    const char* at = start + bool(flags_at(start) & kInWord);
    for (u32 run = 16; run == 16 && end_ - at >= 16; at += run) {
      auto bytes = load<ByteLanes>(at);
      u64 underscores = bits_of(are_among(bytes, '_'));
      run = u32(__builtin_ctzll(~(bits_of(are_alphanumeric(bytes)) | underscores)));
      u64 inside = (u64(1) << run) - 1, capitals = bits_of(are_between(bytes, 'A', 'Z'));
      seen |= (capitals & inside ? kUpper : 0) | (underscores & inside ? kUnderscore : 0);
    }
    for (;;) {
      u8 flags;
      for (; (flags = flags_at(at)) & kInWord; ++at) seen |= flags;
      if (!(flags & kBeyondAscii)) break;
      const char* next = at;
      Class found = read_class(next);
      if (found != kLetter && found != kMark) break;
      seen |= kBeyondAscii;
      at = next;
    }
    return at;
  }

  __attribute__((noinline)) const char* after_word(const char* start) const {
    u8 seen = 0;
    return after_word(start, seen);
  }

  const char* read_word(const char* start) {
    u8 seen = flags_at(start) & kUnderscore;
    const char* at = after_word(start, seen);
    bool is_joined = flags_at(at) & (kSymbol | kBeyondAscii);
    if (is_joined) emit_compound(start, at);
    if (seen & kUnderscore) {
      emit_underscored(start, at);
      return at;
    }
    if (const char* end = is_joined ? after_symbols(at) : at; end != at) {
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
    if (seen & kBeyondAscii) emit_unjoined_parts(start, at);
    ++position_;
    return at;
  }

  // Past the words that hyphens join to the one that ends at `at`. A range such as 10-20 is no
  // name.
  const char* after_hyphenated(const char* at) const {
    for (const char* next; (next = after_hyphen(at)) != at && starts_word(next);) {
      if (flags_at(at - 1) & flags_at(next) & kDigit) break;
      at = after_word(next);
    }
    return at;
  }

  // Emits os.path.join, 4.2.1 or Wi-Fi, if it starts with this word. A query finds any other joined
  // words side by side, which costs the index nothing.
  __attribute__((noinline)) void emit_compound(const char* start, const char* word_end) {
    const char* end = word_end;
    bool is_kept = false;
    if (*end == '.' && start >= dotted_end_) {
      u32 dots = 0;
      for (; end < end_ && *end == '.' && starts_word(end + 1); ++dots) end = after_word(end + 1);
      dotted_end_ = end;
      // Not a decimal, or the attribute of a variable such as x or self; but initials, as in U.S.A.
      std::string_view first(start, size_t(word_end - start));
      is_kept = flags_at(start) & kDigit ? dots > 1
                : first.size() == 1      ? dots > 1 || end - start == 3
                                         : dots && first != "self" && first != "this";
    } else if (start >= hyphenated_end_ && start >= dotted_end_) {
      end = hyphenated_end_ = after_hyphenated(end);
      const char* second = after_hyphen(word_end);
      is_kept = end != word_end && after_word(second) == end &&
                std::min(letters_in(start, word_end), letters_in(second, end)) <= kLongestAffix;
    }
    if (is_kept && size_t(end - start) <= kLongestSplit && *start != '_')
      emit(start, end, Role::kCompound);
  }

  static size_t letters_in(const char* start, const char* end) {
    return size_t(end - start - std::count_if(start, end, is_continuation));
  }

  // Emits -j or --dry-run, and returns where its first word starts; null if there is no flag.
  const char* read_flag(const char* start) {
    const char* word = after_hyphen(after_hyphen(start));
    if (word == start || !(flags_at(word) & (kLower | kUpper | kDigit))) return nullptr;
    if (start != begin_ && is_among(start[-1], ")]}")) return nullptr;
    hyphenated_end_ = after_hyphenated(after_word(word));
    emit(start, hyphenated_end_, Role::kWhole);
    return word;
  }

  // Whether the symbol at `at` makes a name of the word after it: $PATH, @Override, %s, \d, .NET.
  bool is_sigil(const char* at) const {
    if (!(flags_at(at + 1) & kInWord)) return false;
    if (*at == '.')
      return flags_at(at + 1) & (kLower | kUpper) &&
             (is_space_before(at) || is_among(at[-1], "(\""));
    if (at != word_end_) return is_among(*at, "$%@#\\");
    // Inside a word, only a short escape counts: %Y%m%d has three, and me@host has none.
    return is_among(*at, "%\\") && flags_at(at + 1) & (kLower | kUpper) &&
           !(flags_at(at + 2) & kInWord);
  }

  __attribute__((noinline)) const char* read_symbols(const char* start) {
    const char* end = start + 1;
    // Most symbols are a full stop or a hyphen after a word.
    if (start == word_end_ && (*start == '.' || *start == '-') && !(flags_at(end) & kSymbol))
      return end;
    if (is_bracket_operator(start)) return read_bracket(start);
    // -j/--jobs and -a|-b list flags.
    const char* flag = is_among(*start, "/|") ? end : start;
    if (const char* word = flag == word_end_ ? nullptr : read_flag(flag)) return word;
    while (flags_at(end) & kSymbol) ++end;
    if (!is_sigil(end - 1)) {
      emit_operator(start, end);
      return end;
    }
    if (end - start > 2) emit_operator(start, end - 1);
    const char* name_end = after_word(end);
    bool has_word = std::any_of(end, name_end, [](char byte) { return byte != '_'; });
    emit(end - 1, name_end, has_word ? Role::kWhole : Role::kOperator);
    return end;
  }

  void emit_operator(const char* start, const char* end) {
    std::string_view symbols(start, size_t(end - start));
    // In "use :=." the last symbol ends the sentence.
    if (symbols.size() > 2 && is_among(end[-1], ".:") && end[-1] != end[-2] && is_space_at(end))
      symbols.remove_suffix(1);
    if (symbols.size() > kLongestOperator || symbols == "://") return;
    if (symbols.size() == 1) {
      // One symbol is an operator only where it stands alone, and is not a dash or a stop.
      bool opens = is_space_before(start) || is_among(start[-1], "(\"'`");
      bool closes = is_space_at(end) || is_among(*end, ")\"'`,");
      if (!opens || !closes || is_among(*start, "-.:")) return;
    }
    emit(start, start + symbols.size(), Role::kOperator);
  }

  // {{, [[, [] or {% between spaces. Other brackets only separate words.
  bool is_bracket_operator(const char* at) const {
    return (flags_at(at) | flags_at(at + 1)) & kBracket &&
           flags_at(at + 1) & (kSymbol | kBracket) && is_space_before(at) && is_space_at(at + 2);
  }

  __attribute__((noinline)) const char* read_bracket(const char* at) {
    if (!is_bracket_operator(at)) return at + 1;
    emit(at, at + 2, Role::kOperator);
    return at + 2;
  }

  const char* after_symbols(const char* at) const {
    if (at == end_ || (*at != '+' && *at != '#') || !(flags_at(at - 1) & (kLower | kUpper)))
      return at;
    if (*at == '#') return flags_at(at + 1) & kInWord ? at : at + 1;
    return at + 1 < end_ && at[1] == '+' ? at + 2 : at;
  }

  // The first byte before `end` that lies in a range, or else `end`.
  const char* find_between(const char* at, const char* end, u8 first, u8 last) const {
    for (; at < end && end_ - at >= 16; at += 16)
      if (u64 found = bits_of(are_between(load<ByteLanes>(at), first, last)))
        return std::min(end, at + __builtin_ctzll(found));
    while (at < end && (u8(*at) < first || u8(*at) > last)) ++at;
    return std::min(end, at);
  }

  void emit_underscored(const char* start, const char* end) {
    auto is_letter = [](char byte) { return byte != '_'; };
    const char* part = std::find_if(start, end, is_letter);
    if (part != end) emit(start, end, Role::kWhole);
    while (part != end) {
      const char* part_end = find_between(part, end, '_', '_');
      emit(part, part_end, Role::kWord);
      emit_case_parts(part, part_end);
      ++position_;
      part = std::find_if(part_end, end, is_letter);
    }
  }

  void emit_case_parts(const char* start, const char* end) {
    if (size_t(end - start) > kLongestSplit) return;
    const char* part = start;
    for (const char* at = start; (at = find_between(at + 1, end, 'A', 'Z')) != end;) {
      if (!starts_part(at, end)) continue;
      if (at - part > 1) emit(part, at, Role::kPart);
      part = at;
    }
    if (part != start && end - part > 1) emit(part, end, Role::kPart);
  }

  // Persian sets a word's affixes apart with a zero-width non-joiner.
  __attribute__((noinline)) void emit_unjoined_parts(const char* start, const char* end) {
    constexpr std::string_view kNonJoiner = "\xE2\x80\x8C";
    if (u8(*start) < 0xD8 || u8(*start) > 0xDB) return;  // not in the Arabic script
    std::string_view word(start, size_t(end - start));
    if (word.find(kNonJoiner) == word.npos) return;
    for (size_t first = 0, last; first < word.size(); first = last + kNonJoiner.size()) {
      last = std::min(word.find(kNonJoiner, first), word.size());
      if (last > first) emit(start + first, start + last, Role::kPart);
    }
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
  // Where the latest word, dotted name and hyphenated name end.
  const char *word_end_ = nullptr, *dotted_end_ = nullptr, *hyphenated_end_ = nullptr;
  u32 position_ = 0, gaps_ = 0;
  bool wanted_ = true;
};

}  // namespace freshdex
