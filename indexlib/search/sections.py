"""What goes into choosing a hit's section, and the links that come out of it."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from indexlib.search.results import HitSection
from indexlib.text.restrictions import Restrictions

Place = tuple[int, int, float]
"""A range of a document's stored text in UTF-8 bytes, and a score for it.

The best score of the places that start in a section is added to what the words give that section:
about 0.3 for some of them, 1 for all of them together, and 2 or more for a heading that has them.
"""

# A word of the query less its quotes and any arguments, unless it is a filter such as site:a.org.
_TYPED_WORD = re.compile(r"""(?<!\S)(?![a-z]+:[^:\s])["'`]?([^\s"'`(,]+)""")
_LOOKS_LIKE_CODE = re.compile(r"\w[._#]\w|::|__|^[-\\@$%]|[a-z][A-Z]|^[^\w.?]+$")
_SEVERAL_PLAIN_WORDS = re.compile(r'"?\b[A-Z]*+[a-z]*+(?: \b[A-Z]*+[a-z]*+)++"?')  # a quick test
_MOST_NAMES = 4


class Focus(NamedTuple):
    """What says where in their pages the hits should land, besides the query's words."""

    names: Sequence[str] = ()
    """From `typed_names`."""
    places: Mapping[int, Sequence[Place]] | None = None
    """By document number."""


NO_FOCUS = Focus()


def typed_names(query: str) -> list[str]:
    """The parts of a query that may be a name that a page defines, with their case and symbols."""
    if _SEVERAL_PLAIN_WORDS.fullmatch(query):
        return []
    words: list[str] = _TYPED_WORD.findall(query.encode(errors="replace").decode())
    if len(words) > 1:
        words = list(filter(_LOOKS_LIKE_CODE.search, words))
    return words[:_MOST_NAMES]


def section_of(
    url: str, heading: str, trail: list[str], anchor: str | None, fragment: str
) -> HitSection:
    """A section of the page at `url`. The percent-encoded `fragment` leads to it."""
    if "#" not in url:
        joint = "#"
    elif anchor is None:
        joint = ""
    else:
        # The fragment is a route, to which Docsify adds the anchor as a parameter.
        joint = "&id=" if "?" in url.partition("#")[2] else "?id="
        fragment = fragment.replace("&", "%26").replace("+", "%2B")
    return HitSection(heading, trail, anchor, url + joint + fragment if url else None)


def headings_below(section: HitSection, title: str) -> list[str]:
    """The section's trail and heading, to show under the title. They don't repeat it."""
    trail = section.trail
    repeats_title = bool(trail and title) and (trail[0] in title or title in trail[0])
    return [*trail[repeats_title:], section.heading]


def within_limit(
    restrictions: Restrictions, section: HitSection | None
) -> tuple[Restrictions, HitSection | None]:
    """Share a page's `max-snippet` between a section's words and the snippet.

    Returns the restrictions for the snippet, and the section if it takes at most half.
    """
    limit = restrictions.max_snippet
    if limit is None or section is None:
        return restrictions, section
    quoted = (section.url or "").partition(":~:")[2]
    size = len(section.heading) + sum(map(len, section.trail)) + len(quoted)
    if 2 * size > limit:
        return restrictions, None
    return restrictions._replace(max_snippet=limit - size), section
