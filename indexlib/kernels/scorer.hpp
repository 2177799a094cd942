// BM25F for one query word in one segment, a batch of documents at a time.
//
//   x = sum over fields of  weight * occurrences / (1 - b + b * length / average length)
//   score = the word's weight * x / (k1 + x)
#pragma once

#include "scratch.hpp"
#include "shard.hpp"

namespace freshdex {

struct FieldWeight {
  double weight, base, per_word;  // base = 1 - b, per_word = b / average length

  double of(double occurrences, u32 length) const {
    return weight * occurrences / (base + per_word * double(int(length)));
  }
};

struct Weights {
  double k1;
  std::array<FieldWeight, kFields> fields;

  double saturate(double weight, double x) const { return weight * x / (k1 + x); }
};

// Rounds to a multiple of 2^-32. Sums of such scores are exact, so they are the same in whichever
// order a segment's join adds them, and neither segmenting nor pruning can change an answer.
inline double quantise(double score) { return score + 0x1p20 - 0x1p20; }

// An upper bound on the rounding error of a score.
constexpr double kSlack = 0x1p-30;

struct Term {
  const Word* word;
  u32 fields;
  double weight;
};

// Documents in rising order, each with a number.
struct Batch {
  static constexpr u32 kCapacity = 4096;
  size_t size = 0;
  u32 documents[kCapacity + 1];
  double values[kCapacity + 1];

  void push(u32 document, double value) {
    documents[size] = document;
    values[size++] = value;
  }

  void drop_below(double least) {
    keep_if([least](double value) { return value >= least; });
  }

  template <class Test>
  void keep_if(Test test) {
    u32 kept = 0;
    for (u32 index = 0; index < size; ++index) {
      documents[kept] = documents[index];
      values[kept] = values[index];
      kept += test(values[index]);
    }
    size = kept;
  }
};

// Adds up values for a range of up to Batch::kCapacity documents. It is all zero between uses.
class Window {
 public:
  void add(u32 offset, double value) {
    set_bit(present_, offset);
    sums_[offset] += value;
  }

  void move_to(Batch& batch, u32 start, u32 end) {
    u32 size = 0;
    for (u32 word = 0; word < words_for(end - start); ++word)
      for_each_bit(std::exchange(present_[word], 0), word * 64, [&](u32 offset) {
        batch.documents[size] = start + offset;
        batch.values[size++] = std::exchange(sums_[offset], 0);
      });
    batch.size = size;
  }

 private:
  u64 present_[Batch::kCapacity / 64] = {};
  double sums_[Batch::kCapacity] = {};
};

// Scratch buffers for the joins. Each thread has its own.
struct Workspace {
  Batch candidates, term, part, merged;
  Window window;
  // For a batch that spans fewer documents than this: the place of each, by its distance from the
  // first. What an earlier batch left here matches nothing.
  static constexpr u32 kWidestTable = 1 << 15;
  u16 places[kWidestTable] = {};
};

// Documents are asked for in rising order.
class Scorer {
 public:
  Scorer(const Term& term, const Weights& weights, const Shard& shard, size_t segment,
         Workspace& space)
      : weights_(&weights), weight_(term.weight), space_(&space) {
    parts_.reserve(term.word->count_lists(segment, term.fields));
    term.word->for_each_list(segment, term.fields, [&](const List& list) {
      parts_.emplace_back(list, weights.fields[list.field],
                          shard.segments[segment].lengths[list.field]);
      cost_ += list.documents;
    });
  }

  u32 cost() const { return cost_; }
  double weight() const { return weight_; }

  // The end of a range from `start` that fits a batch, and in which each list has one block at
  // most; kEnd past the last.
  u32 block_end(u32 start) {
    u32 end = kEnd;
    for (Part& part : parts_)
      if (part.cursor.known_next() < end)
        end = std::min(end, part.cursor.look(start, start).first_block_end);
    bool may_overflow = end != kEnd && parts_.size() * kBlock > Batch::kCapacity;
    return may_overflow ? std::min(end, start + Batch::kCapacity) : end;
  }

  // A document from `start` on, before which none scores `least`; kEnd if none does at all. It is
  // quicker than `bound`, but gets further than `start` only for a word with one list.
  u32 skip_below(u32 start, double least) {
    if (parts_.size() > 1 || least <= 0 || least >= weight_) return start;
    const FieldWeight field = parts_[0].field;
    double x = x_for(least), base = x * field.base;
    double per_ratio = x * field.per_word / Skip::kRatioScale;
    return parts_[0].cursor.skip_until(start, [&](Skip skip) {
      double gain = field.weight - per_ratio * int(skip.least_length_per_occurrence);
      return int(skip.most_occurrences) * gain >= base || skip.most_occurrences == Skip::kUnbounded;
    });
  }

