// Where a phrase occurs in one field of one document. A single word is a phrase of one.
#pragma once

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
  FieldCursor(const Word& word, size_t chunk, Field field) {
    cursors_.reserve(word.count_lists(chunk, 1u << field));
    word.for_each_list(chunk, 1u << field, [&](const List& list) { cursors_.emplace_back(list); });
  }

  bool empty() const { return cursors_.empty(); }

  u32 documents() const {
    u32 total = 0;
    for (const Cursor& cursor : cursors_) total += cursor.list().documents;
    return total;
  }

  u32 seek(u32 target) {
    if (cursors_.size() == 1) return (current_ = cursors_.data())->seek(target);
    u32 first = kEnd;
    for (Cursor& cursor : cursors_)
      if (u32 found = cursor.seek(target); found < first) first = found, current_ = &cursor;
    return first;
  }

  Cursor& current() { return *current_; }

 private:
  std::vector<Cursor> cursors_;
  Cursor* current_ = nullptr;
};

class Sequence {
 public:
  Sequence(const Phrase& phrase, size_t chunk, Field field) {
    for (const Phrase::Member& member : phrase.members)
      if (!member.word->count_lists(chunk, 1u << field)) return;
    members_.reserve(phrase.members.size());
    for (const Phrase::Member& member : phrase.members)
      members_.push_back({FieldCursor(*member.word, chunk, field), member.offset});
    std::sort(members_.begin(), members_.end(), [](const Member& left, const Member& right) {
      return left.cursor.documents() < right.cursor.documents();
    });
  }

  bool is_possible() const { return !members_.empty(); }

  // `target` if it has all the words; else a later document, before which none has them all.
  u32 align(u32 target) {
    for (Member& member : members_)
      if (u32 found = member.cursor.seek(target); found != target) return found;
    return target;
  }

  // The positions at which the phrase starts in the document that `align` accepted.
  const Buffer<u32>& starts() {
    for (Member& member : members_) member.gaps = member.cursor.current().gaps();
    return find_starts(false);
  }
  bool occurs() { return may_occur() && find_starts(true).size(); }

 private:
  struct Member {
    FieldCursor cursor;
    u32 offset;
    Run gaps{};
  };
  static constexpr u32 kMarks = 4096;

  // Most documents with all the words lack the phrase. Merging their positions would mispredict a
  // branch for each, so this marks where the first word has the phrase start, modulo kMarks.
  bool may_occur() {
    if (!++mark_) marks_.assign(kMarks, mark_++);
    u8 *marks = marks_.data(), mark = mark_;
    Member& first = members_[0];
    u32 start = -first.offset;
    for (u32 gap : first.gaps = first.cursor.current().gaps())
      marks[(start += gap) % kMarks] = mark;
    return std::all_of(members_.begin() + 1, members_.end(), [&](Member& member) {
      u32 start = -member.offset;
      for (u32 gap : member.gaps = member.cursor.current().gaps())
        if (marks[(start += gap) % kMarks] == mark) return true;
      return false;
    });
  }

  const Buffer<u32>& find_starts(bool one_is_enough) {
    sum_positions(members_[0].gaps, starts_);
    u32 offset = members_[0].offset;
    for (size_t member = 1; member < members_.size() && starts_.size(); ++member)
      keep_beside(members_[member], offset, one_is_enough && member + 1 == members_.size());
    for (u32& position : starts_) position -= offset;
    return starts_;
  }

  // Keeps those hits of the word at `offset` that have `member` at its own distance.
  void keep_beside(Member& member, u32 offset, bool one_is_enough) {
    sum_positions(member.gaps, positions_);
    positions_.push(kEnd);
    const u32* position = positions_.data();
    u32* kept = starts_.data();
    for (u32 hit : starts_) {
      int wanted = int(hit + member.offset - offset);
      while (int(*position) < wanted) ++position;
      if (int(*position) != wanted) continue;
      *kept++ = hit;
      if (one_is_enough) break;
    }
    starts_.end_at(kept);
  }

  std::vector<Member> members_;
  Buffer<u32> starts_, positions_;
  std::vector<u8> marks_;
  u8 mark_ = 255;  // a new one for each document, which spares clearing them
};

}  // namespace freshdex
