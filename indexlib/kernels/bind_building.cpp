#include <deque>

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

void add_text(Inverter& inverter, Field field, const std::vector<StringBuffers>& arrays,
              bool has_pieces) {
  std::deque<View> views;
  std::vector<Strings> sources;
  for (const StringBuffers& array : arrays)
    sources.push_back(strings_in(array, inverter.batch_size(), views));
  GilRelease released;
  inverter.add_text(field, sources, has_pieces);
}

void add_property(Inverter& inverter, u8 mark, nb::handle starts, const StringBuffers& array) {
  std::deque<View> views;
  const auto* offsets = offsets_in(views.emplace_back(starts), inverter.batch_size(), kEnd);
  Strings values = strings_in(array, size_t(offsets[inverter.batch_size()]), views);
  GilRelease released;
  inverter.add_property(mark, offsets, values);
}

// The lexicon's sections, by name.
nb::dict finish(Inverter& inverter) {
  LexiconWriter lexicon;
  {
    GilRelease released;
    lexicon = inverter.finish();
  }
  // In small parts, which fit where the token streams were.
  auto copy = [](const Bytes& bytes) {
    constexpr size_t kPart = 1 << 16;
    nb::list parts;
    for (size_t start = 0; start < bytes.size(); start += kPart)
      parts.append(nb::bytes(bytes.data() + start, std::min(kPart, bytes.size() - start)));
    return parts;
  };
  nb::dict sections;
  sections["directory"] = copy(lexicon.directory);
  sections["keys"] = copy(lexicon.keys);
  sections["records"] = copy(lexicon.records);
  sections["filter"] = copy(lexicon.filter);
  return sections;
}

// Of a body that is given in parts.
nb::bytes page_checksums(const std::vector<nb::object>& parts) {
  std::deque<View> views(parts.begin(), parts.end());
  std::vector<u64> sums;
  {
    GilRelease released;
    Bytes page;
    for (const View& view : views)
      for (const u8 *at = view.data(), *end = at + view.size(); at != end;) {
        size_t size = std::min(kCheckedPage - page.size(), size_t(end - at));
        if (size < kCheckedPage) page.append(at, size);
        if (size == kCheckedPage || page.size() == kCheckedPage) {
          sums.push_back(checksum(page.size() ? page.data() : at, kCheckedPage));
          page.clear();
        }
        at += size;
      }
    if (page.size()) sums.push_back(checksum(page.data(), page.size()));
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
  nb::enum_<Field>(module, "TextField")
      .value("text", kText)
      .value("title", kTitle)
      .value("url", kUrl)
      .value("heading", kHeading)
      .value("emphasis", kEmphasis)
      .value("meta", kMeta)
      .value("anchor", kAnchor);
  nb::class_<Inverter>(module, "Inverter")
      .def(nb::init<>())
      .def("add_documents",
           [](Inverter& inverter, nb::handle tags) {
             View view(tags);
             inverter.add_documents({view.data(), view.data() + view.size()});
           })
      .def("add_text", add_text, nb::arg("field"), nb::arg("sources"), nb::arg("has_pieces"))
      .def("add_property", add_property)
      .def("tokens", &Inverter::tokens, WithoutGil())
      .def("set_terms", &Inverter::set_terms, WithoutGil())
      .def("finish", finish)
      .def("lengths", [](const Inverter& inverter, Field field) {
        const std::vector<u32>& lengths = inverter.lengths(field);
        return nb::bytes(lengths.data(), 4 * lengths.size());
      });
}

}  // namespace freshdex
