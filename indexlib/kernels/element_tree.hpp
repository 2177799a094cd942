// A parsed page in flat arrays, so that an element's descendants and its text are each one range.
//
//   markup     <p>  a  <b>  c  </b>  </p>
//   pieces     ""  "a"  "" "c"  ""    ""     a tag's piece is what was put before or after it
//   elements   p: pieces 0 to 5, b: pieces 2 to 4
//
// Elements are numbered in page order. A removed one keeps its number, tag and attributes.
#pragma once

#include <array>
#include <deque>
#include <optional>
#include <unordered_map>
#include <vector>

#include "lexbor.hpp"
#include "traits.hpp"

namespace freshdex {

class ElementTree {
 public:
  static constexpr u32 kNone = ~0u;
  struct Attribute {
    std::string_view name, value;
  };

  // The parser's nodes that are to be an element's children in place of its own, by address.
  using Children = std::unordered_map<std::uintptr_t, std::vector<std::uintptr_t>>;

  // The tree points into the parser's memory, which must outlive it.
  ElementTree(const Lexbor& lexbor, Lexbor::Handle root, const Children& children,
              size_t markup_size);

  u32 size() const { return u32(elements_.size()); }
  u32 end(u32 element) const { return elements_[element].end; }
  u32 original_parent(u32 element) const { return elements_[element].parent; }
  bool ends_before(u32 element, u32 other) const {
    return elements_[element].end_tag < elements_[other].end_tag;
  }
  // What was put beside it.
  std::string_view before(u32 element) const { return pieces_[elements_[element].start_tag]; }
  std::string_view after(u32 element) const { return pieces_[elements_[element].end_tag]; }

  // A removed element has none.
  u32 traits(u32 element) const { return is_removed(element) ? 0 : elements_[element].traits; }
  // Also puts a break beside a block, and a space beside what stands apart.
  void add_traits(u32 element, u32 traits);
  // Gives each remaining element the traits of its tag and class attribute.
  template <class TraitsOf>
  void classify(TraitsOf traits_of) {
    std::vector<u32> of_tag;
    for (std::string_view name : tag_names_) of_tag.push_back(traits_of(name, ""));
    for (u32 each = 0; each < size(); ++each) {
      if (is_removed(each)) continue;
      auto classes = attribute(each, "class");
      if (u32 traits = classes ? traits_of(tag(each), *classes) : of_tag[tags_[each]])
        add_traits(each, traits);
    }
  }

  // Visits an element and all within it in page order, whether or not they were removed.
  template <class Open, class Text, class Close>
  void walk(u32 top, Open open, Text text, Close close) const {
    u32 current = top, next = top + 1, piece = elements_[top].start_tag + 1;
    for (open(top);; ++piece) {
      bool descends = next < elements_[current].end;
      u32 stop = descends ? elements_[next].start_tag : elements_[current].end_tag;
      for (; piece < stop; ++piece) text(pieces_[piece]);
      if (descends) {
        open(current = next++);
      } else {
        close(current);
        if (current == top) return;
        current = elements_[current].parent;
      }
    }
  }

  std::string_view tag(u32 element) const { return tag_names_[tags_[element]]; }
  std::pair<const Attribute*, const Attribute*> attributes(u32 element) const;
  std::optional<std::string_view> attribute(u32 element, std::string_view name) const {
    if (!(attribute_bits_[element] & bit_of(name))) return std::nullopt;
    const Element& owner = elements_[element];
    for (u32 each = owner.attributes; each < owner.attributes_end; ++each)
      if (attributes_[each].name == name) return attributes_[each].value;
    return std::nullopt;
  }
  bool is_removed(u32 element) const { return elements_[element].is_removed; }

  // These give kNone where there is none, and step over what was removed.
  u32 parent(u32 element) const { return is_removed(element) ? kNone : elements_[element].parent; }
  u32 first_child(u32 element) const;
  u32 previous(u32 element) const;
  u32 next(u32 element) const;
  // Whether another element of its tag follows, with no text in between.
  bool touches_twin(u32 element) const;

  // Those of the element and its descendants that have one of the `tags` and one of the
  // attributes in `having`. Both are names between spaces, and an empty one allows any.
  struct Query {
    std::string_view tags, having = {};
    bool with_removed = false;
    size_t most = SIZE_MAX;
  };
  std::vector<u32> find(u32 element, const Query& query) const;
  // The remaining elements among these nodes of the parser, in page order.
  std::vector<u32> find(std::vector<std::uintptr_t> nodes) const;

  std::string text(u32 element) const;
  void append_text(u32 element, std::string& text) const;
  size_t text_size(u32 element) const;

  // These do nothing to a removed element. What was put beside an element outlasts it.
  void put_before(u32 element, std::string_view text);
  void put_after(u32 element, std::string_view text);
  void clear(u32 element, u32 kept = kNone);
  void remove(u32 element, u32 kept = kNone);

 private:
  struct Element {
    Lexbor::Handle node;
    u32 parent, previous, end;  // `end` is the first element that lies after it
    u32 start_tag, end_tag;     // pieces
    u32 attributes, attributes_end;
    bool is_removed;
    u32 traits = 0;
  };

  static u64 bit_of(std::string_view name) {
    return name.empty() ? 0 : u64(1) << (name.size() * 7 + u8(name[0]) * 3 + u8(name.back())) % 64;
  }
  u32 open(const Lexbor& lexbor, Lexbor::Handle node, u32 parent, u32 previous);
  void close(u32 element);
  u32 number_of_tag(const Lexbor& lexbor, Lexbor::Handle node);
  void group_by_tag();
  u32 remaining_child(u32 parent, u32 from) const;
  std::string_view joined(std::string_view first, std::string_view second);

  std::vector<Element> elements_;
  std::vector<u32> tags_;
  std::vector<std::string_view> tag_names_, pieces_;
  std::vector<u32> by_tag_, tag_starts_;  // the elements of each tag in page order, and their start
  std::array<u32, 256> known_tags_{};     // by the id of a standard tag, its number plus one
  std::unordered_map<std::uintptr_t, u32> other_tags_;
  std::unordered_map<std::string_view, u32> tag_by_name_;
  std::vector<Attribute> attributes_;
  std::vector<u64> attribute_bits_;  // for each element, the bits of its attributes' names
  std::deque<std::string> insertions_;
};

}  // namespace freshdex
