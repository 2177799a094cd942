// BM25F for one query word in one chunk, a batch of documents at a time.
//
//   x = sum over fields of  weight * hits / (1 - b + b * length / average length)
//   score = the word's weight * x / (k1 + x)
#pragma once

#include "shard.hpp"

namespace freshdex {

struct FieldWeight {
  double weight, base, per_word;  // base = 1 - b, per_word = b / average length

  double of(double hits, u32 length) const {
    return weight * hits / (base + per_word * double(int(length)));
  }
};

struct Weights {
  double k1;
  std::array<FieldWeight, kFields> fields;

  double saturate(double weight, double x) const { return weight * x / (k1 + x); }
};

// Rounds to a multiple of 2^-32. Sums of such scores are exact, so they are the same in whichever
// order a chunk's join adds them, and neither chunking nor pruning can change an answer.
inline double quantise(double score) { return score + 0x1p20 - 0x1p20; }

struct Term {
  const Word* word;
  u32 fields;
  double weight;
};

// Documents in rising order, each with a number.
struct Batch {
  static constexpr u32 kCapacity = 4096;
  u32 size = 0;
  u32 documents[kCapacity + 1];
  double values[kCapacity + 1];

  void drop_below(double least) {
    u32 kept = 0;
    for (u32 index = 0; index < size; ++index) {
      documents[kept] = documents[index];
      values[kept] = values[index];
      kept += values[index] >= least;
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

// Room for the joins to work in, one for each thread.
struct Workspace {
  Batch candidates, term, part, merged;
  Window window;
  double sums[Batch::kCapacity];
};

// Documents are asked for in rising order.
class Scorer {
 public:
  Scorer(const Term& term, const Weights& weights, const Shard& shard, size_t chunk,
         Workspace& space)
      : weights_(&weights), weight_(term.weight), space_(&space) {
    size_t count = 0;
    term.word->for_each_list(chunk, term.fields, [&](const List&) { ++count; });
    parts_.reserve(count);
    term.word->for_each_list(chunk, term.fields, [&](const List& list) {
      parts_.emplace_back(list, weights.fields[list.field],
                          shard.chunks[chunk].lengths[list.field]);
      cost_ += list.documents;
    });
  }

  u32 cost() const { return cost_; }

  // The end of a range from `start` in which each list has one block at most; kEnd past the last.
  u32 block_end(u32 start) {
    u32 end = kEnd;
    for (Part& part : parts_) end = std::min(end, part.cursor.look(start, start).first_block_end);
    return end;
  }

  // No document in [start, end) scores more; negative where it has none.
  double bound(u32 start, u32 end) {
    double x = 0;
    bool has_any = false;
    for (Part& part : parts_) {
      Cursor::Outlook outlook = part.cursor.look(start, end);
      if (!outlook.most_hits) continue;
      has_any = true;
      double hits = outlook.most_hits == Skip::kUnbounded ? 1e10 : outlook.most_hits;
      double length_per_hit = outlook.least_length_per_hit * (1.0 / Skip::kRatioScale);
      x += part.field.weight * hits /
           (part.field.base + part.field.per_word * length_per_hit * hits);
    }
    return has_any ? weights_->saturate(weight_, x) + 0x1p-30 : -1;
  }

  // Its documents in [start, end), with their scores. They must fit in a batch.
  void read(u32 start, u32 end, Batch& out) {
    out.size = 0;
    for (Part& part : parts_) {
      read_part(part, start, end, out.size ? space_->part : out);
      if (space_->part.size) merge(out, space_->part);
    }
    const Weights weights = *weights_;
    const double weight = weight_;
    for (u32 index = 0, size = out.size; index < size; ++index)
      out.values[index] = quantise(weights.saturate(weight, out.values[index]));
  }

  // Adds its score to each document that it has; if it is required, drops the others.
  void add(Batch& batch, bool required) {
    constexpr double kAbsent = -1;
    double* sums = space_->sums;
    std::fill_n(sums, batch.size, kAbsent);
    batch.documents[batch.size] = kEnd;
    for (Part& part : parts_)
      for (u32 index = 0; index < batch.size;) {
        u32 found = part.cursor.seek(batch.documents[index]);
        while (batch.documents[index] < found) ++index;
        if (found == kEnd) break;
        if (batch.documents[index] != found) continue;
        double x = part.field.of(int(part.cursor.frequency()), part.lengths[found]);
        sums[index] = std::max(sums[index], 0.0) + x;
        ++index;
      }
    u32 kept = 0;
    for (u32 index = 0; index < batch.size; ++index) {
      double score = quantise(weights_->saturate(weight_, std::max(sums[index], 0.0)));
      batch.documents[kept] = batch.documents[index];
      batch.values[kept] = batch.values[index] + score;
      kept += !required || sums[index] != kAbsent;
    }
    batch.size = kept;
  }

 private:
  struct Part {
    Part(const List& list, FieldWeight field, Column lengths)
        : cursor(list), field(field), lengths(lengths) {}
    Cursor cursor;
    FieldWeight field;
    Column lengths;
  };

  static void read_part(Part& part, u32 start, u32 end, Batch& out) {
    Cursor& cursor = part.cursor;
    const FieldWeight field = part.field;
    out.size = 0;
    for (u32 next = start; next < end && cursor.seek(next) < end; next = cursor.block_end()) {
      u32 first = cursor.index(), last = cursor.count();
      if (cursor.block_end() > end) cursor.seek(end), last = cursor.index();
      const u32 *documents = cursor.documents() + first, *repeats = cursor.repeats() + first;
      u32 count = last - first, lengths[kBlock];
      double* values = out.values + out.size;
      for (u32 index = 0; index < count; ++index) lengths[index] = part.lengths[documents[index]];
      for (u32 index = 0; index < count; ++index)
        values[index] = field.of(int(repeats[index] + 1), lengths[index]);
      std::copy_n(documents, count, out.documents + out.size);
      out.size += count;
    }
  }

  // Empties `from`.
  void merge(Batch& into, Batch& from) {
    Batch& merged = space_->merged;
    into.documents[into.size] = from.documents[from.size] = kEnd;
    into.values[into.size] = from.values[from.size] = 0;
    u32 size = 0;
    for (u32 left = 0, right = 0; left < into.size || right < from.size; ++size) {
      u32 document = std::min(into.documents[left], from.documents[right]);
      bool in_left = into.documents[left] == document, in_right = from.documents[right] == document;
      merged.documents[size] = document;
      merged.values[size] = into.values[left] * in_left + from.values[right] * in_right;
      left += in_left;
      right += in_right;
    }
    std::copy_n(merged.documents, size, into.documents);
    std::copy_n(merged.values, size, into.values);
    into.size = size;
    from.size = 0;
  }

  std::vector<Part> parts_;
  const Weights* weights_;
  double weight_;
  Workspace* space_;
  u32 cost_ = 0;
};

}  // namespace freshdex
