#include "bindings.hpp"
#include "converting.hpp"

namespace freshdex {
namespace {

std::string_view view_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

}  // namespace

void bind_converting(nb::module_& module) {
  module.def("join_blocks", [](const nb::bytes& text) { return join_blocks(view_of(text)); });
  module.def("features_of", [](const nb::bytes& text) {
    Features found = features_of(view_of(text));
    nb::bytes parity(found.parity.data(), found.parity.size());
    return nb::make_tuple(found.bands, found.count, parity);
  });
  module.def("nesting_of", [](const nb::bytes& markup) {
    Nesting found = nesting_of(view_of(markup));
    return nb::make_tuple(found.tags, found.depth, found.squared_gaps);
  });
}

}  // namespace freshdex
