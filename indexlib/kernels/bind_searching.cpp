// Plans arrive as nested tuples, which cost far less to make than bound objects.
#include <numeric>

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

nb::tuple run_search(const Shard& shard, const Weights& weights, int join, nb::handle terms,
                     size_t required, nb::handle condition, nb::handle boosts, nb::handle hidden,
                     u32 k, u64 count_up_to, double least_score, double seconds, size_t chunks) {
  Plan plan{Plan::Join(join), each(terms, to_term), required, std::nullopt};
  if (!condition.is_none()) plan.condition = to_condition(condition);
  Goal goal{k,
            count_up_to,
            least_score,
            seconds,
            hidden.is_none() ? nullptr : &nb::cast<const DocumentSet&>(hidden),
            each(boosts, to_boost)};
  Found found;
  {
    nb::gil_scoped_release released;
    found = search(shard, chunks, plan, weights, goal);
  }
  nb::list best;
  for (const Candidate& candidate : found.best)
    best.append(nb::make_tuple(candidate.score, candidate.stamp(), candidate.number));
  return nb::make_tuple(best, found.matches, found.has_counted_all, found.documents_searched);
}

DocumentSet run_evaluate(const Shard& shard, nb::handle node) {
  Condition condition = to_condition(node);
  nb::gil_scoped_release released;
  return evaluate(condition, shard);
}

auto read_signals(const Shard& shard, const Weights& weights, nb::handle given_terms,
                  nb::handle given_pairs, const std::vector<u32>& numbers) {
  std::vector<Term> terms = each(given_terms, to_term);
  std::vector<Pair> pairs = each(given_pairs, to_pair);
  nb::gil_scoped_release released;
  std::vector<size_t> order(numbers.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(),
            [&](size_t a, size_t b) { return numbers[a] < numbers[b]; });
  std::vector<std::tuple<double, double, double, double>> rows(numbers.size());
  std::optional<SignalReader> reader;
  size_t reader_chunk = shard.chunks.size();
  for (size_t row : order) {
    auto [chunk, document] = locate(shard, numbers[row]);
    if (std::exchange(reader_chunk, chunk) != chunk)
      reader.emplace(terms, pairs, weights, shard, chunk);
    Signals found = reader->read(document);
    rows[row] = {found.nearness, found.exact, found.title, found.pagerank};
  }
  return rows;
}

// For each term, and each field, the weighted and length-normalised count of its hits.
auto read_hits(const Shard& shard, const Weights& weights, nb::handle terms, u32 number) {
  auto [chunk, document] = locate(shard, number);
  return each(terms, [&, chunk = chunk, document = document](nb::handle given) {
    std::array<double, kFields> fields{};
    Term term = to_term(given);
    term.word->for_each_list(chunk, term.fields, [&](const List& list) {
      Cursor cursor(list);
      if (cursor.seek(document) != document) return;
      u32 length = shard.chunks[chunk].lengths[list.field][document];
      fields[list.field] = weights.fields[list.field].of(cursor.frequency(), length);
    });
    return fields;
  });
}

auto make_excerpt(const Shard& shard, nb::handle given_marks, u32 number, nb::handle text) {
  std::vector<Mark> marks = each(given_marks, to_mark);
  auto [chunk, document] = locate(shard, number);
  View view(text);
  // For a short text, handing the GIL over would take longer than the work.
  std::optional<nb::gil_scoped_release> released;
  if (view.size() > 4096) released.emplace();
  Excerpt found = excerpt(shard, chunk, document, marks, {view.data<char>(), view.size()});
  return std::pair(found.text, std::move(found.highlights));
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
           "least_score"_a, "seconds"_a, "chunks"_a)
      .def("evaluate", run_evaluate)
      .def("signals", read_signals)
      .def("weighted_hits", read_hits)
      .def("excerpt", make_excerpt);
}

}  // namespace freshdex
