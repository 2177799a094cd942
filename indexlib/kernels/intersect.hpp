// Block-max intersection. The rarest required word proposes a block of documents at a time; the
// other words are sought only for those that could still reach the threshold.
#pragma once

#include "collector.hpp"

namespace freshdex {

// A word with less than this many times the lead's documents has several candidates in each block.
constexpr u32 kDenseRatio = 8;

// The first `required` scorers must all have a document; the rest only add to its score.
inline void intersect(Scratch<Scorer>& scorers, size_t required, u32 start, Collector& collector,
                      Batch& batch) {
  std::sort(scorers.begin(), scorers.begin() + required,
            [](const Scorer& left, const Scorer& right) { return left.cost() < right.cost(); });
  Scorer& lead = scorers[0];
  // still_to_come[i] bounds what scorers i and later can add.
  Scratch<double> still_to_come(scorers.size() + 1);
  double others = 0;  // more than they can add anywhere
  for (size_t index = 1; index < scorers.size(); ++index)
    others += scorers[index].weight() + kSlack;
  // Reading a page's length costs more than seeking it in a block that is decoded anyway.
  bool is_dense = required > 1 && scorers[1].cost() < kDenseRatio * lead.cost();
  for (u32 end;; start = end) {
    if (lead.block_end(start) == kEnd) return;
    double threshold = collector.threshold();
    if ((start = lead.skip_below(start, threshold - others)) == kEnd) return;
    end = lead.block_end(start);
    collector.reach(start);
    spend(scorers.size());
    bool prunes = threshold != kNoThreshold;
    if (prunes) {
      for (size_t index = scorers.size(); index-- > 0;)
        still_to_come[index] =
            still_to_come[index + 1] + std::max(scorers[index].bound(start, end), 0.0);
      if (still_to_come[0] < threshold) continue;
    }
    // Where they would save little, the lead's scores are worked out last, for the survivors alone.
    bool defers = is_dense || (!prunes && required > 1);
    if (defers)
      lead.propose(start, end, batch);
    else
      lead.read(start, end, threshold - still_to_come[1], batch);
    for (size_t index = 1; index < scorers.size(); ++index) {
      if (!defers && prunes) batch.drop_below(threshold - still_to_come[index]);
      if (!batch.size) break;
      scorers[index].add(batch, index < required);
    }
    if (defers && batch.size) lead.add(batch, true);
    collector.offer(batch);
  }
}

}  // namespace freshdex
