#include "bindings.hpp"
#include "converting.hpp"
#include "element_tree.hpp"

namespace freshdex {
namespace {

using namespace nb::literals;
using Names = std::string_view;

struct OwnedTree : ElementTree {
  OwnedTree(const Lexbor& lexbor, nb::object root)
      : ElementTree(lexbor, reinterpret_cast<void*>(nb::cast<std::uintptr_t>(root.attr("mem_id")))),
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

void bind_structure(nb::class_<Node>& type) {
  type.def("__hash__", [](const Node& node) { return node.number; })
      .def(
          "__eq__",
          [](const Node& a, const Node& b) { return a.number == b.number && a.tree == b.tree; },
          nb::is_operator())
      .def_prop_ro("tag", [](const Node& node) { return node.tree->tag(node.number); })
      .def_prop_ro("is_removed",
                   [](const Node& node) { return node.tree->is_removed(node.number); })
      .def_prop_ro("touches_twin",
                   [](const Node& node) { return node.tree->touches_twin(node.number); })
      .def_prop_ro("first_child",
                   [](const Node& node) { return node.other(node.tree->first_child(node.number)); })
      .def_prop_ro("previous",
                   [](const Node& node) { return node.other(node.tree->previous(node.number)); })
      .def_prop_ro("next",
                   [](const Node& node) { return node.other(node.tree->next(node.number)); });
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

void bind_finding(nb::class_<Node>& type) {
  auto find = [](const Node& node, Names tags, Names having, bool with_removed) {
    return node.others(node.tree->find(node.number, {tags, having, with_removed}));
  };
  auto first = [](const Node& node, Names tags, Names having) {
    auto found = node.tree->find(node.number, {tags, having, false, 1});
    return node.other(found.empty() ? ElementTree::kNone : found[0]);
  };
  type.def("find", find, "tags"_a = "", "having"_a = "", "with_removed"_a = false);
  type.def("first", first, "tags"_a = "", "having"_a = "");
  type.def("among", [](const Node& node, std::vector<std::uintptr_t> addresses) {
    return node.others(node.tree->find(std::move(addresses)));
  });
}

void bind_text(nb::class_<Node>& type) {
  type.def("text", [](const Node& node) { return node.tree->text(node.number); })
      .def("line", [](const Node& node) { return join_blocks(node.tree->text(node.number), ' '); })
      .def("blocks",
           [](const Node& node) { return join_blocks(node.tree->text(node.number), '\n'); })
      .def("size", [](const Node& node) { return node.tree->text_size(node.number); });
  type.def("lines", [](const Node& node, Names tags, size_t longest) {
    nb::list lines;
    for (u32 element : node.tree->find(node.number, {tags})) {
      std::string line = join_blocks(node.tree->text(element), ' ');
      if (!line.empty() && trimmed_length(line) <= longest) lines.append(line);
    }
    return lines;
  });
}

void bind_changes(nb::class_<Node>& type) {
  type.def("put_before", [](const Node& node,
                            std::string_view text) { node.tree->put_before(node.number, text); })
      .def("put_after",
           [](const Node& node, std::string_view text) { node.tree->put_after(node.number, text); })
      .def("clear", [](const Node& node) { node.tree->clear(node.number); });
  type.def("put_around",
           [](const Node& node, Names tags, std::string_view before, std::string_view after) {
             for (u32 element : node.tree->find(node.number, {tags})) {
               node.tree->put_before(element, before);
               if (!after.empty()) node.tree->put_after(element, after);
             }
           });
  auto remove = [](const Node& node, const Node* kept) {
    bool keeps = kept && kept->tree == node.tree;
    node.tree->remove(node.number, keeps ? kept->number : ElementTree::kNone);
  };
  type.def("remove", remove, "keeping"_a.none() = nb::none());
}

}  // namespace

void bind_elements(nb::module_& module) {
  nb::class_<Lexbor>(module, "Lexbor")
      .def(nb::init<const char*>())
      .def("read", [](const Lexbor& lexbor, nb::object root) {
        return Node{std::make_shared<OwnedTree>(lexbor, std::move(root)), 0};
      });
  nb::class_<Node> node(module, "Node", nb::pooled(4096));
  bind_structure(node);
  bind_finding(node);
  bind_text(node);
  bind_changes(node);
}

}  // namespace freshdex
