"""The options of a search, declared once for the HTTP API, the command and `Index.search`.

To add one, give it an entry in `KEYWORDS`, and give `Index.search` the keyword that acts on it.
"""

from collections.abc import Mapping
from itertools import compress
from operator import is_not, itemgetter
from typing import Any

from indexlib.parameters import Boolean, Choice, Integer, Parameter, SiteList, Text, WordList
from indexlib.search.user_context import Context

MAX_HITS = 1000
MAX_OFFSET = 1_000_000

K = Integer("k", "how many hits", default=10, minimum=1, maximum=MAX_HITS, local_minimum=0)
MATCH = Choice(
    "match",
    "how many of the words a page needs; auto is all, relaxed where few pages have them all",
    choices=("auto", "all", "any"),
)
RANKING = Choice(
    "ranking",
    "web ranks by words and meaning, lexical by words, and bm25 by plain BM25 on title and text",
    choices=("web", "lexical", "bm25"),
)
SORT = Choice(
    "sort",
    "the best first, or the latest: by the page's own date, or by when we last saw it change",
    choices=("relevance", "date", "changed"),  # in the order of `Order` in kernels/collector.hpp
)

# Each is a keyword of `Index.search`.
KEYWORDS: tuple[Parameter, ...] = (
    K,
    Integer("offset", "skip this many hits", default=0, maximum=MAX_OFFSET, metavar="N"),
    MATCH,
    RANKING,
    SORT,
    Boolean("prefix", "the last word may be unfinished, for search as you type"),
    Boolean("as_typed", "correct no misspelt or unfinished word"),
    Boolean("exact_total", "count every match"),
    Boolean("facets", "count matches by site, language, type and category"),
    Boolean("explain", "show the plan, and each score part by part"),
    Integer(
        "per_site", "at most this many hits from a site", minimum=1, maximum=MAX_HITS, metavar="N"
    ),
)
_NAMES = [option.name for option in KEYWORDS]
_values_in = itemgetter(*_NAMES)
_DEFAULTS = [option.default for option in KEYWORDS]

HIDE_SITE = SiteList("hide_site", "leave out a site", metavar="SITE")

# Each is a field of the `Context` that `Index.search` takes.
_CONTEXT_FIELDS: dict[str, Parameter] = {
    "page": Text("from_page", "favour pages near the one with this URL", metavar="URL"),
    "languages": WordList("prefer_lang", "favour a language", metavar="CODE"),
    "sites": SiteList("prefer_site", "favour a site", metavar="SITE"),
    "hidden_sites": HIDE_SITE,
}
_context_in = itemgetter(*(option.name for option in _CONTEXT_FIELDS.values()))

SEARCH_OPTIONS = (*KEYWORDS, *_CONTEXT_FIELDS.values())


def search_keywords(values: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords for `Index.search`, from the value of each of `SEARCH_OPTIONS` by its name."""
    context = Context(**dict(zip(_CONTEXT_FIELDS, _context_in(values), strict=True)))
    keywords = dict(zip(_NAMES, _values_in(values), strict=True))
    return keywords | {"context": context if any(context) else None}


def check_keywords(values: Mapping[str, Any]) -> None:
    """Raise a UsageError if a keyword of `Index.search` has a wrong value."""
    for option in compress(KEYWORDS, map(is_not, _values_in(values), _DEFAULTS)):
        option.check(values[option.name])
