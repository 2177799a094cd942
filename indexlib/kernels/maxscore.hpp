// Block-max MaxScore, a window of documents at a time. In each window, the words that together
// can't reach the threshold are non-essential: they are sought only for documents that the
// essential words propose.
#pragma once

#include "intersect.hpp"

namespace freshdex {

class MaxScore {
 public:
  MaxScore(Scratch<Scorer>& scorers, Collector& collector, Workspace& space)
      : scorers_(scorers), collector_(collector), space_(space) {}

  void run(u32 start, u32 documents) {
    auto is_lighter = [](const Scorer& a, const Scorer& b) { return a.weight() < b.weight(); };
    std::sort(scorers_.rbegin(), scorers_.rend(), is_lighter);
    double rest = 0;  // more than the other words can score together
    for (size_t index = 1; index < scorers_.size(); ++index)
      rest += scorers_[index].weight() + kSlack;
    for (u32 end; start < documents; start = end) {
      collector_.reach(start);
      spend(scorers_.size());
      double threshold = collector_.threshold();
      // Once a match must have the weightiest word, its blocks take the place of windows.
      if (rest < threshold) return intersect(scorers_, 1, start, collector_, space_.candidates);
      // Short windows at first, since each is pruned only by the threshold that it starts with.
      u32 size = threshold == kNoThreshold ? kFirstWindow : kUsualWindow;
      end = std::min(documents, start + std::min(Batch::kCapacity, std::max(size, start / 4)));
      search(start, end, threshold);
    }
  }

 private:
  static constexpr u32 kFirstWindow = 256, kUsualWindow = 2048;

  struct Present {
    Scorer* scorer;
    double bound, bound_up_to_here;
  };

  void search(u32 start, u32 end, double threshold) {
    size_t non_essential = partition(start, end, threshold);
    if (non_essential == present_.size()) return;
    Batch& batch = space_.candidates;
    double rest = non_essential ? present_[non_essential - 1].bound_up_to_here : 0;
    read_essential(non_essential, start, end, threshold - rest, batch);
    for (size_t index = non_essential; index-- > 0;) {
      batch.drop_below(threshold - present_[index].bound_up_to_here);
      if (!batch.size) return;
      present_[index].scorer->add(batch, false);
    }
    collector_.offer(batch);
  }

  // Puts first the words that save the most reading for the least score. Returns how many of
  // them are non-essential.
  size_t partition(u32 start, u32 end, double threshold) {
    present_.clear();
    for (Scorer& scorer : scorers_)
      if (double bound = scorer.bound(start, end); bound >= 0)
        present_.push_back({&scorer, bound, 0});
    std::sort(present_.begin(), present_.end(), [](const Present& left, const Present& right) {
      return left.bound / left.scorer->cost() < right.bound / right.scorer->cost();
    });
    size_t count = 0;
    double sum = 0;
    for (Present& word : present_) {
      if (sum + word.bound >= threshold) continue;
      word.bound_up_to_here = sum += word.bound;
      std::swap(word, present_[count++]);
    }
    return count;
  }

  void read_essential(size_t first, u32 start, u32 end, double least, Batch& batch) {
    if (first + 1 == present_.size()) return present_[first].scorer->read(start, end, least, batch);
    Batch& term = space_.term;
    for (size_t word = first; word < present_.size(); ++word) {
      present_[word].scorer->read(start, end, kNoThreshold, term);
      for (u32 index = 0; index < term.size; ++index)
        space_.window.add(term.documents[index] - start, term.values[index]);
    }
    space_.window.move_to(batch, start, end);
  }

  Scratch<Scorer>& scorers_;
  Collector& collector_;
  Workspace& space_;
  std::vector<Present> present_;
};

}  // namespace freshdex
