// Chooses the stretch of a text that shows the query best. The index says where the matches are,
// so the text is only tokenised as far as that stretch, and never stemmed.
#pragma once

#include "sequence.hpp"

namespace freshdex {

struct Mark {
  Phrase phrase;
  double weight;
};

using Highlights = std::vector<std::pair<u32, u32>>;  // in code points

// The ranges of positions that were indexed, but are left out of the stored text; in order.
using Gaps = std::vector<std::pair<u32, u32>>;

struct Snippet {
  std::string text;
  Highlights highlights;
};

// `text` is the document's body; it gives its opening where nothing in it matches.
Snippet make_snippet(const Shard& shard, size_t segment, u32 document,
                     const std::vector<Mark>& marks, std::string_view text, const Gaps& gaps);

}  // namespace freshdex
