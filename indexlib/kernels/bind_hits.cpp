// Binds making hits, each with its snippet and sections.
#include <ctime>

#include "bind_shard.hpp"
#include "bind_tuples.hpp"
#include "summary.hpp"

namespace freshdex {
namespace {

Mark to_mark(nb::handle mark) {
  return {to_phrase(item<nb::handle>(mark, 0)), item<double>(mark, 1)};
}

Place to_place(nb::handle place) {
  return {item<u32>(place, 0), item<u32>(place, 1), item<double>(place, 2)};
}

// The first `size` characters of a time in RFC 3339.
nb::object iso_time(int64_t milliseconds, size_t size) {
  std::time_t seconds = milliseconds / 1000;
  std::tm time{};
  gmtime_r(&seconds, &time);
  char text[] = "0000-00-00T00:00:00.000Z";
  auto write = [&](size_t last, int64_t number) {
    for (size_t at = last + 1; number > 0 && at--; number /= 10) text[at] = char('0' + number % 10);
  };
  write(3, time.tm_year + 1900), write(6, time.tm_mon + 1), write(9, time.tm_mday);
  write(12, time.tm_hour), write(15, time.tm_min), write(18, time.tm_sec);
  write(22, milliseconds % 1000);
  return nb::str(text, size);
}

// `day` counts as `date.toordinal` does.
nb::object date_of(u32 day) {
  constexpr int64_t kEpoch = 719163;
  return day ? iso_time((day - kEpoch) * 86'400'000, 10) : nb::none();
}

nb::object time_of(u64 milliseconds) {
  return milliseconds ? iso_time(int64_t(milliseconds), 24) : nb::none();
}

class HitMaker {
 public:
  HitMaker(const Shard& shard, nb::object hit_class, nb::object keywords_of, nb::object section_of)
      : shard_(shard),
        hit_class_(std::move(hit_class)),
        keywords_of_(std::move(keywords_of)),
        section_of_(std::move(section_of)) {}

  nb::list hits(const std::vector<u32>& numbers, nb::handle scores, const DocumentSet* hidden,
                nb::handle given_marks, const std::vector<std::string>& names, nb::handle gaps,
                nb::handle places) const {
    std::vector<Mark> marks = each(given_marks, to_mark);
    std::vector<Document> documents;
    documents.reserve(numbers.size());
    for (u32 number : numbers) {
      auto [segment, row] = locate(shard_, number);
      if (!shard_.is_visible(segment, row, hidden)) continue;
      Document& document = documents.emplace_back(Document{number, row, segment, {}, {}, {}, {}});
      if (!gaps.is_none()) document.gaps = nb::cast<Gaps>(gaps[nb::int_(number)]);
      if (!places.is_none())
        document.places = each(places.attr("get")(number, nb::tuple()), to_place);
    }
    summarize_all(documents, marks, names);
    nb::list hits;
    for (Document& document : documents) hits.append(hit(document, scores));
    return hits;
  }

 private:
  struct Document {
    u32 number, row;
    size_t segment;
    Gaps gaps;
    std::vector<Place> places;
    std::optional<StoredRecord> record;
    Summary summary;
  };

  void summarize_all(std::vector<Document>& documents, const std::vector<Mark>& marks,
                     const std::vector<std::string>& names) const {
    GilRelease released;
    for (const Document& each : documents)
      shard_.segments[each.segment].stored.prefetch_bounds(each.row);
    for (const Document& each : documents)
      shard_.segments[each.segment].stored.prefetch_page(each.row);
    for (Document& each : documents) {
      const Segment& segment = shard_.segments[each.segment];
      Matches matches = find_matches(shard_, each.segment, each.row, marks, each.gaps);
      Page page(Outline(segment, each.row), each.record.emplace(segment.stored, each.row));
      spend(page.size() / 512);
      each.summary = summarize(page, marks, matches, names, each.places);
    }
  }

  nb::object hit(Document& document, nb::handle scores) const {
    const Segment& segment = shard_.segments[document.segment];
    auto& [snippet, section, more_sections] = document.summary;
    StoredRecord& record = *document.record;
    nb::object url = nb::cast(record.field("url")), number = nb::int_(document.number);
    nb::list fields;
    auto add = [&](auto&&... values) { (fields.append(values), ...); };
    add(record.field("id"), nb::len(url) ? url : nb::none(), record.field("title"),
        snippet.text.empty() ? record.field("description") : std::string_view(snippet.text),
        snippet.highlights, nb::object(scores[number]), number,
        date_of(segment.dates[document.row]));
    fields.extend(keywords_of_(document.segment, segment.profiles[document.row]));
    nb::object more = nb::tuple();
    if (!more_sections.empty()) {
      nb::list links;
      for (const SectionLink& link : more_sections) links.append(section_at(url, link));
      more = links;
    }
    add(nb::none(), section ? section_at(url, *section) : nb::none(), more,
        time_of(segment.changed(document.row)), false, false);
    // As `tuple.__new__` does it. The class's own takes several times as long.
    auto* type = reinterpret_cast<PyTypeObject*>(hit_class_.ptr());
    PyObject* made = PyTuple_Type.tp_new(type, nb::make_tuple(fields).ptr(), nullptr);
    if (!made) throw nb::python_error();
    return nb::steal(made);
  }

  nb::object section_at(nb::handle url, const SectionLink& link) const {
    auto [heading, anchor] = link.label;
    return section_of_(url, heading, link.trail, anchor.empty() ? nb::none() : nb::cast(anchor),
                       link.fragment);
  }

  const Shard& shard_;
  nb::object hit_class_, keywords_of_, section_of_;
};

}  // namespace

void bind_hits(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<HitMaker>(module, "HitMaker")
      .def(nb::init<const Shard&, nb::type_object, nb::object, nb::object>(),
           nb::keep_alive<1, 2>())
      .def("hits", &HitMaker::hits, "numbers"_a, "scores"_a, "hidden"_a.none(), "marks"_a,
           "names"_a, "gaps"_a.none(), "places"_a.none());
}

}  // namespace freshdex
