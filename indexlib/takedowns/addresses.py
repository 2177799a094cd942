"""What two URLs alone say about their pages."""

import re

from indexlib.urls import site_of

_INDEX_FILE = re.compile(r"(?:index|default)\.\w+", re.I)
# Matches a whole path. Anywhere else, 404 is more likely the number of an article.
_WALL = re.compile(
    r"(?:(?:.*/)?(?:log[-_]?[io]n|sign[-_]?[io]n|sso|not[-_]?found|error|maintenance)"
    r"|(?:errors?/)?40[134])(?:\.\w+)?",
    re.I,
)


def place_of(url: str) -> str:
    """The same for URLs that differ only by scheme, `www.`, a last slash or an index file."""
    place, query = _split(url)
    return f"{'/'.join(place)}?{query}"


def is_above(upper: str, lower: str) -> bool:
    """Whether `upper` is the page of a folder that `lower` lies in, or of its bare path."""
    (place, query), (lower_place, _) = _split(upper), _split(lower)
    return not query and lower_place[: len(place)] == place and place_of(upper) != place_of(lower)


def is_root(url: str) -> bool:
    """Whether this is a host's front page."""
    place, query = _split(url)
    return len(place) == 1 and not query and bool(site_of(url))


def is_wall(url: str) -> bool:
    """Whether the URL is named like a login or an error page."""
    place, _ = _split(url)
    return bool(_WALL.fullmatch("/".join(place[1:])))


def _split(url: str) -> tuple[list[str], str]:
    """The host followed by the path's segments, less any index file; and the query."""
    address, _, query = url.partition("://")[2].partition("?")
    host, *segments = address.split("/")
    if segments and _INDEX_FILE.fullmatch(segments[-1]):
        segments.pop()
    return [host.removeprefix("www.") if address else url, *filter(None, segments)], query
