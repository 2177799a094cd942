#include "section_choice.hpp"

#include <cmath>

namespace freshdex {
namespace {

// What a query word is worth, as a multiple of its weight. Scores are divided by the whole query's.
constexpr double kInHeading = 0.6, kInHeadingAbove = 0.4, kInWindow = 0.4;
constexpr double kWholeHeading = 0.8;  // for a heading that is the query and nothing else
constexpr double kWholeTitle = 2.5;    // for the top of the page, if the title has every word
// A word of the title is true of the whole page, so it says little about where in it to land.
constexpr double kTitleWordShare = 0.5;
// BM25's parameters, for a stretch of this usual length.
constexpr double kK1 = 1.0, kB = 0.5, kUsualWords = 150;
constexpr u32 kWindowWords = 24;
// What a typed name adds to the section that defines it. Each outweighs any mention.
constexpr double kSameName = 8, kQualifiedName = 6, kListedName = 5, kUnqualifiedName = 4;
constexpr double kOtherCase = 0.4, kNoAnchor = 0.8;

bool is_in_name(char byte) { return std::isalnum(u8(byte)) || byte == '_' || u8(byte) >= 0x80; }

// 1 for the same text, kOtherCase if only the case of ASCII letters differs, and else 0.
double likeness(std::string_view left, std::string_view right) {
  if (left.size() != right.size()) return 0;
  if (left == right) return 1;
  auto is_same = [](char a, char b) { return std::tolower(u8(a)) == std::tolower(u8(b)); };
  return std::equal(left.begin(), left.end(), right.begin(), is_same) ? kOtherCase : 0;
}

// The likeness of `name` to the last parts of a longer name, such as date.today or Vec::push.
double likeness_to_end(std::string_view longer, std::string_view name) {
  if (name.empty() || longer.size() <= name.size()) return 0;
  size_t start = longer.size() - name.size();
  char before = longer[start - 1];
  return before == '.' || before == ':' || before == '#' ? likeness(longer.substr(start), name) : 0;
}

// Whether the name stands by itself in a list, such as "-j N, --jobs=N".
bool lists(std::string_view text, std::string_view name) {
  for (size_t at = 0; (at = text.find(name, at)) != text.npos; ++at) {
    size_t end = at + name.size();
    bool opens = !at || std::strchr(" ,|/\n", text[at - 1]);
    bool closes = end == text.size() || std::strchr(" ,|/\n(", text[end]) ||
                  (is_in_name(name.back()) && std::strchr("=[<:", text[end]));
    if (opens && closes) return true;
  }
  return false;
}

double name_score(Label label, bool is_term, std::string_view typed) {
  std::string_view name = defined_name(label.heading);
  double score = kSameName * likeness(name, typed);
  // Of date.today and today, the longer is the likelier meaning of datetime.date.today.
  score = std::max(score, likeness_to_end(typed, name) *
                              (kQualifiedName + double(name.size()) / double(typed.size())));
  score = std::max(score, kUnqualifiedName * likeness_to_end(name, typed));
  if (is_term && label.anchor == typed) score = kSameName;
  if (is_term && score < kListedName && lists(name, typed)) score = kListedName;
  return label.anchor.empty() ? score * kNoAnchor : score;
}

class StretchScorer {
 public:
  StretchScorer(const Outline& outline, const std::vector<Mark>& marks, const Matches& matches)
      : outline_(outline), matches_(matches), words_(marks.size()), named_(outline.size()) {
    for_each_stretch([&](u32 stretch, const Match* first, const Match* end) {
      for (; first != end; ++first) {
        Word& word = words_[first->mark];
        word.stretches += std::exchange(word.last_stretch, stretch) != stretch;
      }
    });
    // A word that is in most of a page's sections doesn't tell them apart.
    for (size_t mark = 0; mark < marks.size(); ++mark) {
      Word& word = words_[mark];
      bool is_in_title = matches.in_title[mark];
      if (!word.stretches && !is_in_title) continue;
      double rarity = std::log(2 + outline.size() / (word.stretches + 1.0));
      word.weight = marks[mark].weight * rarity * (is_in_title ? kTitleWordShare : 1);
      total_ += word.weight;
      in_title_ += is_in_title ? word.weight : 0;
    }
  }

  void score_all(std::vector<Choice>& choices) {
    if (total_ <= 0) return;
    choices.reserve(std::min<size_t>(outline_.size(), matches_.body.size()));
    for_each_stretch([&](u32 stretch, const Match* first, const Match* end) {
      spend(size_t(end - first) / 64);
      choices.push_back(score(stretch, first, end));
    });
  }

  bool title_has_every_word() const { return total_ > 0 && in_title_ >= total_; }

 private:
  struct Word {
    double weight = 0;
    u32 stretches = 0, last_stretch = kNoStretch;
    u32 frequency = 0, in_window = 0;
    bool is_in_heading = false;
  };

  template <class Visit>
  void for_each_stretch(Visit visit) const {
    const Match *first = matches_.body.data(), *all_end = first + matches_.body.size();
    for (u32 stretch = 0; first != all_end;) {
      stretch = outline_.find_from(stretch, first->start);
      const Match* end = first;
      for (u32 limit = outline_.end_position(stretch); end != all_end && end->start < limit;) ++end;
      if (end != first && outline_[stretch].kind() != Kind::kContents) visit(stretch, first, end);
      first = end;
    }
  }

