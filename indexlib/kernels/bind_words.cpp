// Binds looking words up, and the cache that keeps their posting lists for later queries.
#include "bind_shard.hpp"

namespace freshdex {
namespace {

size_t size_of(const Word& word) {
  size_t size = sizeof word + word.lists.capacity() * sizeof(List) + 4 * word.starts.capacity();
  for (const Bytes& list : word.made_lists) size += list.size();
  return size;
}

Word find_word(const Shard& shard, std::string_view form, const std::vector<u8>& tags,
               const std::vector<std::string_view>& stem_of_each) {
  Stems stems;
  stems.fill(form);
  for (size_t index = 0; index < tags.size(); ++index)
    stems.at(tags[index]) = stem_of_each.at(index);
  return shard.find_word(form, stems);
}

bool is_ascii_alnum(nb::handle form) {
  if (!PyUnicode_Check(form.ptr()) || !PyUnicode_IS_ASCII(form.ptr())) return false;
  auto text = nb::cast<std::string_view>(form);
  return std::all_of(text.begin(), text.end(), [](char byte) { return Py_ISALNUM(byte); });
}

// The GIL guards it.
class WordCache {
 public:
  WordCache(const Shard& shard, std::vector<u8> tags, std::vector<nb::object> stemmers,
            nb::object find_other, size_t max_bytes)
      : shard_(shard),
        tags_(std::move(tags)),
        stemmers_(std::move(stemmers)),
        find_other_(std::move(find_other)),
        max_bytes_(max_bytes) {
    Word absent;
    for (const Segment& segment : shard.segments) absent.end_segment(segment);
    absent_ = nb::cast(std::move(absent));
  }

  nb::object word(nb::handle form, size_t words_in_all = 1) {
    if (PyObject* known = PyDict_GetItem(known_.ptr(), form.ptr())) return nb::borrow(known);
    // Handing the GIL over costs more than a few lookups, unless those have to read the lists.
    bool is_quick = words_in_all * shard_.segments.size() <= kFewLookups && shard_.are_all_live();
    nb::object found =
        is_ascii_alnum(form) ? find_plain(form, is_quick) : find_other_(nb::find(this), form);
    size_ += kEntryBytes + (found.is(absent_) ? 0 : size_of(nb::cast<const Word&>(found)));
    // Starting afresh now and then costs less than keeping the words in order of use.
    if (size_ > max_bytes_) known_.clear(), size_ = 0;
    known_[form] = found;
    return found;
  }

  // `describe(live documents by field)` for each form.
  template <class Describe>
  nb::dict describe_all(nb::handle forms, Describe describe) {
    nb::dict described;
    size_t count = nb::len(forms);
    for (nb::handle form : forms)
      described[form] = describe(nb::cast<const Word&>(word(form, count)).live_documents);
    return described;
  }

 private:
  static constexpr size_t kEntryBytes = 300, kFewLookups = 128;

  nb::object find_plain(nb::handle form, bool is_quick) {
    std::array<nb::object, kTags> owners;
    auto text = nb::cast<std::string_view>(form);
    Stems stems;
    stems.fill(text);
    for (size_t index = 0; index < tags_.size(); ++index) {
      auto stem = nb::cast<std::string_view>(owners.at(index) = stemmers_.at(index)(form));
      if (!stem.empty()) stems.at(tags_[index]) = stem;
    }
    std::optional<GilRelease> released;
    if (!is_quick) released.emplace();
    Word word = shard_.find_word(text, stems);
    released.reset();
    return word.lists.empty() ? absent_ : nb::cast(std::move(word));
  }

  const Shard& shard_;
  std::vector<u8> tags_;
  std::vector<nb::object> stemmers_;
  nb::object find_other_, absent_;
  nb::dict known_;
  size_t max_bytes_, size_ = 0;
};

}  // namespace

void bind_words(nb::module_& module, nb::class_<Shard>& shard) {
  nb::class_<Word>(module, "Word").def_ro("live_documents", &Word::live_documents);
  nb::class_<WordCache>(module, "WordCache")
      .def(nb::init<const Shard&, std::vector<u8>, std::vector<nb::object>, nb::object, size_t>(),
           nb::keep_alive<1, 2>())
      .def("word", [](WordCache& cache, nb::handle form) { return cache.word(form); })
      .def("frequencies",
           [](WordCache& cache, nb::handle forms) {
             return cache.describe_all(forms, [](const auto& counts) { return nb::cast(counts); });
           })
      .def("pages", [](WordCache& cache, nb::handle forms) {
        return cache.describe_all(forms, [](const auto& counts) {
          return *std::max_element(counts.begin(), counts.end());
        });
      });
  shard.def("find_word", find_word, WithoutGil(), nb::keep_alive<0, 1>())
      .def("find_prefix", &Shard::find_prefix, WithoutGil());
}

}  // namespace freshdex
