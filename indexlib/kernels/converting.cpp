#include "converting.hpp"

#include <vector>

#include "tokenizer.hpp"

namespace freshdex {
namespace {

bool is_odd_space(u32 code) {
  return code <= 0xA0 || code == 0x1680 || (code >= 0x2000 && code <= 0x200A) || code == 0x2028 ||
         code == 0x2029 || code == 0x202F || code == 0x205F || code == 0x3000;
}

// A soft hyphen, direction marks and the like would split a word, though a reader sees one.
bool is_invisible(u32 code) {
  return code == 0xAD || code == 0x200B || code == 0x200E || code == 0x200F || code == 0x2060 ||
         code == 0xFEFF || code == 0xFFFE || code == 0xFFFF;
}

u32 mixed(u32 value) {
  value *= 0x9E3779B1;
  value = (value ^ value >> 15) * 0x85EBCA77;
  return value ^ value >> 13;
}

// A word's hash is the sum of those of its four-byte windows, which reach into the next word.
Buffer<u32> word_hashes(std::string_view text) {
  std::string padded(text.size() + 4, ' ');
  std::transform(text.begin(), text.end(), padded.begin() + 1,
                 [](char byte) { return byte == '\n' ? ' ' : byte; });
  size_t windows = padded.size() - 3;
  Buffer<u32> hashes;
  u32 *last = hashes.room(windows), sum = mixed(load<u32>(padded.data()));
  for (size_t at = 1; at < windows; ++at) {
    bool starts_word = padded[at] == ' ' || u8(padded[at]) >= 0xE0;
    *last = sum;
    last += starts_word;
    sum = (sum & (u32(starts_word) - 1)) + mixed(load<u32>(padded.data() + at));
  }
  *last = sum;
  hashes.end_at(last + 1);
  for (u32& hash : hashes) hash = mixed(hash);
  return hashes;
}

void keep_distinct(Buffer<u32>& hashes) {
  size_t size = 16;
  while (size < 4 * hashes.size()) size *= 2;
  std::vector<u32> seen(size);
  u32* kept = hashes.data();
  for (u32 hash : hashes) {
    u32 mark = hash | 1;  // 0 is an empty slot
    size_t slot = mark >> 1 & (size - 1);
    while (seen[slot] && seen[slot] != mark) slot = (slot + 1) & (size - 1);
    *kept = hash;
    kept += !std::exchange(seen[slot], mark);
  }
  hashes.end_at(kept);
}

// Past the greatest hash it goes on from the least.
u32 band_from(const Buffer<u32>& hashes, u32 start) {
  u32 least[4] = {~0u, ~0u, ~0u, ~0u}, sum = 0;
  for (u32 hash : hashes) {
    u32 distance = hash - start;
    if (distance >= least[3]) continue;
    for (u32& nearer : least)
      if (distance < nearer) std::swap(distance, nearer);
  }
  for (size_t index = 0; index < 4; ++index) sum += least[index % hashes.size()] + start;
  return sum;
}

// The elements that a parser opens again in each block for as long as they are unclosed.
constexpr u64 packed(std::string_view name) {
  u64 letters = 0;
  for (char letter : name) letters = letters << 8 | u8(letter);
  return letters;
}
constexpr u64 kFormatting[] = {packed("a"),   packed("code"),  packed("em"),     packed("b"),
                               packed("big"), packed("font"),  packed("i"),      packed("nobr"),
                               packed("s"),   packed("small"), packed("strike"), packed("strong"),
                               packed("tt"),  packed("u")};
constexpr size_t kElementBytes = 500;

// Follows the formatting elements that are open, and the memory that copies of them take.
class OpenFormatting {
 public:
  // `tag` runs from after the "<" or "</" to the next "<".
  void read(std::string_view tag, bool closes) {
    u64 name = 0;
    size_t longest = std::min<size_t>(tag.size(), 7);
    for (size_t at = 0; at < longest && u8((tag[at] | 32) - 'a') < 26; ++at)
      name = name << 8 | u8(tag[at] | 32);
    auto kind = std::find(std::begin(kFormatting), std::end(kFormatting), name);
    if (kind == std::end(kFormatting)) return;
    std::vector<size_t>& open = sizes_[kind - kFormatting];
    // A link closes the one before it.
    if ((closes || name == packed("a")) && !open.empty()) {
      bytes_ -= open.back();
      open.pop_back();
    }
    if (!closes) bytes_ += open.emplace_back(kElementBytes + std::min(tag.find('>'), tag.size()));
  }

