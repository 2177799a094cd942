#include "shard.hpp"

#include <map>

#include "postings_writer.hpp"

namespace freshdex {
namespace {

// Finds one word in every lexicon of a shard. Each step is taken for all of them before the next,
// so that their loads from memory overlap.
class WordLookup {
 public:
  WordLookup(const Shard& shard, std::string_view form, const Stems& stems) : shard_(shard) {
    // Most languages give the same stem, and often it is the word itself.
    spellings_[0] = Spelling(form);
    u32 tags = 0;
    for (const Segment& segment : shard.segments) tags |= segment.tags;
    for_each_bit(tags, 0, [&](u32 tag) {
      u32 index = 0;
      while (index < count_ && spellings_[index].text != stems[tag]) ++index;
      if (index == count_) spellings_[count_++] = Spelling(stems[tag]);
      spellings_[index].tags |= 1u << tag;
    });
  }

  void add_lists_to(Word& word) {
    static thread_local std::vector<Probe> thread_probes;
    static thread_local std::vector<FoundTerm> thread_terms;
    auto& probes = thread_probes;
    auto& terms = thread_terms;
    probes.clear();
    terms.clear();
    for_each_probe([](Probe probe) { probe.lexicon->filter().prefetch(probe.spelling->hash); });
    for_each_probe([&](Probe probe) {
      if (probe.lexicon->filter().may_have(probe.spelling->hash)) probes.push_back(probe);
    });
    for (bool goes_on = true; std::exchange(goes_on, false);)
      for (Probe& probe : probes) {
        if (probe.blocks.count <= 1) continue;
        probe.lexicon->narrow(probe.blocks, probe.spelling->text, probe.spelling->leading);
        goes_on = true;
      }
    find_terms(probes, terms);
    word.lists.reserve(terms.size());
    word.starts.reserve(shard_.segments.size() + 1);
    auto term = terms.begin();
    for (const Segment& segment : shard_.segments) {
      for (; term != terms.end() && term->probe->segment == &segment; ++term) {
        const Lexicon& lexicon = *term->probe->lexicon;
        bool is_typed = term->probe->spelling == &spellings_[0];
        u32 form = is_typed ? lexicon.form_number(term->entry) : term->alias_form;
        lexicon.for_each_list(term->entry.record, [&](List list) {
          list.exact_form = form;
          word.lists.push_back(list);
        });
      }
      word.end_segment(segment);
    }
  }

 private:
  struct Spelling {
    Spelling() = default;
    explicit Spelling(std::string_view text)
        : text(text), hash(WordFilter::hash(text)), leading(leading_bytes(text)), tags(0) {}
    std::string_view text;
    u64 hash, leading;
    u32 tags;  // a bit for each language in which this is the stem
  };
  struct Probe {
    const Segment* segment;
    const Lexicon* lexicon;
    const Spelling* spelling;
    Lexicon::Range blocks;
  };
  struct FoundTerm {
    const Probe* probe;
    Entry entry;
    u32 alias_form;
  };

  // In each lexicon the typed word comes first, since its alias says which form of its stem it is.
  template <class Visit>
  void for_each_probe(Visit visit) const {
    for (const Segment& segment : shard_.segments)
      for (const Lexicon* lexicon : {&segment.words, &segment.anchors})
        for (u32 index = 0; index < count_ && !lexicon->empty(); ++index)
          if (!index || spellings_[index].tags & segment.tags)
            visit(Probe{&segment, lexicon, &spellings_[index], lexicon->all_blocks()});
  }

  // The keys that are a spelling and at most a tag and a mark lie together, before longer words.
  void find_terms(const std::vector<Probe>& probes, std::vector<FoundTerm>& terms) const {
    std::array<u32, kTags> alias_forms;
    const Lexicon* lexicon = nullptr;
    for (const Probe& probe : probes) {
      if (std::exchange(lexicon, probe.lexicon) != probe.lexicon) alias_forms.fill(kNoForm);
      auto [text, hash, leading, tags] = *probe.spelling;
      auto visit = [&, size = text.size(), tags = tags](std::string_view key, u32, Entry entry) {
        u8 next = key.size() > size ? u8(key[size]) : 0, tag = next == kAliasMark ? 0 : next;
        if (next >= kTags) return false;
        if (entry.kind == Entry::kAlias && probe.spelling == &spellings_[0])
          alias_forms[tag] = entry.form;
        if (entry.kind == Entry::kTerm && (tags & probe.segment->tags) >> tag & 1) {
          lexicon->prefetch(entry.record);
          terms.push_back({&probe, entry, alias_forms[tag]});
        }
        return true;
      };
      lexicon->scan_from(probe.blocks.first, text, visit);
    }
  }

