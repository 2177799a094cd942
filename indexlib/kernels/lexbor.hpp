// The functions by which lexbor lets other languages read a parsed page. They are taken from the
// copy inside selectolax, so nothing here depends on how lexbor lays out its structures.
#pragma once

#include <dlfcn.h>

#include <stdexcept>
#include <string>

#include "bytes.hpp"

namespace freshdex {

class Lexbor {
 public:
  using Handle = void*;                            // of a node or an attribute
  using Step = Handle(Handle);                     // gives null where there is none
  using Text = const char*(Handle, size_t* size);  // the bytes last as long as the page
  static constexpr int kElement = 1, kText = 3;    // the DOM's node types

  // `path` names a library that is loaded already.
  explicit Lexbor(const char* path) {
    void* library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    auto find = [&](auto*& function, const char* name) {
      void* address = library ? dlsym(library, name) : nullptr;
      if (!address) throw std::runtime_error(std::string(path) + " doesn't export " + name);
      function = reinterpret_cast<std::decay_t<decltype(function)>>(address);
    };
    find(type, "lxb_dom_node_type_noi");
    find(tag_id, "lxb_dom_node_tag_id_noi");
    find(first_child, "lxb_dom_node_first_child_noi");
    find(next, "lxb_dom_node_next_noi");
    find(first_attribute, "lxb_dom_element_first_attribute_noi");
    find(next_attribute, "lxb_dom_element_next_attribute_noi");
    find(text, "lxb_dom_node_text_content");
    find(tag, "lxb_dom_element_qualified_name");
    find(attribute_name, "lxb_dom_attr_qualified_name");
    find(attribute_value, "lxb_dom_attr_value_noi");
  }

  static std::string_view read(Text* function, Handle handle) {
    size_t size = 0;
    const char* data = function(handle, &size);
    return {data, data ? size : 0};
  }

  int (*type)(Handle);
  std::uintptr_t (*tag_id)(Handle);
  Step *first_child, *next, *first_attribute, *next_attribute;
  Text *text, *tag, *attribute_name, *attribute_value;
};

}  // namespace freshdex
