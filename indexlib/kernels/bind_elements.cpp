#include <nanobind/stl/unordered_map.h>

#include <algorithm>
#include <unordered_set>

#include "bindings.hpp"
#include "converting.hpp"
#include "page_writer.hpp"

namespace freshdex {
namespace {

using namespace nb::literals;
using Names = std::string_view;

struct OwnedTree : ElementTree {
  OwnedTree(const Lexbor& lexbor, nb::object root, const Children& children, size_t markup_size)
      : ElementTree(lexbor, reinterpret_cast<void*>(nb::cast<std::uintptr_t>(root.attr("mem_id"))),
                    children, markup_size),
        parsed(std::move(root)) {}
  nb::object parsed;
};

struct Node {
  std::shared_ptr<OwnedTree> tree;
  u32 number;

  std::optional<Node> other(u32 element) const {
    return element == ElementTree::kNone ? std::nullopt : std::optional(Node{tree, element});
  }
  std::vector<Node> others(const std::vector<u32>& elements) const {
    std::vector<Node> nodes;
    nodes.reserve(elements.size());
    for (u32 element : elements) nodes.push_back({tree, element});
    return nodes;
  }
};

// Makes a method of the tree one of the node.
template <auto method, class... Arguments>
auto on_node(const Node& node, Arguments... arguments) {
  ElementTree& tree = *node.tree;
  return (tree.*method)(node.number, arguments...);
}

template <auto method>
std::optional<Node> relative(const Node& node) {
  return node.other(on_node<method>(node));
}

// Gives elements' texts as single lines, each until the next is asked for.
class LineReader {
 public:
  explicit LineReader(const ElementTree& tree) : tree_(tree) {}

  std::string_view operator()(u32 element) {
    text_.clear();
    tree_.append_text(element, text_);
    join_blocks(text_, ' ', line_);
    return line_;
  }

 private:
  const ElementTree& tree_;
  std::string text_, line_;
};

u64 hash_of(std::string_view text, u64 earlier = 0) {
  return (text.empty() ? 1 : std::hash<std::string_view>()(text)) + earlier * 0x9E3779B97F4A7C15ull;
}

// A site's pages repeat their classes, so Python is seldom asked about one twice.
class ClassCache {
 public:
  template <class Ask>
  u32 get(u64 key, Ask ask) {
    Entry& entry = entries_[key % kEntries];
    if (entry.key != key) {
      u32 answer = ask();
      entry = {key, answer};
    }
    return entry.answer;
  }

 private:
  static constexpr size_t kEntries = 1 << 15;
  struct Entry {
    u64 key;
    u32 answer;
  };
  std::vector<Entry> entries_ = std::vector<Entry>(kEntries);
};

template <char separator>
std::string tidy_text(const Node& node) {
  return join_blocks(node.tree->text(node.number), separator);
}

void bind_structure(nb::class_<Node>& type) {
  auto equal = [](const Node& a, const Node& b) {
    return a.number == b.number && a.tree == b.tree;
  };
  type.def("__eq__", equal, nb::is_operator())
      .def("__hash__", [](const Node& node) { return node.number; })
      .def_prop_ro("tag", &on_node<&ElementTree::tag>)
      .def_prop_ro("is_removed", &on_node<&ElementTree::is_removed>)
      .def_prop_ro("touches_twin", &on_node<&ElementTree::touches_twin>)
      .def_prop_ro("first_child", &relative<&ElementTree::first_child>)
      .def_prop_ro("previous", &relative<&ElementTree::previous>)
      .def_prop_ro("next", &relative<&ElementTree::next>);
  type.def("get", [](const Node& node, std::string_view name) {
    return node.tree->attribute(node.number, name).value_or("");
  });
  type.def_prop_ro("attributes", [](const Node& node) {
    nb::dict attributes;
    for (auto [each, end] = node.tree->attributes(node.number); each != end; ++each)
      attributes[nb::cast(each->name)] = each->value;
    return attributes;
  });
  type.def("ancestors", [](const Node& node) {
    std::vector<Node> ancestors;
    for (u32 each = node.number; (each = node.tree->parent(each)) != ElementTree::kNone;)
      ancestors.push_back({node.tree, each});
    return ancestors;
  });
}

// Finds the runs of ASCII letters that begin with one of the prefixes, which are in lower case.
class WordStarts {
 public:
  explicit WordStarts(const std::vector<std::string_view>& prefixes) : prefixes_(prefixes) {
    for (std::string_view prefix : prefixes) initials_ |= prefix.empty() ? 0 : bit_of(prefix[0]);
  }

