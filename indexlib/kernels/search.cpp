#include "search.hpp"

#include "intersect.hpp"
#include "maxscore.hpp"

namespace freshdex {
namespace {

// `prior`, unless null, gives each document its PageRank to start from.
u32 scan(Matcher& matcher, std::vector<Scorer>& scorers, const Chunk* prior, Collector& collector,
         Batch& batch) {
  for (u32 document = matcher.seek(0); document != kEnd;) {
    if (collector.is_out_of_time()) return document;
    for (batch.size = 0; document != kEnd && batch.size < kBlock; ++batch.size) {
      batch.documents[batch.size] = document;
      batch.values[batch.size] = prior ? prior->pagerank(document) : 0;
      document = matcher.seek(document + 1);
    }
    for (Scorer& scorer : scorers) scorer.add(batch, false);
    collector.offer(batch);
  }
  return kEnd;
}

// Returns the document at which time ran out, or kEnd.
u32 search_chunk(const Shard& shard, size_t chunk, const Plan& plan, const Weights& weights,
                 Collector& collector, Workspace& space) {
  auto is_present = [&](const Term& term) { return term.word->count_lists(chunk, term.fields); };
  if (!std::all_of(plan.terms.begin(), plan.terms.begin() + plan.required, is_present)) return kEnd;
  std::vector<Scorer> scorers;
  scorers.reserve(plan.terms.size());
  for (const Term& term : plan.terms)
    if (is_present(term)) scorers.emplace_back(term, weights, shard, chunk, space);
  std::unique_ptr<Matcher> matcher;
  if (plan.condition && !(matcher = make_matcher(*plan.condition, shard, chunk))) return kEnd;
  bool scans = plan.join == Plan::kScan || plan.join == Plan::kBrowse;
  collector.enter(shard, chunk, scans ? nullptr : matcher.get());
  if (scans) {
    const Chunk* prior = plan.join == Plan::kBrowse ? &shard.chunks[chunk] : nullptr;
    return scan(*matcher, scorers, prior, collector, space.candidates);
  }
  if (scorers.empty()) return kEnd;
  if (plan.join == Plan::kIntersect || scorers.size() == 1)
    return intersect(scorers, std::max<size_t>(plan.required, 1), collector, space.candidates);
  return MaxScore(scorers, collector, space).run(shard.chunks[chunk].documents);
}

}  // namespace

Found search(const Shard& shard, size_t chunks, const Plan& plan, const Weights& weights,
             const Goal& goal) {
  static thread_local auto space = std::make_unique<Workspace>();
  Collector collector(goal);
  u64 searched = 0;
  bool is_whole = chunks >= shard.chunks.size();
  for (size_t index = 0; index < std::min(chunks, shard.chunks.size()); ++index) {
    const Chunk& chunk = shard.chunks[index];
    u32 reached = search_chunk(shard, index, plan, weights, collector, *space);
    if (reached != kEnd) {
      searched += u64(chunk.live_documents) * reached / chunk.documents;
      is_whole = false;
      break;
    }
    searched += chunk.live_documents;
  }
  return {collector.take_best(), collector.matches(), is_whole && !collector.has_pruned(),
          searched};
}

}  // namespace freshdex
