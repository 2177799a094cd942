// Choosing among, and counting, the copies of a page. A group of copies lies in one shard.
#pragma once

#include <unordered_map>

#include "deadline.hpp"
#include "document_sets.hpp"

namespace freshdex {

// A weight that is added to each copy in the set, when a group's best copy is chosen.
using Merit = std::pair<const DocumentSet*, double>;
// A segment's index, and one of its profiles.
using SegmentProfile = std::pair<u32, u32>;

// One more than any group's number.
inline size_t group_limit(const Shard& shard) {
  size_t limit = 1;
  for (const Segment& segment : shard.segments) limit = std::max(limit, segment.groups.limit());
  return limit;
}

// Like `for_each_visible`, for the documents that are in a group: `visit(segment's index,
// document)`.
template <class Visit>
void for_each_grouped(const Shard& shard, const DocumentSet& set, const DocumentSet* hidden,
                      Visit visit) {
  for_each_visible(shard, set, hidden, [&](size_t index, u32 first, u64 bits) {
    spend();
    if (const u8* grouped = shard.segments[index].grouped)
      for_each_bit(bits & load<u64>(grouped + first / 8), first,
                   [&](u32 document) { visit(index, document); });
  });
}

// A copy of `set`, or an empty set, with room for the bit of any document that is in a group.
inline DocumentSet with_room_for_groups(const Shard& shard, const DocumentSet* set) {
  DocumentSet copy = set ? *set : DocumentSet{std::vector<Bits>(shard.segments.size())};
  for (size_t index = 0; index < shard.segments.size(); ++index)
    if (shard.segments[index].grouped)
      copy.segments.at(index).resize(words_for(shard.segments[index].documents));
  return copy;
}

// The documents that are in a group, and those of `others`.
inline DocumentSet with_grouped(const Shard& shard, const DocumentSet* others) {
  DocumentSet set = with_room_for_groups(shard, others);
  for (size_t index = 0; index < shard.segments.size(); ++index)
    if (const u8* grouped = shard.segments[index].grouped)
      for (size_t word = 0; word < set.segments[index].size(); ++word)
        set.segments[index][word] |= load<u64>(grouped + 8 * word);
  return set;
}

// `hidden`, and all the `matches` of each group but its best: the one of most merit, and of those
// the first in the group's order. A group that has a match in `shown` keeps none. Only visible
// documents in the first `segments` segments compete, so one that can't be shown displaces no
// other.
inline DocumentSet hide_copies(const Shard& shard, const DocumentSet& matches,
                               const DocumentSet* shown, const std::vector<Merit>& merits,
                               const DocumentSet* hidden, size_t segments) {
  struct Best {
    double merit;
    u32 place, segment, document;
  };
  constexpr u32 kNoneYet = 0, kShown = 1, kMeritsPerStep = 64;
  std::vector<Best> best(2);
  std::vector<u32> best_of_group(group_limit(shard), kNoneYet);
  if (shown)
    for_each_grouped(shard, *shown, hidden, [&](size_t index, u32 document) {
      if (index < segments) best_of_group[shard.segments[index].groups[document]] = kShown;
    });

  DocumentSet result = with_room_for_groups(shard, hidden);
  for_each_grouped(shard, matches, hidden, [&](size_t index, u32 document) {
    if (index >= segments) return;
    const Segment& segment = shard.segments[index];
    set_bit(result.segments[index].data(), document);
    u32& slot = best_of_group[segment.groups[document]];
    if (slot == kShown) return;
    Best own{0, segment.places[document], u32(index), document};
    if (merits.size() >= kMeritsPerStep) spend(merits.size() / kMeritsPerStep);
    for (const auto& [set, merit] : merits)
      own.merit += merit * has_bit(set->segments[index], document);
    if (slot == kNoneYet) {
      slot = u32(best.size());
      best.push_back(own);
    } else if (Best& rival = best[slot];
               own.merit != rival.merit ? own.merit > rival.merit : own.place < rival.place) {
      rival = own;
    }
  });
  for (size_t slot = kShown + 1; slot < best.size(); ++slot)
    clear_bit(result.segments[best[slot].segment].data(), best[slot].document);
  return result;
}

// Each list of profiles that a group's visible documents in the `sets` have, and how many groups
// have that list. A list may repeat a profile.
inline auto count_group_profiles(const Shard& shard, const std::vector<const DocumentSet*>& sets,
                                 const DocumentSet* hidden) {
  // The lists form a trie, whose root is the empty list. Most groups share a few of them.
  struct Node {
    u32 parent;
    SegmentProfile last;
    u64 groups;
  };
  std::vector<Node> nodes(1);
  std::vector<u32> node_of_group(group_limit(shard));
  std::vector<std::unordered_map<u64, u32>> children(shard.segments.size());
  for (const DocumentSet* set : sets)
    for_each_grouped(shard, *set, hidden, [&](size_t index, u32 document) {
      const Segment& segment = shard.segments[index];
      SegmentProfile own{u32(index), segment.profiles[document]};
      u32& node = node_of_group[segment.groups[document]];
      if (node && nodes[node].last == own) return;
      auto [child, is_new] =
          children[index].try_emplace(u64(node) << 32 | own.second, u32(nodes.size()));
      if (is_new) nodes.push_back({node, own, 0});
      if (node) --nodes[node].groups;
      ++nodes[node = child->second].groups;
    });
  std::vector<std::pair<std::vector<SegmentProfile>, u64>> counts;
  for (u32 end = 1; end < nodes.size(); ++end) {
    if (!nodes[end].groups) continue;
    counts.push_back({{}, nodes[end].groups});
    for (u32 node = end; node; node = nodes[node].parent)
      counts.back().first.push_back(nodes[node].last);
  }
  return counts;
}

}  // namespace freshdex
