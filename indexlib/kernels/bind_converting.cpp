#include "bindings.hpp"
#include "converting.hpp"

namespace freshdex {
namespace {

std::string_view view_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

// Python keeps the UTF-8 that it is asked for in this way, so a text is encoded only once.
class Utf8 {
 public:
  explicit Utf8(const nb::str& text) {
    Py_ssize_t size;
    if (const char* data = PyUnicode_AsUTF8AndSize(text.ptr(), &size)) {
      bytes = {data, size_t(size)};
    } else {  // it holds a lone surrogate
      PyErr_Clear();
      mended_ = text.attr("encode")("utf-8", "replace");
      bytes = view_of(nb::borrow<nb::bytes>(mended_));
    }
  }
  bool is_exact() const { return !mended_.is_valid(); }

  std::string_view bytes;

 private:
  nb::object mended_;
};

nb::bytes as_bytes(std::string_view bytes) { return nb::bytes(bytes.data(), bytes.size()); }

nb::str joined(const nb::str& text, char separator) {
  Utf8 given(text);
  std::string tidy = join_blocks(given.bytes, separator);
  return given.is_exact() && tidy == given.bytes ? text : nb::str(tidy.data(), tidy.size());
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
  module.def("utf8_of", [](const nb::str& text) { return as_bytes(Utf8(text).bytes); });
  module.def("is_utf8", [](const nb::bytes& bytes) { return is_utf8(view_of(bytes)); });
  module.def("without_link_targets", [](const nb::str& markdown) {
    return as_bytes(without_link_targets(Utf8(markdown).bytes));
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
