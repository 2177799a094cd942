// The byte loops of converting a page. The Python modules that call them say what they are for.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "bytes.hpp"

namespace freshdex {

// A line for each block that holds any text, with single spaces and no control characters.
// NUL separates the blocks, and is written as `separator`.
std::string join_blocks(std::string_view text, char separator);
void join_blocks(std::string_view text, char separator, std::string& joined);

enum class Blank { kNone, kSpace, kInvisible };

// Moves past a character that is white space, a control character or invisible, and past no other.
Blank read_blank(const char*& at, const char* end);

// Adds words and the single spaces between them, up to any other blank or the end. Returns whether
// it read a space after the last word, which it doesn't add.
bool append_words(std::string& text, const char*& at, const char* end);

// Adds code as it is, less any control characters but tabs and line feeds.
void append_without_controls(std::string& code, std::string_view piece);

// Adds code to a page's text, in which its block begins at `start`. Indentation stays, but not
// empty lines at the start, white space at a line's end, or invisible characters.
void append_code_text(std::string& text, std::string_view piece, size_t start);

// The number of characters, less the white space and control characters at both ends.
size_t trimmed_length(std::string_view text);

// Markdown with only the "]" of each "](scheme:...)". A target may hold pairs of round brackets.
std::string without_link_targets(std::string_view markdown);

struct Features {
  std::array<u32, 4> bands;  // each the sum of the four least hashes from a quarter's start on
  u32 count;
  std::array<u8, 64> parity;
};

// Of the distinct hashes of the text's words, each with the first bytes of the next.
Features features_of(std::string_view text);

struct Nesting {
  u64 tags, depth, squared_gaps;
  u64 copied_bytes;  // if the unclosed <b>, <font> and the like were copied at every tag
};

// A quick upper estimate, from each "<" and the bytes after it.
Nesting nesting_of(std::string_view markup);

}  // namespace freshdex
