// Where a phrase occurs in one field of one document. A single word is a phrase of one.
#pragma once

#include "scratch.hpp"
#include "shard.hpp"

namespace freshdex {

struct Phrase {
  struct Member {
    const Word* word;
    u32 offset;
  };
  std::vector<Member> members;
  u32 width;  // in positions
};

// A word's lists in one field: one for each language, so at most one holds any document.
class FieldCursor {
 public:
  FieldCursor(const Word& word, size_t segment, Field field) {
    cursors_.reserve(word.count_lists(segment, 1u << field));
    word.for_each_list(segment, 1u << field,
                       [&](const List& list) { cursors_.emplace_back(list); });
  }

  u32 documents() const {
    u32 total = 0;
    for (const Cursor& cursor : cursors_) total += cursor.list().documents;
    return total;
  }

  u32 seek(u32 target) {
    // Pages in one language mostly lie together, so the last list usually has the next too.
    if (current_ && target < others_first_)
      if (u32 found = current_->seek(target); found <= others_first_) return found;
    return seek_all(target);
  }

  Cursor& current() { return *current_; }

 private:
  __attribute__((noinline)) u32 seek_all(u32 target) {
    u32 first = others_first_ = kEnd;
    for (Cursor& cursor : cursors_) {
      u32 found = cursor.seek(target);
      others_first_ = std::min(others_first_, std::max(first, found));
      if (found < first) first = found, current_ = &cursor;
    }
    return first;
  }

  Scratch<Cursor> cursors_;
  u32 others_first_ = kEnd;  // no list but the current one has a document before this
  Cursor* current_ = nullptr;
};

class Sequence {
 public:
  Sequence(const Phrase& phrase, size_t segment, Field field) {
    for (const Phrase::Member& member : phrase.members)
      if (!member.word->count_lists(segment, 1u << field)) return;
    members_.reserve(phrase.members.size());
    for (const Phrase::Member& member : phrase.members)
      members_.push_back({FieldCursor(*member.word, segment, field), member.offset});
    std::sort(members_.begin(), members_.end(), [](const Member& left, const Member& right) {
      return left.cursor.documents() < right.cursor.documents();
    });
  }

  bool is_possible() const { return !members_.empty(); }

  u32 cost() const { return members_[0].cursor.documents(); }

  // The first document at or after `target` with the rarest word, or kEnd.
  u32 propose(u32 target) { return members_[0].cursor.seek(target); }

  // `target` if it has all the words; else a later document, before which none has them all. The
  // first `known` words are known to be there.
  u32 align(u32 target, size_t known = 0) {
    for (auto member = members_.begin() + known; member != members_.end(); ++member)
      if (u32 found = member->cursor.seek(target); found != target) return found;
    return target;
  }

  // Whether the phrase is in the document that `align` accepted.
  bool occurs() {
    opened_ = 0;
    return next_start(0) != kEnd;
  }

  // The positions at which it starts there.
  const Buffer<u32>& starts() {
    if (members_.size() == 1 && !members_[0].offset) {
      members_[0].cursor.current().occurrences().read(starts_);
      // A name and its first part may be one term, at one position.
      starts_.end_at(std::unique(starts_.begin(), starts_.end()));
      return starts_;
    }
    opened_ = 0;
    starts_.clear();
    for (u32 start = 0; (start = next_start(start)) != kEnd; ++start) starts_.push(start);
    return starts_;
  }

 private:
  struct Member {
    FieldCursor cursor;
    u32 offset;
    Occurrences* occurrences = nullptr;
  };

  // A commoner word's occurrences are opened only once all the rarer words stand in place.
  u32 next_start(u32 start) {
    for (size_t index = 0; index < members_.size();) {
      Member& member = members_[index];
      if (index == opened_) member.occurrences = &member.cursor.current().occurrences(), ++opened_;
      u32 found = member.occurrences->seek(start + member.offset);
      if (found == kEnd) return kEnd;
      index = !index || found == start + member.offset ? index + 1 : 0;
      start = found - member.offset;
    }
    return start;
  }

  Scratch<Member> members_;
  size_t opened_ = 0;
  Buffer<u32> starts_;
};

}  // namespace freshdex