  Choice score(u32 index, const Match* first, const Match* end) {
    const Stretch& stretch = outline_[index];
    u32 name_start = stretch.position + stretch.name_start;
    u32 name_end = name_start + stretch.name_words, filled = 0, filled_up_to = name_start;
    present_.clear();
    for (const Match* match = first; match != end; ++match) {
      Word& word = words_[match->mark];
      if (!word.frequency++) present_.push_back(match->mark);
      if (match->start < name_start || match->start >= name_end || match->end > name_end) continue;
      word.is_in_heading = true;
      named_[index] |= bit(match->mark);
      if (match->end > filled_up_to) filled += match->end - std::max(match->start, filled_up_to);
      filled_up_to = std::max(filled_up_to, match->end);
    }
    u32 end_position = index + 1 < outline_.size() ? outline_.end_position(index) : matches_.length;
    double length = std::max(end_position, (end - 1)->start) - stretch.position;
    double damping = kK1 * (1 - kB + kB * length / kUsualWords);
    u64 above = stretch.parent == kNoStretch ? 0 : named_from(stretch.parent);
    double sum = kInWindow * best_window(first, end), covered = 0, in_heading = 0;
    for (u32 mark : present_) {
      Word& word = words_[mark];
      double in_text = word.frequency / (word.frequency + damping);
      sum += word.weight * std::max(in_text, above & bit(mark) ? kInHeadingAbove : 0);
      covered += word.weight;
      in_heading += word.is_in_heading ? word.weight : 0;
      above &= ~bit(mark);
      word.frequency = word.is_in_heading = 0;
    }
    for_each_bit(above, 0, [&](u32 mark) {
      sum += kInHeadingAbove * words_[mark].weight;
      covered += words_[mark].weight;
    });
    double share_of_heading = filled ? double(filled) / stretch.name_words : 0;
    sum += in_heading * (kInHeading + kWholeHeading * share_of_heading * in_heading / total_);
    return {index, sum / total_, covered / total_, in_heading >= total_ && share_of_heading >= 1};
  }

  // The most that the distinct words of any few words in a row weigh.
  double best_window(const Match* first, const Match* end) {
    if (present_.size() == 1) return words_[first->mark].weight;
    double weight = 0, best = 0;
    const Match* oldest = first;
    for (const Match* match = first; match != end; ++match) {
      for (; oldest->start + kWindowWords <= match->start; ++oldest)
        if (!--words_[oldest->mark].in_window) weight -= words_[oldest->mark].weight;
      if (!words_[match->mark].in_window++) weight += words_[match->mark].weight;
      best = std::max(best, weight);
    }
    for (; oldest != end; ++oldest) words_[oldest->mark].in_window = 0;
    return best;
  }

  u64 named_from(u32 stretch) const {
    u64 marks = 0;
    for (; stretch != kNoStretch; stretch = outline_[stretch].parent) marks |= named_[stretch];
    return marks;
  }

  static u64 bit(u32 mark) { return mark < 64 ? u64(1) << mark : 0; }

  const Outline& outline_;
  const Matches& matches_;
  std::vector<Word> words_;
  std::vector<u64> named_;  // for each stretch, a bit for each mark that is in its heading
  std::vector<u32> present_;
  double total_ = 0, in_title_ = 0;
};

// The page's own heading, or else the first stretch that isn't a table of contents.
u32 top_of(const Outline& outline) {
  u32 first = kNoStretch;
  for (u32 index = 0; index < outline.size(); ++index) {
    Kind kind = outline[index].kind();
    if (kind == Kind::kTitle) return index;
    if (kind != Kind::kContents) first = std::min(first, index);
    if (kind != Kind::kContents && kind != Kind::kRest) break;
  }
  return first;
}

}  // namespace

std::vector<Choice> score_stretches(Page& page, const std::vector<Mark>& marks,
                                    const Matches& matches, const std::vector<std::string>& names,
                                    const std::vector<Place>& places) {
  const Outline& outline = page.outline;
  std::vector<Choice> choices;
  std::vector<u32> slots;  // for each stretch, its place in `choices`
  auto choice_for = [&](u32 stretch) -> Choice& {
    if (slots.empty()) {
      slots.assign(outline.size(), kNoStretch);
      for (u32 slot = 0; slot < choices.size(); ++slot) slots[choices[slot].stretch] = slot;
    }
    if (slots[stretch] != kNoStretch) return choices[slots[stretch]];
    slots[stretch] = u32(choices.size());
    return choices.emplace_back(Choice{stretch});
  };
  u32 top = top_of(outline);
  if (outline.has_sections()) {
    StretchScorer scorer(outline, marks, matches);
    scorer.score_all(choices);
    if (scorer.title_has_every_word() && top != kNoStretch) {
      Choice& choice = choice_for(top);
      choice.score += kWholeTitle;
      choice.coverage = 1;
      choice.is_top = true;
    }
    // A page that is about the query keeps the link from a name that is only like it.
    double least_name_score = scorer.title_has_every_word() ? kUnqualifiedName : 0;
    for (const std::string& name : names) {
      if (name.empty() || lists(page.title, name)) continue;
      spend(outline.size() / 16);
      for (u32 index = 0; index < outline.size(); ++index) {
        Kind kind = outline[index].kind();
        if (kind >= Kind::kContents) continue;
        double score = name_score(page.label(index), kind == Kind::kTerm, name);
        if (score > least_name_score) {
          Choice& choice = choice_for(index);
          choice.score += score;
          choice.coverage = choice.is_named = true;
        }
      }
    }
  }
  for (const Place& place : places) {
    u32 stretch = outline.find(&Stretch::offset, place.start);
    if (place.start >= page.size() || outline[stretch].kind() == Kind::kContents) continue;
    Choice& choice = choice_for(stretch);
    if (!choice.place || place.score > choice.place->score) choice.place = &place;
  }
  for (Choice& choice : choices) choice.score += choice.place ? choice.place->score : 0;
  if (choices.empty() && top != kNoStretch) choice_for(top).is_top = true;
  return choices;
}

}  // namespace freshdex