  // No document in [start, end) scores more; negative where it has none.
  double bound(u32 start, u32 end) {
    double x = 0, in_field = 0;
    Field field = kText;
    bool has_any = false;
    for (Part& part : parts_) {
      if (part.cursor.known_next() >= end) continue;
      Cursor::Outlook outlook = part.cursor.look(start, end);
      if (!outlook.most_occurrences) continue;
      has_any = true;
      if (part.cursor.list().field != field) x += std::exchange(in_field, 0);
      field = part.cursor.list().field;
      double occurrences =
          outlook.most_occurrences == Skip::kUnbounded ? 1e10 : outlook.most_occurrences;
      double length_per_occurrence =
          outlook.least_length_per_occurrence * (1.0 / Skip::kRatioScale);
      in_field = std::max(
          in_field,
          part.field.weight * occurrences /
              (part.field.base + part.field.per_word * length_per_occurrence * occurrences));
    }
    return has_any ? weights_->saturate(weight_, x + in_field) + kSlack : -1;
  }

  // Its documents in [start, end), each with a score of 0. They must fit in a batch.
  void propose(u32 start, u32 end, Batch& out) {
    gather(end, out, [&](Part& part, Batch& batch) {
      for_each_run(part.cursor, start, end, [&](u32 first, u32 count) {
        std::copy_n(part.cursor.documents() + first, count, batch.documents + batch.size);
        std::fill_n(batch.values + batch.size, count, 0.0);
        batch.size += count;
      });
    });
  }

  // Likewise with their scores. Those that score less than `least` may be left out.
  void read(u32 start, u32 end, double least, Batch& out) {
    // Lists of one field never share a document, so each alone makes the score.
    bool filters = parts_.front().cursor.list().field == parts_.back().cursor.list().field &&
                   least > 0 && least < weight_;
    double least_x = filters ? x_for(least) : 0;
    gather(end, out, [&](Part& part, Batch& batch) {
      for_each_run(part.cursor, start, end,
                   [&](u32 first, u32 count) { read_run(part, first, count, least_x, batch); });
    });
    score(out.values, out.size);
  }

  // Adds its score to each document that it has; if it is required, drops the others.
  void add(Batch& batch, bool required) {
    Batch& found = space_->term;  // places in `batch`, rather than documents
    batch.documents[batch.size] = kEnd;
    bool has_table = false;
    gather(batch.documents[batch.size - 1] + 1, found,
           [&](Part& part, Batch& places) { probe(part, batch, has_table, places); });
    score(found.values, found.size);
    for (u32 index = 0; index < found.size; ++index) {
      u32 from = found.documents[index], to = required ? index : from;
      batch.documents[to] = batch.documents[from];
      batch.values[to] = batch.values[from] + found.values[index];
    }
    if (required) batch.size = found.size;
  }

 private:
  struct Part {
    Part(const List& list, FieldWeight field, Column lengths)
        : cursor(list), field(field), lengths(lengths) {}
    Cursor cursor;
    FieldWeight field;
    Column lengths;
  };

  // Merges what `fill(part, batch)` gives for each part with documents before `end`, adding up the
  // values.
  template <class Fill>
  void gather(u32 end, Batch& out, Fill fill) {
    out.size = 0;
    for (Part& part : parts_) {
      if (part.cursor.known_next() >= end) continue;
      fill(part, out.size ? space_->part : out);
      if (space_->part.size) merge(out, space_->part);
    }
  }

  // A little less than the x that gives this score.
  double x_for(double score) const {
    return weights_->k1 * (score - kSlack) / (weight_ - score + kSlack);
  }

  // Turns each x into its score.
  void score(double* values, u32 count) const {
    const double k1 = weights_->k1, weight = weight_;
    for (u32 index = 0; index < count; ++index)
      values[index] = quantise(weight * values[index] / (k1 + values[index]));
  }

  // Calls `visit(first, count)` for the part of each decoded block that lies in [start, end).
  template <class Visit>
  static void for_each_run(Cursor& cursor, u32 start, u32 end, Visit visit) {
    for (u32 next = start; next < end && cursor.seek(next) < end; next = cursor.block_end()) {
      u32 last = cursor.block_end() > end ? cursor.find(end) : cursor.count();
      visit(cursor.index(), last - cursor.index());
    }
  }

