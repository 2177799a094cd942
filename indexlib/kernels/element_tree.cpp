#include "element_tree.hpp"

#include <numeric>

#include "converting.hpp"

namespace freshdex {
namespace {

constexpr size_t kMarkupPerElement = 40;   // fewer bytes than on most pages
constexpr size_t kMostReserved = 1 << 16;  // a huge page may be nearly all text

// Whether the test holds for any of the names, which lie between spaces.
template <class Test>
bool any_name(std::string_view list, Test test) {
  for (size_t start = 0, end = 0; start < list.size(); start = ++end) {
    while (end < list.size() && list[end] != ' ') ++end;
    if (test(list.substr(start, end - start))) return true;
  }
  return false;
}

}  // namespace

ElementTree::ElementTree(const Lexbor& lexbor, Lexbor::Handle root, const Children& children,
                         size_t markup_size) {
  size_t expected = std::min(markup_size / kMarkupPerElement, kMostReserved);
  elements_.reserve(expected), tags_.reserve(expected), attribute_bits_.reserve(expected);
  attributes_.reserve(expected), pieces_.reserve(3 * expected);
  // The open elements whose children are given, each with the rest of them.
  struct Given {
    u32 element;
    const std::uintptr_t *next, *end;
  };
  std::vector<Given> given;
  auto next_child = [&](u32 parent, Lexbor::Handle last) {
    if (given.empty() || given.back().element != parent) return lexbor.next(last);
    if (Given& rest = given.back(); rest.next != rest.end)
      return reinterpret_cast<Lexbor::Handle>(*rest.next++);
    given.pop_back();
    return Lexbor::Handle();
  };
  u32 parent = open(lexbor, root, kNone, kNone), previous = kNone;
  for (Lexbor::Handle node = lexbor.first_child(root); parent != kNone;) {
    if (!node) {
      close(parent);
      previous = std::exchange(parent, elements_[parent].parent);
      node = next_child(parent, elements_[previous].node);
    } else if (int type = lexbor.type(node); type == Lexbor::kElement) {
      parent = open(lexbor, node, parent, std::exchange(previous, kNone));
      auto own = children.empty() ? children.end() : children.find(std::uintptr_t(node));
      if (own == children.end()) {
        node = lexbor.first_child(node);
      } else {
        given.push_back({parent, own->second.data(), own->second.data() + own->second.size()});
        node = next_child(parent, nullptr);
      }
    } else {
      // A comment is an empty piece.
      pieces_.push_back(type == Lexbor::kText ? Lexbor::read(lexbor.text, node) : "");
      if (!pieces_.back().data()) throw std::bad_alloc();
      node = next_child(parent, node);
    }
  }
  group_by_tag();
}

u32 ElementTree::number_of_tag(const Lexbor& lexbor, Lexbor::Handle node) {
  std::uintptr_t id = lexbor.tag_id(node);
  u32& known = id < known_tags_.size() ? known_tags_[id] : other_tags_[id];
  if (!known) {
    tag_names_.push_back(Lexbor::read(lexbor.tag, node));
    known = u32(tag_names_.size());
    tag_by_name_.emplace(tag_names_.back(), known - 1);
  }
  return known - 1;
}

void ElementTree::group_by_tag() {
  tag_starts_.resize(tag_names_.size() + 1);
  for (u32 tag : tags_) ++tag_starts_[tag];
  std::partial_sum(tag_starts_.begin(), tag_starts_.end(), tag_starts_.begin());
  by_tag_.resize(size());
  for (u32 each = size(); each--;) by_tag_[--tag_starts_[tags_[each]]] = each;
}

u32 ElementTree::open(const Lexbor& lexbor, Lexbor::Handle node, u32 parent, u32 previous) {
  tags_.push_back(number_of_tag(lexbor, node));
  u32 first = u32(attributes_.size());
  for (auto each = lexbor.first_attribute(node); each; each = lexbor.next_attribute(each))
    attributes_.push_back(
        {Lexbor::read(lexbor.attribute_name, each), Lexbor::read(lexbor.attribute_value, each)});
  u64& bits = attribute_bits_.emplace_back();
  for (size_t each = first; each < attributes_.size(); ++each)
    bits |= bit_of(attributes_[each].name);
  elements_.push_back(
      {node, parent, previous, 0, u32(pieces_.size()), 0, first, u32(attributes_.size()), false});
  pieces_.emplace_back();
  return u32(elements_.size() - 1);
}

void ElementTree::close(u32 element) {
  elements_[element].end = u32(elements_.size());
  elements_[element].end_tag = u32(pieces_.size());
  pieces_.emplace_back();
}

auto ElementTree::attributes(u32 element) const -> std::pair<const Attribute*, const Attribute*> {
  const Element& owner = elements_[element];
  return {attributes_.data() + owner.attributes, attributes_.data() + owner.attributes_end};
}

void ElementTree::add_traits(u32 element, u32 traits) {
  if (is_removed(element)) return;
  Element& owner = elements_[element];
  u32 added = traits & ~owner.traits;
  owner.traits |= traits;
  auto put = [&](u32 piece, std::string_view text) {
    pieces_[piece] = pieces_[piece].empty() ? text : joined(pieces_[piece], text);
  };
  if (added & (trait::block | trait::line_break)) put(owner.start_tag, {"\0", 1});
  if (added & trait::block) put(owner.end_tag, {"\0", 1});
  if (added & trait::apart) put(owner.start_tag, " "), put(owner.end_tag, " ");
  if (added & trait::spreads)
    for (u32 child = first_child(element); child != kNone; child = next(child))
      add_traits(child, trait::apart);
}

u32 ElementTree::remaining_child(u32 parent, u32 from) const {
  if (parent == kNone) return kNone;
  for (u32 child = from; child < elements_[parent].end; child = elements_[child].end)
    if (!is_removed(child)) return child;
  return kNone;
}

u32 ElementTree::first_child(u32 element) const { return remaining_child(element, element + 1); }

u32 ElementTree::next(u32 element) const {
  return remaining_child(parent(element), elements_[element].end);
}

u32 ElementTree::previous(u32 element) const {
  if (is_removed(element)) return kNone;
  do element = elements_[element].previous;
  while (element != kNone && is_removed(element));
  return element;
}

bool ElementTree::touches_twin(u32 element) const {
  if (is_removed(element)) return false;
  for (u32 last = element, after; (after = elements_[last].end) < elements_.size(); last = after) {
    u32 end = elements_[last].end_tag, start = elements_[after].start_tag;
    if (start != end + 1 || !pieces_[end].empty() || !pieces_[start].empty()) break;
    if (!is_removed(after)) return tags_[after] == tags_[element];
  }
  return false;
}

std::vector<u32> ElementTree::find(u32 element, const Query& query) const {
  u64 wanted = 0;  // rules out most elements by one bit
  any_name(query.having, [&](std::string_view name) { return wanted |= bit_of(name), false; });
  auto matches = [&](u32 each) {
    auto has = [&](std::string_view name) { return attribute(each, name).has_value(); };
    if (wanted && !(attribute_bits_[each] & wanted && any_name(query.having, has))) return false;
    return query.with_removed || !is_removed(each);
  };
  std::vector<u32> found;
  u32 end = elements_[element].end;
  if (query.tags.empty()) {
    for (u32 each = element; each < end && found.size() < query.most; ++each)
      if (matches(each)) found.push_back(each);
    return found;
  }
  any_name(query.tags, [&](std::string_view name) {
    auto tag = tag_by_name_.find(name);
    if (tag == tag_by_name_.end()) return false;
    const u32* each = &by_tag_[tag_starts_[tag->second]];
    const u32* last = by_tag_.data() + tag_starts_[tag->second + 1];
    size_t before = found.size();
    each = std::lower_bound(each, last, element);
    for (; each < last && *each < end && found.size() - before < query.most; ++each)
      if (matches(*each)) found.push_back(*each);
    if (before) std::inplace_merge(found.begin(), found.begin() + before, found.end());
    return false;
  });
  found.erase(std::unique(found.begin(), found.end()), found.end());  // a tag may be named twice
  found.resize(std::min(found.size(), query.most));
  return found;
}

std::vector<u32> ElementTree::find(std::vector<std::uintptr_t> nodes) const {
  std::sort(nodes.begin(), nodes.end());
  std::vector<u32> found;
  for (u32 each = 0; each < elements_.size(); ++each) {
    auto node = reinterpret_cast<std::uintptr_t>(elements_[each].node);
    if (!is_removed(each) && std::binary_search(nodes.begin(), nodes.end(), node))
      found.push_back(each);
  }
  return found;
}

std::string ElementTree::text(u32 element) const {
  std::string text;
  append_text(element, text);
  return text;
}

void ElementTree::append_text(u32 element, std::string& text) const {
  if (is_removed(element)) return;
  for (u32 piece = elements_[element].start_tag + 1; piece < elements_[element].end_tag; ++piece)
    if (!pieces_[piece].empty()) text += pieces_[piece];
}

size_t ElementTree::text_size(u32 element) const {
  size_t size = 0;
  if (is_removed(element)) return size;
  for (u32 piece = elements_[element].start_tag + 1; piece < elements_[element].end_tag; ++piece)
    if (!pieces_[piece].empty()) size += trimmed_length(pieces_[piece]);
  return size;
}

std::string_view ElementTree::joined(std::string_view first, std::string_view second) {
  // Most are the same break, again and again.
  if (first.empty() && !insertions_.empty() && insertions_.back() == second)
    return insertions_.back();
  return insertions_.emplace_back(first).append(second);
}

void ElementTree::put_before(u32 element, std::string_view text) {
  std::string_view& piece = pieces_[elements_[element].start_tag];
  if (!is_removed(element)) piece = joined(piece, text);
}

void ElementTree::put_after(u32 element, std::string_view text) {
  std::string_view& piece = pieces_[elements_[element].end_tag];
  if (!is_removed(element)) piece = joined(piece, text);
}

void ElementTree::clear(u32 element, u32 kept) {
  if (is_removed(element)) return;
  const Element& outer = elements_[element];
  for (u32 each = element + 1; each < outer.end; ++each) {
    if (each == kept)
      each = elements_[kept].end - 1;
    else
      elements_[each].is_removed = true;
  }
  for (u32 piece = outer.start_tag + 1; piece < outer.end_tag; ++piece) {
    if (kept != kNone && piece == elements_[kept].start_tag)
      piece = elements_[kept].end_tag;
    else
      pieces_[piece] = {};
  }
}

void ElementTree::remove(u32 element, u32 kept) {
  clear(element, kept);
  elements_[element].is_removed = true;
}

}  // namespace freshdex
