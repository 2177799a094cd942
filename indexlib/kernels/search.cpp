#include "search.hpp"

#include "intersect.hpp"
#include "maxscore.hpp"

namespace freshdex {
namespace {

class SegmentSearch {
 public:
  SegmentSearch(const Shard& shard, size_t segment, const Plan& plan, Collector& collector,
                Workspace& space)
      : shard_(shard), segment_(segment), plan_(plan), collector_(collector), space_(space) {}

  void run(const Weights& weights) {
    collector_.reach(0);
    if (collector_.is_done() || !open(weights)) return;
    if (plan_.join == Plan::kScan || plan_.join == Plan::kBrowse) return void(scan(false));
    if (scorers_.empty()) return;
    u32 start = 0;
    if (matcher_) {
      u64 own = matcher_->cost(), of_words = join_cost();
      if (own * kTimesRarer < of_words) return void(scan(false));
      // Until there is a threshold, scores rule nothing out, and the condition is as quick a lead.
      if (own <= of_words && (start = scan(true)) == kEnd) return;
    }
    collector_.enter(shard_, segment_, matcher_.get());
    if (plan_.join == Plan::kMaxScore && scorers_.size() > 1)
      return MaxScore(scorers_, collector_, space_).run(start, shard_.segments[segment_].documents);
    size_t required = std::max<size_t>(plan_.required, 1);
    intersect(scorers_, required, start, collector_, space_.candidates);
  }

 private:
  static constexpr u32 kScanBatch = 16;
  // A condition with this many times fewer documents than the words proposes all the matches.
  static constexpr u64 kTimesRarer = 16;

  // False if nothing in the segment can match.
  bool open(const Weights& weights) {
    auto is_present = [&](const Term& term) {
      return term.word->count_lists(segment_, term.fields);
    };
    auto terms = plan_.terms.begin();
    if (!std::all_of(terms, terms + plan_.required, is_present)) return false;
    scorers_.reserve(plan_.terms.size());
    for (const Term& term : plan_.terms)
      if (is_present(term)) scorers_.emplace_back(term, weights, shard_, segment_, space_);
    return !plan_.condition || (matcher_ = make_matcher(*plan_.condition, shard_, segment_));
  }

  // How many documents the words would propose, were nothing pruned.
  u64 join_cost() const {
    u64 sum = 0, least = kEnd;
    for (size_t index = 0; index < scorers_.size(); ++index) {
      sum += scorers_[index].cost();
      if (index < plan_.required) least = std::min<u64>(least, scorers_[index].cost());
    }
    return std::min(sum, least);
  }

  // Without a condition, every document matches.
  u32 next_match(u32 first) {
    if (matcher_) return matcher_->seek(first);
    return first < shard_.segments[segment_].documents ? first : kEnd;
  }

  // The condition proposes the matches. Returns the first document that it did not offer.
  u32 scan(bool until_threshold) {
    Batch& batch = space_.candidates;
    collector_.enter(shard_, segment_, nullptr);
    u32 next = 0;
    // A union's match needs some word. Adding any score, even 0, clears this sign.
    double unscored = plan_.join == Plan::kMaxScore ? -0.0 : 0.0;
    while (next != kEnd) {
      collector_.reach(next);
      spend();
      if (collector_.is_done()) return kEnd;
      if (until_threshold && collector_.threshold() != kNoThreshold) break;
      for (batch.size = 0; batch.size < kScanBatch && (next = next_match(next)) != kEnd; ++next)
        batch.push(next, plan_.join == Plan::kBrowse ? shard_.segments[segment_].pagerank(next)
                                                     : unscored);
      for (size_t index = 0; index < scorers_.size() && batch.size; ++index)
        scorers_[index].add(batch, index < plan_.required);
      if (plan_.join == Plan::kMaxScore)
        batch.keep_if([](double sum) { return !std::signbit(sum); });
      collector_.offer(batch);
    }
    return next;
  }

