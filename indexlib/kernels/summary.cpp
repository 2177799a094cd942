#include "summary.hpp"

#include "positions.hpp"

namespace freshdex {
namespace {

constexpr size_t kMoreSections = 2;
// A further section has this share of the best score, and of the query's weight.
constexpr double kLeastScore = 0.6, kLeastCoverage = 0.6;
// A defined name or the title may put the best score far above any that words alone give.
constexpr double kGoodScore = 2;
constexpr size_t kMostLines = 4, kHeadSize = 120, kSkippedStretches = 8;
constexpr std::string_view kAfterHeading = " — ", kAfterCut = " … ";

// A part of the stored text, and the position of its first word.
struct Excerpt {
  std::string_view text;
  u32 position, end_position;

  // Takes the first `size` bytes off the excerpt, and returns them.
  Excerpt take(size_t size) {
    Excerpt first{text.substr(0, size), position, position + count_positions(text.substr(0, size))};
    text.remove_prefix(std::min(text.size(), text.find_first_not_of("\r\n", first.text.size())));
    position = first.end_position;
    return first;
  }

  // The matches that start in it, with positions counted from its start.
  std::vector<Match> own(const Matches& matches) const {
    auto is_earlier = [&](const Match& match) { return match.start < position; };
    std::vector<Match> found;
    for (auto match = std::partition_point(matches.body.begin(), matches.body.end(), is_earlier);
         match != matches.body.end() && match->start < end_position; ++match) {
      Match& moved = found.emplace_back(*match);
      moved.start -= position;
      moved.end -= position;
    }
    return found;
  }

  bool is_blank() const { return text.find_first_not_of(" \t\r\n") == text.npos; }
};

Excerpt excerpt_of(const Page& page, u32 stretch) {
  const Outline& outline = page.outline;
  return {page.text_of(stretch), outline[stretch].position, outline.end_position(stretch)};
}

// The text that goes with a heading that has none of its own: that of its first subsection, or of
// the last of several terms that share a definition.
Excerpt following_text(const Page& page, u32 stretch) {
  const Outline& outline = page.outline;
  for (u32 next = stretch + 1; next < outline.size() && next <= stretch + kSkippedStretches;
       ++next) {
    if (outline[next].kind() == Kind::kContents) continue;
    Excerpt body = excerpt_of(page, next);
    body.take(outline[next].head_size);
    if (!body.is_blank()) return body;
  }
  return {};
}

bool starts_with(std::string_view text, std::string_view start) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t")));
  return text.substr(0, start.size()) == start;
}

// The place's part of the excerpt, from a line or a word on.
Excerpt narrowed(Excerpt body, const Page& page, const Place& place) {
  size_t offset = page.offset_of(body.text);
  if (place.end <= offset) return body;
  size_t space = place.start > offset ? body.text.find_last_of(" \n", place.start - offset) : 0;
  if (space && space < body.text.size() - 1) body.take(space + 1);
  offset = page.offset_of(body.text);
  if (place.end > offset)
    body.end_position = body.position + count_positions(body.text.substr(0, place.end - offset));
  return body;
}

// `is_cut` says that some text between the two is left out.
Snippet joined(Snippet head, const Snippet& body, bool is_cut) {
  if (body.text.empty()) return head;
  head.text += is_cut ? kAfterCut : kAfterHeading;
  u32 shift = code_points_in(head.text);
  head.text += body.text;
  for (auto [start, end] : body.highlights) head.highlights.push_back({start + shift, end + shift});
  return head;
}

Snippet snippet_of(const Page& page, const Choice& choice, const std::vector<Mark>& marks,
                   const Matches& matches) {
  const Stretch& stretch = page.outline[choice.stretch];
  SnippetShape shape;
  if (page.outline.has_sections()) shape.most_lines = kMostLines;
  Excerpt body = excerpt_of(page, choice.stretch), head{};
  if (stretch.head_size) head = body.take(stretch.head_size);
  std::string_view whole_body = body.text;
  // A definition is read from its start.
  shape.is_from_start = choice.is_named;
  bool is_row = head.text.find(" | ") != head.text.npos;
  if (body.is_blank() && !is_row) {
    body = following_text(page, choice.stretch);
    shape.is_from_start = true;
  } else if (choice.place && !choice.is_named && !body.is_blank()) {
    body = narrowed(body, page, *choice.place);
  }
  Snippet snippet = make_snippet(body.text, body.own(matches), marks, shape);
  // The hit names the heading, so the snippet repeats it only to show a match or a signature.
  std::vector<Match> in_head = head.own(matches);
  bool is_term = stretch.kind() == Kind::kTerm;
  bool shows_head = is_term ? choice.is_named || is_row || !in_head.empty()
                            : snippet.highlights.empty() && !in_head.empty();
  if (!shows_head && !snippet.text.empty()) return snippet;
  SnippetShape head_shape;
  head_shape.is_from_start = choice.is_named;
  if (!snippet.text.empty()) head_shape.usual_size = kHeadSize;
  Snippet heading = make_snippet(head.text, in_head, marks, head_shape);
  bool is_cut = heading.text.size() < head.text.size() ||
                (!shape.is_from_start && !starts_with(whole_body, snippet.text));
  return joined(std::move(heading), snippet, is_cut);
}

}  // namespace

Summary summarize(Page& page, const std::vector<Mark>& marks, const Matches& matches,
                  const std::vector<std::string>& names, const std::vector<Place>& places) {
  if (!page.outline.has_sections() && places.empty())
    return {make_snippet(page.text_of(0), matches.body, marks, {}), {}, {}};
  std::vector<Choice> choices = score_stretches(page, marks, matches, names, places);
  if (choices.empty()) return {};
  // A long page has many choices, of which few are looked at.
  auto has_less = [](const Choice& left, const Choice& right) { return left.score < right.score; };
  double best_score = std::max_element(choices.begin(), choices.end(), has_less)->score;
  double least_score = std::min(best_score, kLeastScore * std::min(best_score, kGoodScore));
  auto is_poor = [&](const Choice& choice) {
    bool has_too_little = choice.coverage < kLeastCoverage && !choice.place;
    return choice.score < least_score || (has_too_little && choice.score < best_score);
  };
  choices.erase(std::remove_if(choices.begin(), choices.end(), is_poor), choices.end());
  auto is_worse = [](const Choice& left, const Choice& right) {
    return std::pair(left.score, right.stretch) < std::pair(right.score, left.stretch);
  };
  std::make_heap(choices.begin(), choices.end(), is_worse);
  Summary summary{snippet_of(page, choices[0], marks, matches), {}, {}};
  std::vector<u32> shown{kNoStretch};
  for (auto end = choices.end(); end != choices.begin(); --end) {
    std::pop_heap(choices.begin(), end, is_worse);
    const Choice& choice = end[-1];
    bool is_best = end == choices.end();
    if (summary.more_sections.size() == kMoreSections) break;
    if (!is_best && choice.coverage < kLeastCoverage && !choice.place) continue;
    u32 owner = page.outline.owner(choice.stretch);
    if (is_best && choice.is_top) shown.push_back(owner);
    if (std::find(shown.begin(), shown.end(), owner) != shown.end()) continue;
    shown.push_back(owner);
    if (page.label(owner).heading.empty()) continue;
    if (is_best)
      summary.section = link_to(page, owner);
    else
      summary.more_sections.push_back(link_to(page, owner));
  }
  return summary;
}

}  // namespace freshdex
