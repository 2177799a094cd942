// The reranking signals, read from a candidate's positions and word forms. They ignore the length
// of the page, since the first phase of ranking has already normalised for it.
#pragma once

#include <numeric>

#include "scorer.hpp"
#include "section_signal.hpp"
#include "sequence.hpp"

namespace freshdex {

// Two query words that stand `offset` positions apart in the query.
struct Pair {
  size_t first, second;
  u32 offset;
  double weight;
};

struct Signals {
  double nearness = 0;  // BM25F of the pairs, a near occurrence counting less than an exact one
  double exact = 0;     // BM25F of the occurrences that have the query's own word form
  double title = 0;     // how well the title names what was asked for
  double section = 0;   // how well its best section matches
  double pagerank = 0;
};

// Documents are asked for in rising order.
class SignalReader {
 public:
  SignalReader(const std::vector<Term>& terms, const std::vector<Pair>& pairs,
               const Weights& weights, const Shard& shard)
      : terms_(terms), pairs_(pairs), weights_(weights), shard_(shard), positions_(terms.size()) {}

  void enter(size_t segment) {
    segment_ = &shard_.segments[segment];
    for (auto& cursors : cursors_) cursors.clear();
    for (u32 field = 0; field < kFields; ++field)
      for (size_t term = 0; term < terms_.size(); ++term) {
        const auto& [word, fields, weight] = terms_[term];
        if (word->count_lists(segment, fields & 1u << field))
          cursors_[field].push_back({term, FieldCursor(*word, segment, Field(field))});
      }
  }

  Signals read(u32 document) {
    Signals signals;
    exact_.assign(terms_.size(), 0);
    near_.assign(pairs_.size(), 0);
    for (u32 field = 0; field < kFields; ++field) {
      if (!read_field(Field(field), document)) continue;
      if (field == kText && !pairs_.empty())
        signals.section = sections_.read(*segment_, document, terms_, positions_);
      if (field == kTitle) signals.title = title_match(segment_->lengths[kTitle][document]);
      for (Buffer<u32>& positions : positions_) positions.clear();
    }
    for (size_t term = 0; term < terms_.size(); ++term)
      signals.exact += weights_.saturate(terms_[term].weight, exact_[term]);
    for (size_t pair = 0; pair < pairs_.size(); ++pair)
      signals.nearness += weights_.saturate(pairs_[pair].weight, near_[pair]);
    signals.pagerank = segment_->pagerank(document);
    return signals;
  }

 private:
  static constexpr int kFarthest = 7;
  static constexpr double kNearness[] = {1,        1 / 4.0,  1 / 9.0,  1 / 16.0,
                                         1 / 25.0, 1 / 36.0, 1 / 49.0, 1 / 64.0};

  bool read_field(Field field, u32 document) {
    double weight = weights_.fields[field].weight;
    u32 present = 0;
    for (auto& [term, lists] : cursors_[field]) {
      if (lists.seek(document) != document) continue;
      Cursor& cursor = lists.current();
      exact_[term] += weight * read_occurrences(cursor, field, positions_[term]);
      ++present;
    }
    if (present > 1)
      for (size_t pair = 0; pair < pairs_.size(); ++pair)
        near_[pair] += weight * closeness(pairs_[pair]);
    return present;
  }

  // Returns how many have the query's own form. The positions are read only if a signal needs them.
  u32 read_occurrences(Cursor& cursor, Field field, Buffer<u32>& positions) {
    const List& list = cursor.list();
    if (!list.has_forms || list.exact_form == kNoForm) {
      if (!pairs_.empty() || field == kTitle) cursor.occurrences().read(positions);
      return list.exact_form == 0 ? cursor.frequency() : 0;
    }
    cursor.occurrences().read(positions, &forms_);
    return u32(std::count(forms_.begin(), forms_.end(), list.exact_form));
  }

  // Each occurrence of the first word counts 1/(1 + d)², the second being d from where the query
  // has it.
  double closeness(const Pair& pair) const {
    const Buffer<u32>&first = positions_[pair.first], &second = positions_[pair.second];
    double sum = 0;
    if (!second.size()) return sum;
    for (size_t index = 0, next = 0; index < first.size(); ++index) {
      int wanted = int(first[index] + pair.offset);
      while (next + 1 < second.size() && int(second[next]) < wanted) ++next;
      int ahead = int(second[next]) - wanted, distance = std::abs(ahead);
      if (next) distance = std::min(distance, std::abs(wanted - int(second[next - 1])));
      if (distance <= kFarthest) {
        sum += kNearness[distance];
      } else if (ahead < 0) {
        break;
      } else {
        u32 too_far = second[next] - pair.offset - kFarthest;
        while (index + 1 < first.size() && first[index + 1] < too_far) ++index;
      }
    }
    return sum;
  }

  // The weight of the query's words that are in the title, times their share of the query. That is
  // scaled from 0.5 to 1 by how much of the title they cover.
  double title_match(u32 length) {
    double weight = 0, whole = 0;
    filled_.clear();
    for (size_t term = 0; term < terms_.size(); ++term) {
      const Buffer<u32>& positions = positions_[term];
      whole += terms_[term].weight;
      if (positions.size()) weight += terms_[term].weight;
      filled_.insert(filled_.end(), positions.data(), positions.data() + positions.size());
    }
    std::sort(filled_.begin(), filled_.end());
    double words = double(std::unique(filled_.begin(), filled_.end()) - filled_.begin());
    return weight ? weight * weight / whole * (1 + words / length) / 2 : 0;
  }

  const std::vector<Term>& terms_;
  const std::vector<Pair>& pairs_;
  const Weights& weights_;
  const Shard& shard_;
  const Segment* segment_ = nullptr;
  std::array<std::vector<std::pair<size_t, FieldCursor>>, kFields> cursors_;
  std::vector<Buffer<u32>> positions_;
  Buffer<u32> forms_;
  std::vector<double> exact_, near_;
  std::vector<u32> filled_;
  SectionSignal sections_;
};

inline std::vector<Signals> read_signals(const Shard& shard, const std::vector<Term>& terms,
                                         const std::vector<Pair>& pairs, const Weights& weights,
                                         const std::vector<u32>& numbers) {
  if (numbers.empty()) return {};
  std::vector<size_t> order(numbers.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(),
            [&](size_t a, size_t b) { return numbers[a] < numbers[b]; });
  std::vector<Signals> rows(numbers.size());
  SignalReader reader(terms, pairs, weights, shard);
  size_t reader_segment = shard.segments.size();
  for (size_t row : order) {
    auto [segment, document] = locate(shard, numbers[row]);
    if (std::exchange(reader_segment, segment) != segment) reader.enter(segment);
    rows[row] = reader.read(document);
  }
  return rows;
}

}  // namespace freshdex
