// Runs a physical plan over a shard's segments.
#pragma once

#include <optional>

#include "collector.hpp"

namespace freshdex {

struct Plan {
  enum Join {
    kIntersect,  // a match has every required term, and meets the condition
    kMaxScore,   // a match has some term, and meets the condition
    kScan,       // the condition proposes the matches
    kBrowse,     // likewise, but with no words to score by, PageRank stands in
  } join;
  std::vector<Term> terms;
  size_t required;  // the first so many terms
  std::optional<Condition> condition;
};

struct Found {
  std::vector<Candidate> best;
  u64 matches;
  bool has_counted_all;
  u64 documents_searched;
  bool timed_out;
};

// Searches the first `segments` segments, or as much of them as the deadline allows.
Found search(const Shard& shard, size_t segments, const Plan& plan, const Weights& weights,
             const Goal& goal);

}  // namespace freshdex
