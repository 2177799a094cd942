// Binds searching.
#include "bind_shard.hpp"
#include "bind_tuples.hpp"
#include "search.hpp"
#include "signals.hpp"
#include "synonyms.hpp"

namespace freshdex {
namespace {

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

nb::tuple run_search(const Shard& shard, const Weights& weights, int join, nb::handle terms,
                     size_t required, nb::handle condition, nb::handle boosts,
                     const DocumentSet* hidden, u32 k, u64 count_up_to, double least_score,
                     size_t segments, size_t rerank_depth, nb::handle given_pairs, int order) {
  constexpr double kMatchingShare = 0.8;  // of the time left; the rest is for the signals
  Plan plan{Plan::Join(join), each(terms, to_term), required, std::nullopt};
  if (!condition.is_none()) plan.condition = to_condition(condition);
  Goal goal{k, count_up_to, least_score, hidden, each(boosts, to_boost), Order(order)};
  std::vector<Pair> pairs = each(given_pairs, to_pair);
  Found found;
  std::vector<Signals> signals;
  {
    GilRelease released;
    {
      DeadlineShare share(kMatchingShare);
      found = search(shard, segments, plan, weights, goal);
    }
    std::vector<u32> numbers(std::min(rerank_depth, found.best.size()));
    for (size_t place = 0; place < numbers.size(); ++place)
      numbers[place] = found.best[place].number;
    try {
      signals = read_signals(shard, plan.terms, pairs, weights, numbers);
    } catch (const OutOfTime&) {
      found.timed_out = true;
    }
  }
  nb::list best;
  size_t made = 0;
  for (const Candidate& candidate : found.best) {
    // A deep offset makes a long list, which may take longer to convert than it took to find.
    if (++made % 4096 == 0 && deadline.seconds_left() <= 0) {
      found.timed_out = true;
      break;
    }
    best.append(nb::make_tuple(candidate.score, candidate.key, candidate.number));
  }
  nb::bytes rows(signals.data(), signals.size() * sizeof(Signals));
  return nb::make_tuple(best, found.matches, found.has_counted_all, found.documents_searched, rows,
                        nb::none(), found.timed_out);
}

nb::list add_signals(nb::list best, nb::bytes signals, const std::array<double, 5>& weights,
                     double half_way) {
  size_t count = std::min(best.size(), signals.size() / sizeof(Signals));
  std::vector<std::pair<double, size_t>> order(count);  // the score, negated, and the old place
  for (size_t place = 0; place < count; ++place) {
    auto row = load<Signals>(signals.c_str() + place * sizeof(Signals));
    double score = item<double>(best[place], 0) + weights[0] * row.nearness +
                   weights[1] * row.exact + weights[2] * row.title + weights[3] * row.section +
                   weights[4] * row.pagerank / (row.pagerank + half_way);
    order[place] = {-score, place};
  }
  std::sort(order.begin(), order.end());
  nb::list sums;
  for (auto [negated, place] : order) {
    nb::object candidate = best[place];
    sums.append(
        nb::make_tuple(-negated, item<nb::handle>(candidate, 1), item<nb::handle>(candidate, 2)));
  }
  return sums;
}

DocumentSet run_evaluate(const Shard& shard, nb::handle node) {
  Condition condition = to_condition(node);
  GilRelease released;
  return evaluate(condition, shard);
}

Word run_merge_synonyms(const Shard& shard, nb::handle given) {
  std::vector<Phrase> phrases = each(given, to_phrase);
  GilRelease released;
  return merge_synonyms(shard, phrases);
}

// For each term, and each field, the weighted and length-normalised count of its occurrences.
auto weighted_frequencies(const Shard& shard, const Weights& weights, nb::handle terms,
                          u32 number) {
  size_t segment;
  u32 document;
  std::tie(segment, document) = locate(shard, number);
  std::vector<Term> bound = each(terms, to_term);
  std::vector<std::array<double, kFields>> rows;
  GilRelease released;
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

}  // namespace

void bind_searching(nb::module_& module) {
  nb::class_<Weights>(module, "Weights")
      .def("__init__",
           [](Weights* self, double k1, const std::array<std::array<double, 3>, kFields>& fields) {
             new (self) Weights{k1, {}};
             for (size_t field = 0; field < kFields; ++field)
               self->fields[field] = {fields[field][0], fields[field][1], fields[field][2]};
           });
  module.def("add_signals", add_signals);
  using namespace nb::literals;
  bind_shard(module)
      .def("search", run_search, "weights"_a, "join"_a, "terms"_a, "required"_a,
           "condition"_a.none(), "boosts"_a, "hidden"_a.none(), "k"_a, "count_up_to"_a,
           "least_score"_a, "segments"_a, "rerank_depth"_a, "pairs"_a, "order"_a)
      .def("evaluate", run_evaluate)
      .def("merge_synonyms", run_merge_synonyms)
      .def("weighted_frequencies", weighted_frequencies);
  bind_hits(module);
}

}  // namespace freshdex