  const Shard& shard_;
  std::array<Spelling, kTags + 1> spellings_;
  u32 count_ = 1;
};

using OccurrencesByField = std::array<std::vector<Occurrence>, kFields>;

void gather_occurrences(const List& list, const std::vector<u32>& wanted_forms,
                        std::vector<Occurrence>& occurrences) {
  Buffer<u32> positions, forms;
  Cursor cursor(list);
  for (u32 document = cursor.seek(0); document != kEnd; document = cursor.seek(document + 1)) {
    cursor.occurrences().read(positions, &forms);
    for (size_t occurrence = 0; occurrence < positions.size(); ++occurrence)
      if (std::find(wanted_forms.begin(), wanted_forms.end(), forms[occurrence]) !=
          wanted_forms.end())
        occurrences.push_back(Occurrence::of(document, positions[occurrence], 0));
  }
}

// By words, not stems: `runn*` finds "running" but not "run".
void gather_prefix(const Lexicon& lexicon, std::string_view prefix,
                   OccurrencesByField& occurrences) {
  std::map<std::pair<u32, u32>, std::vector<u32>> forms_by_term;
  lexicon.scan(prefix, [&](std::string_view, u32, const Entry& entry) {
    if (std::optional<Form> form = lexicon.form_of(entry))
      forms_by_term[{form->term.offset, form->term.size}].push_back(form->number);
    return true;
  });
  for (const auto& [term, forms] : forms_by_term)
    lexicon.for_each_list({term.first, term.second}, [&, &forms = forms](const List& list) {
      gather_occurrences(list, forms, occurrences[list.field]);
    });
}

// A counting sort by document leaves only short runs to compare.
void sort_occurrences(std::vector<Occurrence>& occurrences, u32 documents) {
  std::vector<u32> ends(size_t(documents) + 1);
  for (Occurrence occurrence : occurrences) ++ends[occurrence.document() + 1];
  for (u32 document = 0; document < documents; ++document) ends[document + 1] += ends[document];
  std::vector<Occurrence> sorted(occurrences.size());
  for (Occurrence occurrence : occurrences) sorted[ends[occurrence.document()]++] = occurrence;
  for (u32 document = 0, start = 0; document < documents; start = ends[document++])
    if (ends[document] - start > 1) std::sort(&sorted[start], sorted.data() + ends[document]);
  // A whole name and its first part share a position, and often the prefix too.
  auto same = [](Occurrence left, Occurrence right) { return left.bits == right.bits; };
  sorted.erase(std::unique(sorted.begin(), sorted.end(), same), sorted.end());
  occurrences.swap(sorted);
}

}  // namespace

void add_merged_list(Word& word, const Segment& segment, Field field,
                     std::vector<Occurrence>& occurrences) {
  if (occurrences.empty()) return;
  spend(occurrences.size() / kBlock);
  sort_occurrences(occurrences, segment.documents);
  const Occurrence* first = occurrences.data();
  Bytes& list = word.made_lists.emplace_back();
  word.lists.push_back(PostingsWriter().write(first, first + occurrences.size(), field, false,
                                              segment.lengths[field], list));
}

Word Shard::find_word(std::string_view form, const Stems& stems) const {
  Word word;
  word.term = stems[0];
  WordLookup(*this, form, stems).add_lists_to(word);
  return word;
}

Word Shard::find_prefix(std::string_view prefix) const {
  Word word;
  word.term = prefix;
  for (const Segment& segment : segments) {
    OccurrencesByField occurrences;
    gather_prefix(segment.words, prefix, occurrences);
    gather_prefix(segment.anchors, prefix, occurrences);
    for (u32 field = 0; field < kFields; ++field)
      add_merged_list(word, segment, Field(field), occurrences[field]);
    word.end_segment(segment);
  }
  return word;
}

DocumentSet Shard::with_property(const std::vector<std::string_view>& keys,
                                 const std::vector<std::string_view>& prefixes) const {
  DocumentSet set;
  for (const Segment& segment : segments) {
    Bits& bits = set.segments.emplace_back();
    auto add = [&](std::string_view, u32, const Entry& entry) {
      bits.resize(words_for(segment.documents));
      if (entry.kind == Entry::kHolder) set_bit(bits.data(), entry.number);
      if (entry.kind != Entry::kTerm) return true;
      segment.words.for_each_list(entry.record, [&](const List& list) {
        for_each_block(list, [&](const Cursor& cursor) {
          for (u32 index = 0; index < cursor.count(); ++index)
            set_bit(bits.data(), cursor.documents()[index]);
        });
      });
      return true;
    };
    for (std::string_view key : keys)
      if (std::optional<Entry> entry = segment.words.find(key)) add(key, 0, *entry);
    for (std::string_view prefix : prefixes) segment.words.scan(prefix, add);
  }
  return set;
}

}  // namespace freshdex
