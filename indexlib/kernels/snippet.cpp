#include "snippet.hpp"

#include "marking.hpp"
#include "positions.hpp"

namespace freshdex {
namespace {

constexpr u32 kWindow = 24;                         // positions
constexpr size_t kLeadIn = 80, kLargestSize = 600;  // bytes

using Span = std::pair<size_t, size_t>;

// Drops the matches that touch a gap, and gives the others their positions in the stored text.
void close_gaps(std::vector<Match>& matches, const Gaps& gaps) {
  size_t kept = 0, gap = 0;
  u32 skipped = 0;
  for (Match match : matches) {
    for (; gap < gaps.size() && gaps[gap].second <= match.start; ++gap)
      skipped += gaps[gap].second - gaps[gap].first;
    if (gap == gaps.size() || match.end <= gaps[gap].first)
      matches[kept++] = {match.start - skipped, match.end - skipped, match.mark};
  }
  matches.resize(kept);
}

// Adds a mark's matches, each after any that has the same start. It works backwards, in place.
void merge_into(std::vector<Match>& matches, const u32* starts, const u32* end, u32 width,
                u32 mark) {
  size_t earlier = matches.size();
  matches.resize(earlier + size_t(end - starts));
  for (auto out = matches.end(); end != starts; *--out = {*end, *end + width, mark})
    for (--end; earlier && matches[earlier - 1].start > *end;) *--out = matches[--earlier];
}

// Returns the first match of the best window: the one whose distinct marks weigh most. Ties go to
// the window with the most adjacent matches, and then to the earliest.
size_t best_window(const std::vector<Match>& matches, const std::vector<Mark>& marks) {
  std::vector<size_t> seen_in(marks.size(), matches.size());
  size_t best = 0;
  double best_score = -1;
  for (size_t first = 0; first < matches.size(); ++first) {
    double score = 0;
    for (size_t index = first;
         index < matches.size() && matches[index].start < matches[first].start + kWindow; ++index) {
      const Match& match = matches[index];
      if (std::exchange(seen_in[match.mark], first) == first) continue;
      bool follows = index > first && matches[index - 1].end == match.start;
      score += marks[match.mark].weight * (follows ? 1.25 : 1);
    }
    if (score > best_score + 1e-9) best = first, best_score = score;
  }
  return best;
}

// The bytes of each matched word, from a little before match `first` to as far as could be shown.
// Returns those of that match's first word too.
Span locate(const std::vector<Match>& matches, const std::vector<Mark>& marks, size_t first,
            std::string_view text, std::vector<Span>& spans) {
  u32 anchor_position = matches[first].start, marked_end = 0;
  while (first && matches[first - 1].start + kLeadIn > anchor_position) --first;
  size_t open = first;  // the matches before this have ended
  Span anchor{text.size(), text.size()};
  auto is_sought = [&](std::string_view token, u32 position, Role role) {
    while (open < first && matches[open].end < position) ++open;
    for (size_t index = open; index < first; ++index)
      for (const Phrase::Member& member : marks[matches[index].mark].phrase.members)
        if (matches[index].start + member.offset == position &&
            is_term_of(member.word->term, token, role))
          return true;
    return false;
  };
  Skipped skipped = skip_positions(text, matches[first].start);
  Tokenizer([&](std::string_view token, u32 position, Role role) {
    position += skipped.positions;
    if (role == Role::kPart || role == Role::kPair) return true;
    for (; first < matches.size() && matches[first].start <= position; ++first)
      marked_end = std::max(marked_end, matches[first].end);
    bool is_word = role == Role::kWord || role == Role::kCharacter;
    if (!is_word && !is_sought(token, position, role)) return true;
    size_t start = size_t(token.data() - text.data()), end = start + token.size();
    if (position == anchor_position && start < anchor.first) anchor = {start, end};
    if (!is_word || position < marked_end) {
      bool joins = !spans.empty() && are_one_name(text, spans.back().second, start);
      if (!joins) spans.push_back({start, start});
      spans.back().second = std::max(spans.back().second, end);
    }
    return start < anchor.first + kLargestSize &&
           (!is_word || first < matches.size() || position < marked_end);
  }).read(text.substr(skipped.size));
  return anchor;
}

bool is_space(char byte) { return u8(byte) <= ' '; }

bool is_break(char byte) { return byte == ' ' || byte == '\n'; }

bool starts_sentence(std::string_view text, size_t at) {
  if (!at || text[at - 1] == '\n') return true;
  if (at > 1 && text[at - 1] == ' ')
    return text[at - 2] == '.' || text[at - 2] == '!' || text[at - 2] == '?';
  return at > 2 && text[at - 1] == '\x82' && text.substr(at - 3, 3) == "。";
}

size_t choose_start(std::string_view text, size_t anchor) {
  size_t earliest = anchor < kLeadIn ? 0 : anchor - kLeadIn, start = anchor;
  while (start > earliest && !starts_sentence(text, start)) --start;
  if (!starts_sentence(text, start)) {
    start += kLeadIn / 3;
    size_t space = text.substr(0, anchor).find(' ', start);
    if (space != text.npos) start = space;
  }
  while (start < anchor && (is_space(text[start]) || is_continuation(text[start]))) ++start;
  return start;
}

size_t choose_end(std::string_view text, size_t start, size_t least, size_t usual_size) {
  size_t end = std::min(text.size(), std::max(least, start + usual_size));
  if (end < text.size()) {
    size_t space = end, first = std::max(least + kLeadIn, end + 1) - kLeadIn;
    while (space > first && !is_break(text[space])) --space;
    if (is_break(text[space])) end = space;
    while (end > least && is_continuation(text[end])) --end;
  }
  while (end > least && is_space(text[end - 1])) --end;
  return end;
}

size_t end_of_lines(std::string_view text, size_t start, size_t lines) {
  if (lines > text.size()) return text.size();
  for (; lines && start < text.size(); --lines)
    start = std::min(text.size(), text.find('\n', text.find_first_not_of(" \t\n", start)));
  return start;
}

}  // namespace

u32 code_points_in(std::string_view text) {
  return u32(text.size() - size_t(std::count_if(text.begin(), text.end(), is_continuation)));
}

Matches find_matches(const Shard& shard, size_t segment, u32 document,
                     const std::vector<Mark>& marks, const Gaps& gaps) {
  const auto& lengths = shard.segments[segment].lengths;
  u32 body_length = lengths[kText][document] - lengths[kTitle][document];
  std::vector<Match> matches;
  std::vector<bool> in_title(marks.size());
  for (u32 mark = 0; mark < marks.size(); ++mark) {
    Sequence sequence(marks[mark].phrase, segment, kText);
    if (!sequence.is_possible() || sequence.align(document) != document) continue;
    const Buffer<u32>& starts = sequence.starts();
    in_title[mark] = starts.size() && starts[starts.size() - 1] > body_length;
    // An operator that ends the body has the position after its last word.
    const u32* end = std::upper_bound(starts.begin(), starts.end(), body_length);
    merge_into(matches, starts.begin(), end, marks[mark].phrase.width, mark);
  }
  if (!gaps.empty()) close_gaps(matches, gaps);
  return {std::move(matches), std::move(in_title), body_length};
}

Snippet make_snippet(std::string_view text, const std::vector<Match>& matches,
                     const std::vector<Mark>& marks, const SnippetShape& shape) {
  std::vector<Span> spans;
  size_t start = 0, least_end = 0;
  if (!matches.empty()) {
    Span anchor =
        locate(matches, marks, shape.is_from_start ? 0 : best_window(matches, marks), text, spans);
    if (!shape.is_from_start) start = choose_start(text, anchor.first), least_end = anchor.second;
    // Without spaces to go by, the start may have fallen inside a match.
    for (Span span : spans)
      if (span.first < start && start < span.second) start = span.first;
    // A match that starts within the usual size, or goes on from one that does, is shown whole.
    for (Span span : spans)
      if (span.first < std::max(start + shape.usual_size, least_end + 3) &&
          span.second <= start + kLargestSize)
        least_end = std::max(least_end, span.second);
  }
  size_t end = choose_end(text, start, least_end, shape.usual_size), counted = start;
  end = end_of_lines(text.substr(0, end), start, shape.most_lines);
  Snippet result{std::string(text.substr(start, end - start)), {}};
  u32 code_points = 0;
  auto offset = [&](size_t at) {
    at = std::clamp(at, start, end);
    code_points += code_points_in(text.substr(counted, at - counted));
    counted = at;
    return code_points;
  };
  for (Span span : spans)
    if (span.second > start && span.first < end)
      result.highlights.push_back({offset(span.first), offset(span.second)});
  return result;
}

}  // namespace freshdex
