// The top-k collector. It keeps the best documents so far, and the score threshold for pruning.
#pragma once

#include <functional>
#include <limits>

#include "matcher.hpp"
#include "scorer.hpp"

namespace freshdex {

constexpr double kNoThreshold = -std::numeric_limits<double>::infinity();

struct Candidate {
  double score;
  u64 key;  // most candidates are dropped before it is read
  const Segment* segment;
  u32 number;

  // Better first. Ties break by key, which depends on no segment or shard.
  bool operator<(const Candidate& other) const {
    return score != other.score ? score > other.score : key < other.key;
  }
};

struct Boost {
  const DocumentSet* documents;
  double score;
};

// What documents are ranked by. A time, in seconds, takes the place of the score.
enum class Order { kRelevance, kDate, kChanged };

// What to collect: the best `k` documents that aren't hidden and score at least `least_score`.
struct Goal {
  u32 k;
  u64 count_up_to;  // nothing is pruned until this many matches are counted
  double least_score;
  const DocumentSet* hidden;
  std::vector<Boost> boosts;
  Order order;
};

class Collector {
 public:
  Collector(const Goal& goal, double least_score) : goal_(goal), least_(least_score) {
    if (!goal.k) least_ = -kNoThreshold;
    for (const Boost& boost : goal.boosts) most_boost_ += quantise(boost.score);
    scores_.reserve(std::min(goal.k, kUsualMost));
    kept_.reserve(4 * std::min(goal.k, kUsualMost));
  }

  // `check` is what a document must meet beyond the join; it may be null.
  void enter(const Shard& shard, size_t segment, Matcher* check) {
    segment_ = &shard.segments[segment];
    segment_index_ = segment;
    check_ = check;
    accepts_all_ =
        !check && !segment_->live && !(goal_.hidden && !goal_.hidden->segments[segment].empty());
  }

  // A join may skip any document whose words score less.
  double threshold() {
    if (matches_ < goal_.count_up_to || least_ == kNoThreshold) return kNoThreshold;
    if (goal_.order != Order::kRelevance) return kNoThreshold;
    has_pruned_ = true;
    return least_ - most_boost_;
  }

  // Whether no further match could change the result.
  bool is_done() { return !goal_.k && threshold() != kNoThreshold; }

  void offer(const Batch& batch) {
    if (accepts_all_ && goal_.boosts.empty() && goal_.order == Order::kRelevance) {
      matches_ += batch.size;
      for (u32 index = 0; index < batch.size; ++index)
        if (batch.values[index] >= least_) keep(batch.documents[index], batch.values[index]);
      return;
    }
    double least = threshold();
    for (u32 index = 0; index < batch.size; ++index) {
      if (batch.values[index] < least || !accepts(batch.documents[index])) continue;
      ++matches_;
      keep(batch.documents[index], rank_of(batch.documents[index], batch.values[index]));
      if (index + 1 < batch.size) least = threshold();
    }
  }

  // A join has offered all of the segment's matches before this document.
  void reach(u32 document) { reached_ = document; }
  u32 reached() const { return reached_; }

  u64 matches() const { return matches_; }
  bool has_pruned() const { return has_pruned_; }

  std::vector<Candidate> take_best() {
    drop_losers(goal_.k);
    read_keys();
    std::sort(kept_.begin(), kept_.end());
    return std::move(kept_);
  }

 private:
  static constexpr u32 kUsualMost = 64, kSpareRoom = 512;

  bool accepts(u32 document) {
    if (!segment_->is_live(document)) return false;
    if (goal_.hidden && has_bit(goal_.hidden->segments[segment_index_], document)) return false;
    return !check_ || check_->has(document);
  }

  // 0 where the time is unknown. Format 1 has no times of change, so its dates stand in.
  double time_of(u32 document) const {
    if (goal_.order == Order::kChanged && segment_->first_change)
      return double(segment_->changed(document)) / 1000;
    return segment_->dates[document] * 86400.0 + segment_->date_seconds[document];
  }

  double rank_of(u32 document, double score) const {
    if (goal_.order != Order::kRelevance) return time_of(document);
    for (const Boost& boost : goal_.boosts)
      if (has_bit(boost.documents->segments[segment_index_], document))
        score += quantise(boost.score);
    return score;
  }

  // The threshold needs only the scores. Ties are many, and are settled when room runs out.
  void keep(u32 document, double score) {
    if (score < least_) return;
    kept_.push_back({score, 0, segment_, segment_->first_number + document});
    if (scores_.size() < goal_.k) {
      scores_.push_back(score);
      if (scores_.size() < goal_.k) return;
      std::make_heap(scores_.begin(), scores_.end(), std::greater<>());
    } else if (score > scores_.front()) {
      replace_least(score);
    }
    least_ = scores_.front();
    if (kept_.size() >= 2 * size_t(goal_.k) + kSpareRoom) drop_losers(goal_.k + kSpareRoom / 2);
  }

  // Replaces the heap's top in one pass, which is half the work of a pop and a push.
  void replace_least(double score) {
    size_t hole = 0, size = scores_.size();
    for (size_t child; (child = 2 * hole + 1) < size; hole = child) {
      child += child + 1 < size && scores_[child + 1] < scores_[child];
      if (score <= scores_[child]) break;
      scores_[hole] = scores_[child];
    }
    scores_[hole] = score;
  }

  // Drops those below the threshold. If more than `most` are left, only the best k stay.
  void drop_losers(size_t most) {
    auto is_below = [&](const Candidate& each) { return each.score < least_; };
    kept_.erase(std::remove_if(kept_.begin(), kept_.end(), is_below), kept_.end());
    if (kept_.size() <= most) return;
    read_keys();
    std::nth_element(kept_.begin(), kept_.begin() + goal_.k, kept_.end());
    kept_.resize(goal_.k);
  }

  void read_keys() {
    auto place = [](const Candidate& each) {
      return 8 * size_t(each.number - each.segment->first_number);
    };
    for (const Candidate& each : kept_) each.segment->keys.prefetch(place(each), 1);
    for (Candidate& each : kept_) each.key = load<u64>(each.segment->keys.span(place(each), 8));
  }

  const Goal& goal_;
  const Segment* segment_ = nullptr;
  size_t segment_index_ = 0;
  Matcher* check_ = nullptr;
  bool accepts_all_ = false;
  std::vector<double> scores_;  // the best k; once full, a heap with the least on top
  std::vector<Candidate> kept_;
  double least_, most_boost_ = 0;
  u64 matches_ = 0;
  bool has_pruned_ = false;
  u32 reached_ = 0;
};

}  // namespace freshdex