  bool occur_in(std::string_view text) const {
    auto same = [](char lower, char c) { return lower == (c | 0x20); };
    for (size_t at = 0; at < text.size(); ++at) {
      if (!(initials_ & bit_of(text[at])) || (at && bit_of(text[at - 1]))) continue;
      for (std::string_view prefix : prefixes_)
        if (prefix.size() <= text.size() - at &&
            std::equal(prefix.begin(), prefix.end(), text.begin() + at, same))
          return true;
    }
    return false;
  }

 private:
  static u32 bit_of(char c) { return u8((c | 0x20) - 'a') < 26 ? 1u << (c & 31) : 0; }

  const std::vector<std::string_view>& prefixes_;
  u32 initials_ = 0;
};

std::vector<Node> find_named(const Node& node, Names tags,
                             const std::vector<std::string_view>& prefixes) {
  std::vector<Node> found;
  WordStarts words(prefixes);
  for (u32 element : node.tree->find(node.number, {tags})) {
    if (words.occur_in(node.tree->attribute(element, "class").value_or("")) ||
        words.occur_in(node.tree->attribute(element, "id").value_or("")))
      found.push_back({node.tree, element});
  }
  return found;
}

std::vector<Node> find_by_class(const Node& node, Names tags, const nb::callable& test,
                                ClassCache& cache) {
  std::vector<Node> found;
  ElementTree& tree = *node.tree;
  for (u32 element : tree.find(node.number, {tags})) {
    auto tag = tree.tag(element), classes = tree.attribute(element, "class").value_or("");
    auto role = tree.attribute(element, "role").value_or("");
    bool has_id = tree.attribute(element, "id").has_value();
    auto ask = [&] { return nb::cast<bool>(test(tag, classes, role, has_id)); };
    if (cache.get(hash_of(role, hash_of(classes, hash_of(tag, has_id))), ask))
      found.push_back({node.tree, element});
  }
  return found;
}

nb::list links_starting(const Node& node, const std::vector<std::string_view>& prefixes) {
  nb::list found;
  LineReader line_of(*node.tree);
  for (u32 element : node.tree->find(node.number, {"a", "href"})) {
    std::string_view line = line_of(element);
    auto starts = [&](std::string_view prefix) {
      return !prefix.empty() && line[0] == prefix[0] && line.substr(0, prefix.size()) == prefix;
    };
    if (!line.empty() && std::any_of(prefixes.begin(), prefixes.end(), starts))
      found.append(nb::make_tuple(Node{node.tree, element}, line));
  }
  return found;
}

nb::list anchors(const Node& node, Names telling) {
  nb::list found;
  ElementTree& tree = *node.tree;
  std::vector<u32> special = tree.find(node.number, {"a area", telling, true});
  std::unordered_set<u64> seen;
  LineReader line_of(tree);
  for (u32 element : tree.find(node.number, {"a area", "href", true})) {
    auto reference = tree.attribute(element, "href").value_or("");
    size_t mark = std::min(reference.find('#'), reference.size());
    auto after = reference.substr(mark, 2);
    if (after != "#/" && after != "#!") reference = reference.substr(0, mark);
    if (reference.empty()) continue;
    std::string_view line = line_of(element);
    bool is_plain = !line.empty() && !std::binary_search(special.begin(), special.end(), element);
    if (is_plain && !seen.insert(hash_of(reference, hash_of(line))).second) continue;
    found.append(nb::make_tuple(is_plain ? std::nullopt : node.other(element), reference, line));
  }
  return found;
}

void space_links(const Node& node) {
  for (u32 element : node.tree->find(node.number, {"a", "href"}))
    if (node.tree->touches_twin(element)) node.tree->put_after(element, " ");
}

size_t link_size(const Node& node) {
  size_t size = 0;
  for (u32 element : node.tree->find(node.number, {"a", "href"}))
    size += node.tree->text_size(element);
  return size;
}

void bind_finding(nb::class_<Node>& type) {
  auto find = [](const Node& node, Names tags, Names having, bool with_removed) {
    return node.others(node.tree->find(node.number, {tags, having, with_removed}));
  };
  auto first = [](const Node& node, Names tags, Names having) {
    auto found = node.tree->find(node.number, {tags, having, false, 1});
    return node.other(found.empty() ? ElementTree::kNone : found[0]);
  };
  type.def("find", find, "tags"_a = "", "having"_a = "", "with_removed"_a = false);
  type.def("find_named", &find_named).def("find_by_class", &find_by_class).def("anchors", &anchors);
  type.def("links_starting", &links_starting).def("link_size", &link_size);
  type.def("first", first, "tags"_a = "", "having"_a = "");
  type.def("among", [](const Node& node, std::vector<std::uintptr_t> addresses) {
    return node.others(node.tree->find(std::move(addresses)));
  });
}

void bind_text(nb::class_<Node>& type) {
  type.def("text", &on_node<&ElementTree::text>)
      .def("size", &on_node<&ElementTree::text_size>)
      .def("line", &tidy_text<' '>)
      .def("blocks", &tidy_text<'\n'>);
  type.def("lines", [](const Node& node, Names tags, size_t longest) {
    nb::list lines;
    LineReader line_of(*node.tree);
    for (u32 element : node.tree->find(node.number, {tags})) {
      std::string_view line = line_of(element);
      if (!line.empty() && (line.size() <= longest || trimmed_length(line) <= longest))
        lines.append(line);
    }
    return lines;
  });
}

void bind_changes(nb::class_<Node>& type) {
  type.def("put_before", &on_node<&ElementTree::put_before, std::string_view>)
      .def("put_after", &on_node<&ElementTree::put_after, std::string_view>)
      .def("clear", [](const Node& node) { node.tree->clear(node.number); });
  type.def("put_around",
           [](const Node& node, Names tags, std::string_view before, std::string_view after) {
             for (u32 element : node.tree->find(node.number, {tags})) {
               node.tree->put_before(element, before);
               if (!after.empty()) node.tree->put_after(element, after);
             }
           });
  type.def("space_links", &space_links);
  auto remove = [](const Node& node, const Node* kept) {
    bool keeps = kept && kept->tree == node.tree;
    node.tree->remove(node.number, keeps ? kept->number : ElementTree::kNone);
  };
  type.def("remove", remove, "keeping"_a.none() = nb::none());
}

void bind_traits(nb::module_& module, nb::class_<Node>& type) {
  nb::enum_<trait::Trait> traits(module, "Trait", nb::is_flag(), nb::is_arithmetic());
#define X(name) traits.value(#name, trait::name);
  FRESHDEX_TRAITS(X)
#undef X
  type.def("add_traits",
           [](const Node& node, u32 traits) { node.tree->add_traits(node.number, traits); });
  type.def("classify", [](const Node& node, const nb::callable& traits_of, ClassCache& cache) {
    node.tree->classify([&](Names tag, Names classes) {
      auto ask = [&] { return nb::cast<u32>(traits_of(tag, classes)); };
      return cache.get(hash_of(classes, hash_of(tag)), ask);
    });
  });
  type.def("find_traits", [](const Node& node, u32 traits) {
    std::vector<Node> found;
    for (u32 each = node.number; each < node.tree->end(node.number); ++each)
      if (node.tree->traits(each) & traits) found.push_back({node.tree, each});
    return found;
  });
}

nb::tuple write(const Node& root, const std::vector<Node>& content, const nb::callable& url_of,
                const nb::callable& language_of) {
  std::vector<u32> parts;
  for (const Node& part : content)
    if (part.tree == root.tree) parts.push_back(part.number);
  auto calling = [](const nb::callable& function) {
    return [&function](std::string_view given) { return nb::cast<std::string>(function(given)); };
  };
  WrittenPage page = write_page(*root.tree, parts, {calling(url_of), calling(language_of)});
  auto slice = [&](size_t start, size_t end) {
    return nb::steal(PyUnicode_DecodeUTF8(page.text.data() + start, end - start, "ignore"));
  };
  nb::list sections, withheld;
  nb::str kinds[] = {nb::str("heading"), nb::str("term"), nb::str("contents")};
  constexpr size_t kLongestHeading = 2000;
  for (const PageSection& each : page.sections) {
    size_t heading_end = std::min(each.heading_end, each.text_start + kLongestHeading);
    sections.append(nb::make_tuple(each.level, slice(each.text_start, heading_end), each.anchor,
                                   kinds[each.kind], each.is_code, each.text_start, each.text_end,
                                   each.markdown_start, each.markdown_end));
  }
  for (auto [start, end] : page.withheld) withheld.append(slice(start, end));
  return nb::make_tuple(page.text, page.markdown, sections, withheld);
}

}  // namespace

void bind_elements(nb::module_& module) {
  auto read = [](const Lexbor& lexbor, nb::object root, const ElementTree::Children& children,
                 size_t markup_size) {
    return Node{std::make_shared<OwnedTree>(lexbor, std::move(root), children, markup_size), 0};
  };
  nb::class_<Lexbor>(module, "Lexbor")
      .def(nb::init<const char*>())
      .def("read", read, "root"_a, "children"_a = ElementTree::Children(), "markup_size"_a = 0);
  nb::class_<ClassCache>(module, "ClassCache").def(nb::init<>());
  nb::class_<Node> node(module, "Node");
  bind_structure(node);
  bind_finding(node);
  bind_text(node);
  bind_changes(node);
  bind_traits(module, node);
  node.def("write", &write);
}

}  // namespace freshdex
