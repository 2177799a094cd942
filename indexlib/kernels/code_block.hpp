// Gathers one block of code as a page is walked: its lines as they are, and its classes.
#pragma once

#include "converting.hpp"
#include "element_tree.hpp"

namespace freshdex {

class CodeBlock {
 public:
  // The code is also added to `text`, the page's text.
  CodeBlock(const ElementTree& tree, std::string& text) : tree_(tree), text_(text) {}

  bool is_open() const { return element_ != ElementTree::kNone; }
  bool is(u32 element) const { return element == element_; }
  std::string_view code() const { return code_; }

  void begin(u32 element) {
    element_ = element;
    text_start_ = text_.size();
    code_.clear();
    needs_line_ = false;
    between_cells_ = tree_.traits(element) & trait::table;
  }

  // Takes the white space off the end of the text.
  void end() {
    element_ = ElementTree::kNone;
    while (text_.size() > text_start_ && u8(text_.back()) <= ' ') text_.pop_back();
  }

  // These three are for what lies within the block.
  void open(u32 element) {
    u32 traits = tree_.traits(element);
    if (traits & trait::line_break) return append("\n");
    if (traits & (trait::table | trait::cell)) between_cells_ = traits & trait::table;
    if (traits & trait::row) row_start_ = code_.size();
    needs_line_ |= tree_.before(element).find('\0') != std::string_view::npos;
  }

  void add(std::string_view piece) {
    if (!between_cells_ || piece.find_first_not_of(" \t\r\n") != piece.npos) append(piece);
  }

  void close(u32 element) {
    u32 traits = tree_.traits(element);
    if (traits & (trait::table | trait::cell)) between_cells_ = traits & trait::cell;
    // Each row is a line, even an empty one.
    if (traits & trait::row && (code_.size() == row_start_ || code_.back() != '\n')) append("\n");
    needs_line_ |= tree_.after(element).find('\0') != std::string_view::npos;
  }

  // The classes on and around a block, a line for each element. They may name its language.
  std::string classes_around(u32 block) const {
    std::string classes;
    u32 each = tree_.first_child(block);
    if (each == ElementTree::kNone || tree_.tag(each) != "code") each = block;
    for (int up = 0; up < 7 && each; ++up, each = tree_.original_parent(each)) {
      for (auto [attribute, end] = tree_.attributes(each); attribute != end; ++attribute) {
        bool is_language = attribute->name == "data-lang" || attribute->name == "data-language" ||
                           (attribute->name == "lang" && each >= block);
        if (is_language || attribute->name == "class")
          classes.append(is_language ? " language-" : " ").append(attribute->value);
      }
      if (each <= block) classes += '\n';
    }
    return classes;
  }

 private:
  void append(std::string_view piece) {
    if (std::exchange(needs_line_, false) && piece[0] != '\n' && !code_.empty() &&
        code_.back() != '\n')
      append("\n");
    append_without_controls(code_, piece);
    append_code_text(text_, piece, text_start_);
  }

  const ElementTree& tree_;
  std::string& text_;
  std::string code_;
  u32 element_ = ElementTree::kNone;
  size_t text_start_ = 0, row_start_ = 0;
  bool needs_line_ = false;     // a block within it has begun or ended
  bool between_cells_ = false;  // of a table, where spaces only lay out the markup
};

}  // namespace freshdex