  size_t bytes() const { return bytes_; }

 private:
  std::vector<size_t> sizes_[std::size(kFormatting)];
  size_t bytes_ = 0;
};

// The place after the closing bracket of a link's target that starts here, or 0 if it is none.
size_t end_of_target(std::string_view markdown, size_t start) {
  size_t at = start;
  while (at < markdown.size() && u8(markdown[at] - 'a') < 26) ++at;
  if (at == start || at == markdown.size() || markdown[at] != ':') return 0;
  for (bool is_nested = false; at < markdown.size(); ++at) {
    char byte = markdown[at];
    if (u8(byte) > ')') continue;
    if (byte == ' ' || byte == '\n' || (byte == '(' && std::exchange(is_nested, true))) break;
    if (byte == ')' && !std::exchange(is_nested, false)) return at + 1;
  }
  return 0;
}

}  // namespace

std::string join_blocks(std::string_view text, char separator) {
  std::string joined;
  join_blocks(text, separator, joined);
  return joined;
}

void join_blocks(std::string_view text, char separator, std::string& joined) {
  joined.resize(text.size() + 1);
  char *first = joined.data(), *out = first;
  // Whether what was last written is a separator, or nothing is written yet.
  bool is_separated = true;
  for (const char *at = text.data(), *end = at + text.size(); at < end;) {
    char byte = *at;
    const char* start = at++;
    if (u8(byte) >= 0x7F) {
      u32 code = read_code_point(at = start, end);
      if (is_invisible(code)) continue;
      if (!is_odd_space(code)) {
        out = std::copy(start, at, out);
        is_separated = false;
        continue;
      }
      byte = ' ';
    } else if (!byte) {
      if (out != first) (is_separated ? out[-1] : *out++) = separator;
      is_separated = true;
      continue;
    }
    bool is_space = byte <= ' ';
    *out = is_space ? ' ' : byte;
    out += !(is_space & is_separated);
    is_separated = is_space;
  }
  joined.resize(size_t(out - first) - (is_separated && out != first));
}

Blank read_blank(const char*& at, const char* end) {
  if (u8(*at) <= ' ') return ++at, Blank::kSpace;
  if (u8(*at) < 0x7F) return Blank::kNone;
  const char* after = at;
  u32 code = read_code_point(after, end);
  if (!is_invisible(code) && !is_odd_space(code)) return Blank::kNone;
  at = after;
  return is_invisible(code) ? Blank::kInvisible : Blank::kSpace;
}

bool append_words(std::string& text, const char*& at, const char* end) {
  constexpr u64 kEach = 0x0101010101010101ull, kHigh = kEach * 0x80;
  const char *start = at, *next = at;
  while (next < end) {
    // Eight bytes at once, if they are printable ASCII with no two spaces in a row.
    if (end - next >= 8 && next > start) {
      u64 bytes = load<u64>(next);
      u64 pairs = (bytes ^ kEach * ' ') | (load<u64>(next - 1) ^ kEach * ' ');
      if (!((bytes | (bytes + kEach) | (bytes - kEach * ' ') | (pairs - kEach)) & kHigh)) {
        next += 8;
        continue;
      }
    }
    const char* last = std::min(next + 8, end);
    while (next < last && (u8(*next - '!') < 0x7F - '!' || (*next == ' ' && next[-1] != ' ')))
      ++next;
    if (next == last) continue;
    if (const char* probe = next; read_blank(probe, end) != Blank::kNone) break;
    read_code_point(next, end);
  }
  bool ends_in_space = next[-1] == ' ';
  text.append(start, size_t(next - start) - ends_in_space);
  at = next;
  return ends_in_space;
}

void append_without_controls(std::string& code, std::string_view piece) {
  size_t copied = 0;
  for (size_t at = 0; at < piece.size(); ++at) {
    u8 byte = u8(piece[at]);
    if (u8(byte - ' ') < 0x7F - ' ' || byte == '\n' || byte == '\t') continue;
    bool is_wide = byte == 0xC2 && at + 1 < piece.size() && u8(piece[at + 1]) < 0xA0;
    if (byte > 0x7F && !is_wide) continue;
    code.append(piece, copied, at - copied);
    at += is_wide;
    copied = at + 1;
  }
  code.append(piece.data() + copied, piece.size() - copied);
}

void append_code_text(std::string& text, std::string_view piece, size_t start) {
  for (const char *at = piece.data(), *end = at + piece.size(); at < end;) {
    const char* plain = at;
    while (at < end && (u8(*at - ' ') < 0x7F - ' ' || *at == '\t')) ++at;
    text.append(plain, size_t(at - plain));
    if (at == end) break;
    plain = at;
    Blank blank = read_blank(at, end);
    if (*plain == '\n') {
      while (text.size() > start && (text.back() == ' ' || text.back() == '\t')) text.pop_back();
      if (text.size() > start) text += '\n';
    } else if (blank == Blank::kSpace) {
      text += ' ';
    } else if (blank == Blank::kNone) {
      read_code_point(at, end);
      text.append(plain, size_t(at - plain));
    }
  }
}

size_t trimmed_length(std::string_view text) {
  auto is_blank = [](u32 code) { return code <= ' ' || (code >= 0x7F && is_odd_space(code)); };
  const char *first = text.data(), *last = first + text.size();
  for (const char* at = first; at < last && is_blank(read_code_point(at, last));) first = at;
  while (first < last) {
    const char* start = last - 1;
    while (start > first && is_continuation(*start)) --start;
    if (const char* at = start; !is_blank(read_code_point(at, last))) break;
    last = start;
  }
  return size_t(std::count_if(first, last, [](char byte) { return !is_continuation(byte); }));
}

std::string without_link_targets(std::string_view markdown) {
  std::string kept;
  kept.reserve(markdown.size());
  size_t copied = 0;
  for (size_t at = 0; (at = markdown.find("](", at)) != markdown.npos;) {
    size_t end = end_of_target(markdown, at + 2);
    if (end) kept.append(markdown, copied, at + 1 - copied), copied = end;
    at = std::max(end, at + 2);
  }
  kept.append(markdown, copied);
  return kept;
}

Features features_of(std::string_view text) {
  Buffer<u32> hashes = word_hashes(text);
  keep_distinct(hashes);
  Features features{{}, u32(hashes.size()), {}};
  for (u32 band = 0; band < 4; ++band) features.bands[band] = band_from(hashes, band << 30);
  for (u32 hash : hashes) features.parity[hash / 8 % 64] ^= u8(0x80 >> hash % 8);
  return features;
}

Nesting nesting_of(std::string_view markup) {
  Nesting nesting{};
  // Counted by the name's first letter too, since a stray end tag closes nothing.
  std::int64_t open = 0, deepest = 0, open_by_letter[256] = {}, unclosed = 0;
  OpenFormatting formatting;
  for (size_t at = markup.find('<'); at != markup.npos && at + 2 < markup.size(); ++nesting.tags) {
    bool closes = markup[at + 1] == '/';
    open_by_letter[u8(markup[at + 1 + closes])] += closes ? -1 : 1;
    deepest = std::max(deepest, open += closes ? -1 : 1);
    size_t next = markup.find('<', at + 1), gap = std::min(next, markup.size()) - at;
    nesting.squared_gaps += gap * gap;
    formatting.read(markup.substr(at + 1 + closes, gap - 1 - closes), closes);
    nesting.copied_bytes += formatting.bytes();
    at = next;
  }
  for (std::int64_t count : open_by_letter) unclosed += std::max<std::int64_t>(count, 0);
  nesting.depth = u64(std::max(deepest, unclosed));
  return nesting;
}

}  // namespace freshdex
