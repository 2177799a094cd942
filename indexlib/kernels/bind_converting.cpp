#include "bindings.hpp"
#include "converting.hpp"

namespace freshdex {
namespace {

std::string_view view_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

nb::str joined(const nb::str& text, char separator) {
  nb::object encoded;
  Py_ssize_t size;
  const char* data = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (!data) {  // it holds a lone surrogate
    PyErr_Clear();
    encoded = text.attr("encode")("utf-8", "replace");
  }
  auto given = data ? std::string_view(data, size_t(size)) : view_of(nb::bytes(encoded));
  std::string tidy = join_blocks(given, separator);
  return data && tidy == given ? text : nb::str(tidy.data(), tidy.size());
}

nb::list tidy_lines(const nb::iterable& blocks, size_t longest) {
  nb::list lines;
  for (nb::handle block : blocks) {
    nb::str line = joined(nb::cast<nb::str>(block), ' ');
    if (size_t size = nb::len(line); size && size <= longest) lines.append(line);
  }
  return lines;
}

}  // namespace

void bind_converting(nb::module_& module) {
  module.def("join_blocks", [](const nb::str& text) { return joined(text, '\n'); });
  module.def("one_line", [](const nb::str& text) { return joined(text, ' '); });
  module.def("tidy_lines", &tidy_lines, nb::arg("blocks"), nb::arg("longest") = SIZE_MAX);
  module.def("without_link_targets", [](const nb::bytes& markdown) {
    std::string kept = without_link_targets(view_of(markdown));
    return nb::bytes(kept.data(), kept.size());
  });
  module.def("features_of", [](const nb::bytes& text) {
    Features found = features_of(view_of(text));
    nb::bytes parity(found.parity.data(), found.parity.size());
    return nb::make_tuple(found.bands, found.count, parity);
  });
  module.def("nesting_of", [](const nb::bytes& markup) {
    Nesting found = nesting_of(view_of(markup));
    return nb::make_tuple(found.tags, found.depth, found.squared_gaps, found.copied_bytes);
  });
}

}  // namespace freshdex
