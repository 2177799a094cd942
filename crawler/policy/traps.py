"""Endless URL spaces, recognised by their shape or by how little new content they yield.

A link is given up only if it was found on a page with nothing new (see novelty.py), and its pattern
has yielded nothing else for a long while. So real content is crawled, however much there is.
"""

import re
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from indexlib.sources.scope import origin_of, path_of

_VARYING = re.compile(r"([0-9a-fA-F][0-9a-fA-F-]{15,}|\d+)")


class _ShapeLimits(NamedTuple):
    segments: int
    repeats: int  # of a run of path segments, or of a query's parameter with the same value


_AFTER_BARREN_PAGE = _ShapeLimits(32, 3)
_AFTER_NEW_CONTENT = _ShapeLimits(128, 16)


class Patterns(NamedTuple):
    """Two regular expressions that match a URL and its like, fit to paste into `deny`."""

    shape: str  # the same path but for numbers, with the same query parameters
    section: str  # the same top folder, and likewise with or without a query

    @classmethod
    def of(cls, url: str) -> "Patterns":
        origin = f"^{_escaped(origin_of(url))}"
        path, _, query = path_of(url).partition("?")
        top, is_folder, _ = path[1:].partition("/")
        section = f"/{_generalised(top)}/[^?]*" if is_folder else "/[^/?]*"
        if not query:
            return cls(f"{origin}{_generalised(path)}$", f"{origin}{section}$")
        names = (_generalised(part.partition("=")[0]) for part in query.split("&"))
        parameters = "&".join(f"{name}[^&]*" for name in names)
        return cls(rf"{origin}{_generalised(path)}\?{parameters}$", rf"{origin}{section}\?")

    def exhausted(self, barren_runs: list[int], limit: int) -> str | None:
        """The pattern to give up, given how many barren pages in a row each has yielded."""
        shape, section = barren_runs
        if shape >= limit:
            return self.shape
        return self.section if section >= 1.5 * limit else None


def endless_shape(url: str, *, after_barren: bool) -> str | None:
    """A `deny` pattern, if the URL has grown as they do where links are resolved wrongly."""
    most_segments, repeats = _AFTER_BARREN_PAGE if after_barren else _AFTER_NEW_CONTENT
    path, _, query = path_of(url).partition("?")
    segments = path.count("/")
    if segments > most_segments:
        return f"^{_escaped(origin_of(url))}(/[^/?]*){{{most_segments + 1}}}"
    repeated_run = rf"((?:/[^/]+){{1,4}}?)\1{{{repeats}}}(?=/|$)"
    run = re.search(repeated_run, path) if segments > repeats else None
    # Numbers repeat honestly, as in /0/0/0/0/7.html.
    if run and not run[1].replace("/", "").isdigit():
        return f"({_escaped(run[1])}){{{repeats + 1}}}"
    if query.count("&") >= repeats:
        parameter, times = Counter(query.split("&")).most_common(1)[0]
        if times > repeats:
            return f"({_escaped(parameter)}.*){{{repeats + 1}}}"
    return None


def _generalised(part: str) -> str:
    pieces = _VARYING.split(part)
    pieces[::2] = map(_escaped, pieces[::2])
    pieces[1::2] = (r"\d+" if piece.isdigit() else r"[\w-]+" for piece in pieces[1::2])
    return "".join(pieces)


@lru_cache(maxsize=1024)
def _escaped(text: str) -> str:
    """Escaped for a regular expression, which may then stand between a shell's single quotes."""
    return re.escape(text).replace(r"\-", "-").replace("'", r"\x27")