  static void read_run(Part& part, u32 first, u32 count, double least_x, Batch& out) {
    const FieldWeight field = part.field;
    const Column column = part.lengths;
    const u32 *documents = part.cursor.documents(), *repeats = part.cursor.repeats();
    u32 occurrences[kBlock], lengths[kBlock], kept = 0, *out_documents = out.documents + out.size;
    auto take = [&](u32 index) {
      occurrences[kept] = repeats[index] + 1;
      out_documents[kept] = documents[index];
      lengths[kept++] = column[documents[index]];
    };
    // In fixed point, rounded so as to keep too many rather than too few.
    double scale = least_x > 0 ? std::min(least_x / field.weight, 1e3) * 0x1p24 : 0;
    u64 base = u64(scale * field.base), per_word = u64(scale * field.per_word);
    // Most documents have too few occurrences even if they are as short as any in their block.
    u64 lost = per_word * part.cursor.least_length_per_occurrence() / Skip::kRatioScale;
    u64 gain = (1 << 24) - std::min<u64>(lost, (1 << 24) - 1);
    if (u32 least_repeats = base ? u32(std::min<u64>((base - 1) / gain, 1 << 30)) : 0)
      for (u32 end = first + count; first < end; first += 64)
        for_each_bit(at_least(repeats + first, std::min(end - first, 64u), least_repeats), first,
                     take);
    else
      for (u32 index = first; index < first + count; ++index) take(index);
    // A pass of its own, so that no load of a length waits for the one before.
    for (u32 index = 0, taken = scale ? std::exchange(kept, 0) : 0; index < taken; ++index) {
      u32 times = occurrences[index], length = lengths[index];
      occurrences[kept] = times;
      lengths[kept] = length;
      out_documents[kept] = out_documents[index];
      kept += u64(times) << 24 >= base + per_word * length;
    }
    double* values = out.values + out.size;
    for (u32 index = 0; index < kept; ++index)
      values[index] = field.of(int(occurrences[index]), lengths[index]);
    out.size += kept;
  }

  // The places of the batch's documents that this part has, each with its x.
  void probe(Part& part, const Batch& batch, bool& has_table, Batch& out) {
    // Seeking a candidate in a block costs as much as looking up this many documents in a table.
    constexpr u32 kLookupsForASeek = 5;
    Cursor& cursor = part.cursor;
    const u32 *wanted = batch.documents, size = u32(batch.size);
    const u32 first = wanted[0], last = wanted[size - 1];
    u16* table = space_->places;
    if (size <= kBlock) cursor.prefetch_blocks(wanted, size);
    for (u32 index = 0; index < size && cursor.seek(wanted[index]) <= last;) {
      u32 in_block[kBlock + 1], count = 0, *places = out.documents + out.size;
      const u32 *documents = cursor.documents(), end = cursor.block_end();
      u32 from = cursor.index(), to = last + 1 < end ? cursor.find(last + 1) : cursor.count();
      u32 enough = index + (to - from) / kLookupsForASeek + 2;
      if (last - first < Workspace::kWidestTable && enough < size && wanted[enough] < end) {
        if (!std::exchange(has_table, true))
          for (u32 place = 0; place < size; ++place) table[wanted[place] - first] = u16(place);
        for (; from < to; ++from) {
          u32 place = places[count] = std::min<u32>(table[documents[from] - first], size);
          in_block[count] = from;
          count += wanted[place] == documents[from];
        }
        index = u32(std::lower_bound(wanted + enough, wanted + size, end) - wanted);
      } else {
        for (; wanted[index] < end; ++index) {
          u32 place = in_block[count] = cursor.find(wanted[index]);
          places[count] = index;
          count += documents[place] == wanted[index];
        }
      }
      if (!count) continue;
      const FieldWeight field = part.field;
      const Column lengths = part.lengths;
      for (u32 match = 0; match < count; ++match) lengths.prefetch(documents[in_block[match]]);
      const u32* repeats = cursor.repeats();
      double* values = out.values + out.size;
      for (u32 match = 0; match < count; ++match)
        values[match] =
            field.of(int(repeats[in_block[match]] + 1), lengths[documents[in_block[match]]]);
      out.size += count;
    }
  }

  // Empties `from`. One is usually far the shorter, so branches predict well.
  void merge(Batch& into, Batch& from) {
    const Batch &few = from.size < into.size ? from : into, &many = &few == &from ? into : from;
    Batch& merged = space_->merged;
    merged.size = 0;
    u32 next = 0;
    for (u32 index = 0; index < few.size; ++index) {
      u32 document = few.documents[index];
      for (; next < many.size && many.documents[next] < document; ++next)
        merged.push(many.documents[next], many.values[next]);
      bool is_shared = next < many.size && many.documents[next] == document;
      merged.push(document, few.values[index] + (is_shared ? many.values[next++] : 0));
    }
    for (; next < many.size; ++next) merged.push(many.documents[next], many.values[next]);
    std::copy_n(merged.documents, merged.size, into.documents);
    std::copy_n(merged.values, merged.size, into.values);
    into.size = merged.size;
    from.size = 0;
  }

  Scratch<Part> parts_;
  const Weights* weights_;
  double weight_;
  Workspace* space_;
  u32 cost_ = 0;
};

}  // namespace freshdex
