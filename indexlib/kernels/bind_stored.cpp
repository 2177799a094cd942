// Finds a document's stored record, and splits it into fields. segment/stored.py describes the
// layout, and decompresses the pages in between.
#include "bind_shard.hpp"

namespace freshdex {
namespace {

class StoredRecords {
 public:
  StoredRecords(const nb::dict& sections, size_t page_size, nb::list names, nb::dict empty)
      : records_(section_named(sections, "stored.records")),
        pages_(section_named(sections, "stored.pages")),
        data_(section_named(sections, "stored.data")),
        page_size_(page_size),
        names_(std::move(names)),
        empty_(std::move(empty)) {}

  nb::list compressed_pages(u32 row) const {
    auto [start, end] = bounds(records_, row);
    nb::list found;
    for (size_t page = start / page_size_; page * page_size_ < end; ++page) {
      auto [from, to] = bounds(pages_, page);
      found.append(nb::bytes(data_.span(from, to - from), to - from));
    }
    return found;
  }

  nb::object fields(u32 row, const nb::list& pages) const {
    static thread_local std::string joined;
    auto [start, end] = bounds(records_, row);
    joined.clear();
    size_t skipped = start % page_size_;
    for (nb::handle each : pages) {
      nb::bytes page = nb::cast<nb::bytes>(each);
      joined += std::string_view(page.c_str(), page.size())
                    .substr(std::exchange(skipped, 0), end - start - joined.size());
    }
    std::string_view rest = joined;
    nb::object fields = empty_.attr("copy")();
    for (size_t index = 0, count = names_.size(); index < count; ++index) {
      std::string_view value = index + 1 < count ? rest.substr(0, rest.find('\xff')) : rest;
      fields[nb::object(names_[index])] = nb::bytes(value.data(), value.size());
      rest.remove_prefix(std::min(rest.size(), value.size() + 1));
    }
    return fields;
  }

 private:
  static std::pair<size_t, size_t> bounds(const Section& starts, size_t index) {
    const u8* both = starts.span(8 * index, 16);
    return {load<u64>(both), load<u64>(both + 8)};
  }

  Section records_, pages_, data_;
  size_t page_size_;
  nb::list names_;
  nb::dict empty_;
};

}  // namespace

void bind_stored(nb::module_& module) {
  nb::class_<StoredRecords>(module, "StoredRecords")
      .def(nb::init<const nb::dict&, size_t, nb::list, nb::dict>(), nb::arg("sections"),
           nb::arg("page_size"), nb::arg("names"), nb::arg("empty"), nb::keep_alive<1, 2>())
      .def("compressed_pages", &StoredRecords::compressed_pages)
      .def("fields", &StoredRecords::fields);
}

}  // namespace freshdex
