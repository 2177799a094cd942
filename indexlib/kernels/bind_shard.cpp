#include "bind_shard.hpp"

#include "copies.hpp"
#include "document_sets.hpp"

namespace freshdex {
namespace {

struct MappedFile {
  MappedFile(nb::handle memory, size_t body_size, size_t page_size, const std::string& name)
      : view(memory), checked(view.data(), body_size, page_size, name) {
    if (view.size() < body_size + 8 * pages_in(body_size, page_size)) throw Damaged(name);
  }
  View view;
  CheckedFile checked;
};

void add_segment(Shard& shard, const nb::dict& sections, u32 first, u32 documents, u32 live,
                 u32 tags, const StoredRecords& stored) {
  auto section = [&](const std::string& name) { return section_named(sections, name); };
  auto lexicon = [&](const std::string& name) {
    return Lexicon(section(name + ".directory"), section(name + ".keys"),
                   section(name + ".records"), section(name + ".filter"));
  };
  std::array<Column, kFields> lengths;
  for (u32 field = 0; field < kFields; ++field)
    lengths[field] = Column(section("lengths." + std::to_string(field)));
  Section pageranks = section("pageranks"), first_change = section("changes.first");
  // In format 1 only the high half of each is the key's.
  Section keys = section(sections.contains("keys") ? "keys" : "stamps");
  shard.segments.push_back({first,
                            documents,
                            live,
                            tags,
                            lexicon("words"),
                            lexicon("anchors"),
                            lengths,
                            Column(section("profiles")),
                            Column(section("dates")),
                            keys,
                            section("live").whole(),
                            pageranks.whole(),
                            pageranks.size > sizeof(float) ? u32(sizeof(float)) : 0,
                            section("grouped").whole(),
                            Column(section("groups")),
                            Column(section("places")),
                            sections.contains("masked"),
                            section("outline.starts"),
                            section("outline.stretches"),
                            Column(section("dates.seconds")),
                            first_change.size ? load<u64>(first_change.span(0, 8)) : 0,
                            Column(section("changes.low")),
                            Column(section("changes.high")),
                            stored});
}

DocumentSet with_profile(const Shard& shard, const std::vector<std::vector<bool>>& wanted) {
  return select(shard, [&](size_t index, const Segment& segment, u32 document) {
    return wanted.at(index).at(segment.profiles[document]);
  });
}

DocumentSet with_date(const Shard& shard, u32 first, u32 last) {
  return select(shard, [&](size_t, const Segment& segment, u32 document) {
    return first <= segment.dates[document] && segment.dates[document] <= last;
  });
}

DocumentSet with_numbers(const Shard& shard, const std::vector<u32>& numbers,
                         const DocumentSet* others) {
  DocumentSet set = others ? *others : DocumentSet{std::vector<Bits>(shard.segments.size())};
  for (u32 number : numbers) {
    auto [index, document] = locate(shard, number);
    set.segments.at(index).resize(words_for(shard.segments[index].documents));
    set_bit(set.segments[index].data(), document);
  }
  return set;
}

u64 count(const Shard& shard, const DocumentSet& set, const DocumentSet* hidden) {
  u64 total = 0;
  for_each_visible(shard, set, hidden,
                   [&](size_t, u32, u64 bits) { total += u64(__builtin_popcountll(bits)); });
  return total;
}

auto count_profiles(const Shard& shard, const DocumentSet& set, const DocumentSet* hidden) {
  std::vector<std::vector<u32>> counts(shard.segments.size());
  for_each_visible(shard, set, hidden, [&](size_t index, u32 first, u64 bits) {
    for_each_bit(bits, first, [&](u32 document) {
      u32 profile = shard.segments[index].profiles[document];
      if (profile >= counts[index].size()) counts[index].resize(size_t(profile) + 1);
      ++counts[index][profile];
    });
  });
  return counts;
}

std::vector<u32> numbers(const Shard& shard, const DocumentSet& set, const DocumentSet* hidden) {
  std::vector<u32> found;
  for_each_visible(shard, set, hidden, [&](size_t index, u32 first, u64 bits) {
    for_each_bit(bits, shard.segments[index].first_number + first,
                 [&](u32 number) { found.push_back(number); });
  });
  return found;
}

// For each segment, a bit for each visible document of the set.
nb::list flags(const Shard& shard, const DocumentSet& set, const DocumentSet* hidden) {
  std::vector<Bits> visible;
  for (const Segment& segment : shard.segments) visible.emplace_back(words_for(segment.documents));
  for_each_visible(shard, set, hidden,
                   [&](size_t index, u32 first, u64 bits) { visible[index][first / 64] = bits; });
  nb::list found;
  for (const Bits& bits : visible) found.append(nb::bytes(bits.data(), 8 * bits.size()));
  return found;
}

// Where a document lies, and the numbers that its segment keeps for it.
struct DocumentRow {
  size_t segment;
  u32 row, number, profile, day, group;
  float pagerank;
  u64 changed;
};

std::vector<DocumentRow> rows(const Shard& shard, const std::vector<u32>& numbers,
                              const DocumentSet* hidden) {
  std::vector<DocumentRow> found;
  found.reserve(numbers.size());
  for (u32 number : numbers) {
    auto [index, row] = locate(shard, number);
    const Segment& segment = shard.segments[index];
    if (shard.is_visible(index, row, hidden))
      found.push_back({index, row, number, segment.profiles[row], segment.dates[row],
                       segment.grouped ? segment.groups[row] : 0, segment.pagerank(row),
                       segment.changed(row)});
  }
  return found;
}

}  // namespace

Section section_named(const nb::dict& sections, const std::string& name) {
  if (!sections.contains(name.c_str())) return {};
  nb::tuple place = nb::cast<nb::tuple>(sections[name.c_str()]);
  return {&nb::cast<MappedFile&>(place[0]).checked, nb::cast<size_t>(place[1]),
          nb::cast<size_t>(place[2])};
}

nb::class_<Shard> bind_shard(nb::module_& module) {
  bind_stored(module);
  nb::class_<MappedFile>(module, "MappedFile")
      .def(nb::init<nb::handle, size_t, size_t, const std::string&>())
      .def("verify", [](const MappedFile& file, size_t offset, size_t size) {
        file.checked.span(offset, size);
      });
  nb::class_<DocumentSet>(module, "DocumentSet").def_prop_ro("size", [](const DocumentSet& set) {
    size_t size = sizeof set;
    for (const Bits& bits : set.segments) size += sizeof bits + 8 * bits.size();
    return size;
  });
  nb::class_<DocumentRow>(module, "DocumentRow")
      .def_ro("segment", &DocumentRow::segment)
      .def_ro("row", &DocumentRow::row)
      .def_ro("number", &DocumentRow::number)
      .def_ro("profile", &DocumentRow::profile)
      .def_ro("day", &DocumentRow::day)
      .def_ro("group", &DocumentRow::group)
      .def_ro("pagerank", &DocumentRow::pagerank)
      .def_ro("changed", &DocumentRow::changed);
  auto set = nb::arg("documents");
  auto hidden = nb::arg("hidden").none();
  nb::class_<Shard> shard(module, "Shard");
  bind_words(module, shard);
  bind_spelling(module, shard);
  return shard.def(nb::init<>())
      .def("add_segment", add_segment, nb::keep_alive<1, 2>())
      .def("with_property", &Shard::with_property, WithoutGil())
      .def("with_profile", with_profile, WithoutGil())
      .def("with_date", with_date, WithoutGil())
      .def("with_numbers", with_numbers, nb::arg("numbers"), nb::arg("others").none(), WithoutGil())
      .def("count", count, set, hidden, WithoutGil())
      .def("count_profiles", count_profiles, set, hidden, WithoutGil())
      .def("with_grouped", with_grouped, nb::arg("others").none(), WithoutGil())
      .def("hide_copies", hide_copies, nb::arg("matches"), nb::arg("shown").none(),
           nb::arg("merits"), hidden, nb::arg("segments"), WithoutGil())
      .def("count_group_profiles", count_group_profiles, nb::arg("sets"), hidden, WithoutGil())
      .def("numbers", numbers, set, hidden)
      .def("flags", flags, set, hidden)
      .def("rows", rows, nb::arg("numbers"), hidden);
}

}  // namespace freshdex
