#include "bindings.hpp"
#include "inverter.hpp"
#include "tokenizer.hpp"

namespace freshdex {
namespace {

// Offsets and data of an Arrow array of large strings.
using StringBuffers = std::pair<nb::object, nb::object>;

const std::int64_t* offsets_in(const View& view, size_t count, size_t most) {
  const auto* offsets = view.data<std::int64_t>();
  if (view.size() < 8 * (count + 1) || size_t(offsets[count]) > most)
    throw std::invalid_argument("the offsets don't fit the array");
  return offsets;
}

Strings strings_in(const StringBuffers& buffers, size_t count, std::deque<View>& views) {
  const View &offsets = views.emplace_back(buffers.first),
             &data = views.emplace_back(buffers.second);
  return {offsets_in(offsets, count, data.size()), data.data<char>(),
          data.data<char>() + data.size()};
}

void add_text(Inverter& inverter, u8 field, const std::vector<StringBuffers>& arrays, bool pieces) {
  if (field >= kFields) throw std::invalid_argument("no such field");
  std::deque<View> views;
  std::vector<Strings> sources;
  for (const StringBuffers& array : arrays)
    sources.push_back(strings_in(array, inverter.documents(), views));
  nb::gil_scoped_release released;
  inverter.add_text(Field(field), sources, pieces);
}

void add_property(Inverter& inverter, u8 mark, nb::handle starts, const StringBuffers& array) {
  std::deque<View> views;
  const auto* offsets = offsets_in(views.emplace_back(starts), inverter.documents(), kEnd);
  Strings values = strings_in(array, size_t(offsets[inverter.documents()]), views);
  nb::gil_scoped_release released;
  inverter.add_property(mark, offsets, values);
}

nb::tuple finish(Inverter& inverter) {
  LexiconWriter lexicon;
  {
    nb::gil_scoped_release released;
    lexicon = inverter.finish();
  }
  auto copy = [](const Bytes& bytes) { return nb::bytes(bytes.data(), bytes.size()); };
  return nb::make_tuple(copy(lexicon.directory), copy(lexicon.keys), copy(lexicon.records));
}

nb::bytes page_checksums(nb::handle body) {
  View view(body);
  std::vector<u64> sums(pages_in(view.size()));
  {
    nb::gil_scoped_release released;
    for (size_t page = 0; page < sums.size(); ++page)
      sums[page] = page_checksum(view.data(), view.size(), page);
  }
  return nb::bytes(sums.data(), 8 * sums.size());
}

nb::list tokenize(std::string_view text) {
  nb::list tokens;
  Tokenizer([&](std::string_view token, u32 position, Role role) {
    tokens.append(nb::make_tuple(nb::str(token.data(), token.size()), position, int(role)));
    return true;
  }).read(text);
  return tokens;
}

}  // namespace

void bind_building(nb::module_& module) {
  module.def("tokenize", tokenize);
  module.def("page_checksums", page_checksums);
  nb::class_<Inverter>(module, "Inverter")
      .def("__init__",
           [](Inverter* self, nb::handle tags) {
             View view(tags);
             new (self) Inverter({view.data(), view.data() + view.size()});
           })
      .def("add_text", add_text)
      .def("add_property", add_property)
      .def("tokens", &Inverter::tokens, WithoutGil())
      .def("set_terms", &Inverter::set_terms, WithoutGil())
      .def("finish", finish)
      .def("lengths", [](const Inverter& inverter, u8 field) {
        const std::vector<u32>& lengths = inverter.lengths(Field(field));
        return nb::bytes(lengths.data(), 4 * lengths.size());
      });
}

}  // namespace freshdex
