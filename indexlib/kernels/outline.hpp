// A document's outline as a search reads it. The text is cut wherever a section starts or ends, and
// each stretch between two cuts belongs to one section, or to the top of the page.
#pragma once

#include "shard.hpp"

namespace freshdex {

// The first four are the KINDS of segment/stored.py. A stretch of any kind up to kTitle opens a
// section. kTitle is the section that starts the page, and kRest follows the end of a subsection.
enum class Kind : u8 { kHeading, kTerm, kPage, kContents, kTitle, kRest };

constexpr u32 kNoStretch = (1u << 27) - 1;

struct Stretch {
  u32 position, offset;  // of its start in the stored text, in words and in bytes
  u32 parent : 27;       // the stretch that opens the enclosing section, or kNoStretch
  u32 stored_kind : 4;
  u32 is_repeated : 1;        // the heading has no anchor, and may occur earlier in the text
  u16 head_size;              // the bytes that show the heading, with the rest of a term's line
  u8 name_start, name_words;  // the heading's positions within those

  Kind kind() const { return Kind(stored_kind); }
  bool opens_section() const { return kind() != Kind::kRest; }
};
static_assert(sizeof(Stretch) == 16);

// A document's stretches in order. One that has no outline is a single stretch.
class Outline {
 public:
  Outline(const Segment& segment, u32 document) {
    if (!segment.outline_starts.size) return;
    const u8* bounds = segment.outline_starts.span(4 * size_t(document), 8);
    size_t first = load<u32>(bounds), count = load<u32>(bounds + 4) - first;
    if (!count) return;
    size_ = u32(count);
    stretches_ = reinterpret_cast<const Stretch*>(
        segment.outline_stretches.span(first * sizeof(Stretch), count * sizeof(Stretch)));
  }

  bool has_sections() const { return stretches_ != &kWholeText; }
  u32 size() const { return size_; }
  const Stretch& operator[](u32 index) const { return stretches_[index]; }
  u32 end_position(u32 index) const {
    return index + 1 < size_ ? (*this)[index + 1].position : kEnd;
  }

  std::string_view text_of(u32 index, std::string_view text) const {
    size_t end = index + 1 < size_ ? (*this)[index + 1].offset : text.size();
    return text.substr(0, end).substr((*this)[index].offset);
  }

  // The stretch that opens this one's section, or kNoStretch for the top of the page.
  u32 owner(u32 index) const {
    if (!(*this)[index].opens_section()) index = (*this)[index].parent;
    return index == kNoStretch || (*this)[index].kind() == Kind::kTitle ? kNoStretch : index;
  }

  // The last stretch that starts at or before a position or an offset, as `field` says.
  u32 find(u32 Stretch::* field, u32 value) const {
    auto is_before = [&](const Stretch& each) { return each.*field <= value; };
    return u32(std::partition_point(stretches_ + 1, stretches_ + size_, is_before) - stretches_) -
           1;
  }

  // `find` for a position, if the answer is `first` or soon after.
  u32 find_from(u32 first, u32 position) const {
    // The next few are counted without a branch, which would be mispredicted.
    constexpr u32 kFew = 4;
    if (first + kFew < size_ && stretches_[first + kFew].position > position) {
      u32 passed = 0;
      for (u32 step = 1; step < kFew; ++step)
        passed += stretches_[first + step].position <= position;
      return first + passed;
    }
    u32 step = 1;
    for (; first + step < size_ && stretches_[first + step].position <= position; step *= 2)
      first += step;
    while (step /= 2)
      first += first + step < size_ && stretches_[first + step].position <= position ? step : 0;
    return first;
  }

 private:
  static constexpr Stretch kWholeText{0, 0, kNoStretch, u32(Kind::kRest), 0, 0, 0, 0};
  const Stretch* stretches_ = &kWholeText;
  u32 size_ = 1;
};

struct Label {
  std::string_view heading, anchor;
};

// Takes the next section's heading and anchor from a record's field `sections`.
inline Label take_label(std::string_view& labels) {
  auto take = [&] {
    std::string_view label = labels.substr(0, labels.find('\xfe'));
    labels.remove_prefix(std::min(labels.size(), label.size() + 1));
    return label;
  };
  return {take(), take()};
}

// What a term's heading defines: split for split(sep), and work_mem for work_mem (integer).
inline std::string_view defined_name(std::string_view heading) {
  heading = heading.substr(0, heading.find('(', 1));
  return heading.substr(0, heading.find_last_not_of(' ') + 1);
}

struct SectionRange {
  Kind kind;
  u32 start, end;
};

std::vector<Stretch> cut_into_stretches(std::string_view title, std::string_view text,
                                        std::string_view labels,
                                        const std::vector<SectionRange>& sections);

}  // namespace freshdex
