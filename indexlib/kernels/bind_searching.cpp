// Plans arrive as nested tuples, which cost far less to make than bound objects.
#include "bind_shard.hpp"
#include "excerpt.hpp"
#include "search.hpp"
#include "signals.hpp"

namespace freshdex {
namespace {

template <class T>
T item(nb::handle tuple, size_t index) {
  PyObject* found = PyTuple_GetItem(tuple.ptr(), Py_ssize_t(index));
  if (!found) throw nb::python_error();
  return nb::cast<T>(nb::handle(found));
}

template <class Convert>
auto each(nb::handle sequence, Convert convert) {
  std::vector<decltype(convert(sequence))> converted;
  converted.reserve(nb::len(sequence));
  for (nb::handle element : sequence) converted.push_back(convert(element));
  return converted;
}

Phrase to_phrase(nb::handle phrase) {
  auto members = each(item<nb::handle>(phrase, 0), [](nb::handle member) {
    return Phrase::Member{&item<const Word&>(member, 0), item<u32>(member, 1)};
  });
  if (members.empty()) throw std::invalid_argument("a phrase needs a word");
  return {std::move(members), item<u32>(phrase, 1)};
}

Condition to_condition(nb::handle node) {
  Condition condition;
  condition.kind = Condition::Kind(item<int>(node, 0));
  nb::handle operand = item<nb::handle>(node, 1);
  if (condition.kind == Condition::kSet) {
    condition.set = &nb::cast<const DocumentSet&>(operand);
  } else if (condition.kind == Condition::kPhrase || condition.kind == Condition::kNear) {
    condition.phrases = each(operand, to_phrase);
    condition.fields = item<u32>(node, 2);
    if (condition.kind == Condition::kNear) condition.distance = item<u32>(node, 3);
  } else {
    condition.children = each(operand, to_condition);
  }
  return condition;
}

Term to_term(nb::handle term) {
  return {&item<const Word&>(term, 0), item<u32>(term, 1), item<double>(term, 2)};
}

Boost to_boost(nb::handle boost) {
  return {&item<const DocumentSet&>(boost, 0), item<double>(boost, 1)};
}

Pair to_pair(nb::handle pair) {
  return {item<size_t>(pair, 0), item<size_t>(pair, 1), item<u32>(pair, 2), item<double>(pair, 3)};
}

Mark to_mark(nb::handle mark) {
  return {to_phrase(item<nb::handle>(mark, 0)), item<double>(mark, 1)};
}

const DocumentSet* to_set(nb::handle set) {
  return set.is_none() ? nullptr : &nb::cast<const DocumentSet&>(set);
}

nb::tuple run_search(const Shard& shard, const Weights& weights, int join, nb::handle terms,
                     size_t required, nb::handle condition, nb::handle boosts, nb::handle hidden,
                     u32 k, u64 count_up_to, double least_score, size_t segments, size_t finished,
                     nb::handle given_pairs) {
  constexpr double kMatchingShare = 0.8;  // of the time left; the rest is for the signals
  Plan plan{Plan::Join(join), each(terms, to_term), required, std::nullopt};
  if (!condition.is_none()) plan.condition = to_condition(condition);
  Goal goal{k, count_up_to, least_score, to_set(hidden), each(boosts, to_boost)};
  std::vector<Pair> pairs = each(given_pairs, to_pair);
  Found found;
  std::vector<Signals> signals;
  {
    KernelCall call;
    {
      DeadlineShare share(kMatchingShare);
      found = search(shard, segments, plan, weights, goal);
    }
    std::vector<u32> numbers(std::min(finished, found.best.size()));
    for (size_t place = 0; place < numbers.size(); ++place)
      numbers[place] = found.best[place].number;
    try {
      signals = read_signals(shard, plan.terms, pairs, weights, numbers);
    } catch (const OutOfTime&) {
      found.timed_out = true;
    }
  }
  nb::list best, rows;
  size_t made = 0;
  for (const Candidate& candidate : found.best) {
    // A deep offset makes a long list, which may take longer to convert than it took to find.
    if (++made % 4096 == 0 && deadline.seconds_left() <= 0) {
      found.timed_out = true;
      break;
    }
    best.append(nb::make_tuple(candidate.score, candidate.key(), candidate.number));
  }
  for (const Signals& row : signals)
    rows.append(nb::make_tuple(row.nearness, row.exact, row.title, row.pagerank));
  return nb::make_tuple(best, found.matches, found.has_counted_all, found.documents_searched, rows,
                        found.timed_out);
}

enum Shape { kAllWords, kAnyWord, kWordsInOrder };

nb::tuple run_top(const Shard& shard, const Weights& weights, int shape, nb::handle terms,
                  nb::handle hidden, u32 k, u64 count_up_to) {
  Plan plan{shape == kAnyWord ? Plan::kMaxScore : Plan::kIntersect, each(terms, to_term), 0, {}};
  Goal goal{k, count_up_to, kNoThreshold, to_set(hidden), {}};
  Found found;
  {
    KernelCall call;
    if (shape != kAnyWord) plan.required = plan.terms.size();
    if (shape == kWordsInOrder) {
      Phrase phrase{{}, 0};
      for (const Term& term : plan.terms) phrase.members.push_back({term.word, phrase.width++});
      plan.condition = {Condition::kPhrase, plan.terms.at(0).fields, {phrase}, 0, nullptr, {}};
    }
    found = search(shard, shard.segments.size(), plan, weights, goal);
  }
  nb::list best;
  for (const Candidate& candidate : found.best)
    best.append(nb::make_tuple(candidate.number, candidate.score));
  return nb::make_tuple(best, found.matches);
}

DocumentSet run_evaluate(const Shard& shard, nb::handle node) {
  Condition condition = to_condition(node);
  KernelCall call;
  return evaluate(condition, shard);
}

// For each term, and each field, the weighted and length-normalised count of its hits.
auto read_hits(const Shard& shard, const Weights& weights, nb::handle terms, u32 number) {
  size_t segment;
  u32 document;
  std::tie(segment, document) = locate(shard, number);
  std::vector<Term> bound = each(terms, to_term);
  std::vector<std::array<double, kFields>> rows;
  KernelCall call;
  for (const Term& term : bound) {
    std::array<double, kFields>& fields = rows.emplace_back();
    term.word->for_each_list(segment, term.fields, [&](const List& list) {
      Cursor cursor(list);
      if (cursor.seek(document) != document) return;
      u32 length = shard.segments[segment].lengths[list.field][document];
      fields[list.field] = weights.fields[list.field].of(cursor.frequency(), length);
    });
  }
  return rows;
}

auto read_documents(const Shard& shard, const std::vector<u32>& numbers, nb::handle given_marks,
                    nb::handle given_hidden, const std::vector<Gaps>& gaps) {
  using std::string;
  const DocumentSet* hidden = to_set(given_hidden);
  std::optional<std::vector<Mark>> marks;
  if (!given_marks.is_none()) marks = each(given_marks, to_mark);
  KernelCall call;
  std::vector<
      std::tuple<string, string, string, string, string, Highlights, u32, size_t, u32, u32, float>>
      rows;
  rows.reserve(numbers.size());
  Bytes buffer;
  const Gaps none;
  for (size_t place = 0; place < numbers.size(); ++place) {
    u32 number = numbers[place];
    auto [index, document] = locate(shard, number);
    if (!shard.is_visible(index, document, hidden)) continue;
    const Segment& segment = shard.segments[index];
    auto [id, url, title, description, text] = segment.stored.read(document, buffer);
    Excerpt shown{text, {}};
    if (marks)
      shown = excerpt(shard, index, document, *marks, text, gaps.empty() ? none : gaps.at(place));
    rows.emplace_back(id, url, title, description, shown.text, std::move(shown.highlights), number,
                      index, segment.profiles[document], segment.dates[document],
                      segment.pagerank(document));
  }
  return rows;
}

}  // namespace

void bind_searching(nb::module_& module) {
  nb::class_<Weights>(module, "Weights")
      .def("__init__",
           [](Weights* self, double k1, const std::array<std::array<double, 3>, kFields>& fields) {
             new (self) Weights{k1, {}};
             for (size_t field = 0; field < kFields; ++field)
               self->fields[field] = {fields[field][0], fields[field][1], fields[field][2]};
           });
  using namespace nb::literals;
  bind_shard(module)
      .def("search", run_search, "weights"_a, "join"_a, "terms"_a, "required"_a,
           "condition"_a.none(), "boosts"_a, "hidden"_a.none(), "k"_a, "count_up_to"_a,
           "least_score"_a, "chunks"_a, "finished"_a, "pairs"_a)
      .def("top", run_top, "weights"_a, "shape"_a, "terms"_a, "hidden"_a.none(), "k"_a,
           "count_up_to"_a)
      .def("evaluate", run_evaluate)
      .def("weighted_hits", read_hits)
      .def("documents", read_documents, "numbers"_a, "marks"_a.none(), "hidden"_a.none(),
           "gaps"_a);
}

}  // namespace freshdex