  const Shard& shard_;
  size_t segment_;
  const Plan& plan_;
  Collector& collector_;
  Workspace& space_;
  Scratch<Scorer> scorers_;
  std::unique_ptr<Matcher> matcher_;
};

// A union's kth score is at least that of its rarest word alone. Where that is quick to find, the
// common words need not be read while the threshold is still low.
double starting_threshold(const Shard& shard, size_t segments, const Plan& plan,
                          const Weights& weights, const Goal& goal) {
  constexpr u64 kTimesFewer = 16;
  bool wants_only_the_best =
      goal.k && !goal.count_up_to && !deadline.is_set() && goal.order == Order::kRelevance;
  if (plan.join != Plan::kMaxScore || plan.condition || !wants_only_the_best)
    return goal.least_score;
  const Term* rarest = nullptr;
  u64 fewest = kEnd, all = 0;
  for (const Term& term : plan.terms) {
    u32 holders = term.word->live_documents[kText];
    all += holders;
    if (holders >= goal.k && holders < fewest) fewest = holders, rarest = &term;
  }
  if (!rarest || fewest * kTimesFewer > all) return goal.least_score;
  Found alone = search(shard, segments, {plan.join, {*rarest}, 0, {}}, weights, goal);
  return alone.best.size() == goal.k ? alone.best.back().score : goal.least_score;
}

// Whether one word's list alone shows that there are more matches than are to be counted.
bool has_enough_matches(const Shard& shard, size_t segments, const Plan& plan, const Goal& goal) {
  if (!goal.count_up_to || plan.condition || segments < shard.segments.size()) return false;
  bool is_intersection = plan.join == Plan::kIntersect && plan.required == 1;
  if (!is_intersection && plan.join != Plan::kMaxScore) return false;
  u64 most = 0;
  for (size_t index = 0; index < (is_intersection ? 1 : plan.terms.size()); ++index)
    for_each_bit(plan.terms[index].fields, 0, [&](u32 field) {
      most = std::max<u64>(most, plan.terms[index].word->live_documents[field]);
    });
  if (most <= goal.count_up_to) return false;
  u64 hidden = 0;
  if (goal.hidden)
    for (const Bits& bits : goal.hidden->segments)
      for (u64 word : bits) hidden += u64(__builtin_popcountll(word));
  return most - goal.count_up_to > hidden;
}

}  // namespace

Found search(const Shard& shard, size_t segments, const Plan& plan, const Weights& weights,
             const Goal& goal) {
  if (has_enough_matches(shard, segments, plan, goal)) {
    Goal uncounted = goal;
    uncounted.count_up_to = 0;
    Found found = search(shard, segments, plan, weights, uncounted);
    if (!found.timed_out) found.matches = std::max(found.matches, goal.count_up_to);
    return found;
  }
  static thread_local auto space = std::make_unique<Workspace>();
  Collector collector(goal, starting_threshold(shard, segments, plan, weights, goal));
  u64 searched = 0;
  bool is_whole = segments >= shard.segments.size(), timed_out = false;
  for (size_t index = 0; index < std::min(segments, shard.segments.size()); ++index) {
    const Segment& segment = shard.segments[index];
    if (index + 1 < shard.segments.size())
      for (const Term& term : plan.terms)
        term.word->for_each_list(index + 1, term.fields,
                                 [](const List& list) { list.prefetch(0, 3); });
    try {
      SegmentSearch(shard, index, plan, collector, *space).run(weights);
    } catch (const OutOfTime&) {
      space = std::make_unique<Workspace>();  // the join may have left sums in it
      searched += u64(segment.live_documents) * collector.reached() / segment.documents;
      is_whole = false;
      timed_out = true;
      break;
    }
    searched += segment.live_documents;
  }
  return {collector.take_best(), collector.matches(), is_whole && !collector.has_pruned(), searched,
          timed_out};
}

}  // namespace freshdex
