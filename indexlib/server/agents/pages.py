"""A page's sections as an agent sees them: their ids, their links and what lies around them."""

from bisect import bisect_right
from collections.abc import Iterable
from urllib.parse import quote

from indexlib.errors import UsageError
from indexlib.search.excerpts import Outline, standalone
from indexlib.search.results import Document, HitSection
from indexlib.search.sections import section_of
from indexlib.server.agents.answers import SectionLink
from indexlib.server.agents.invisible import visible

MOST_OUTLINE_ENTRIES = 40
_LONGEST_LABEL = 200
_SAFE_IN_NAME = "!$'()*+,/:;=@<>[]"


def label(text: str) -> str:
    """A title or a heading, cut to a length that keeps an answer within its size."""
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"


def safe_id(document_id: str) -> str:
    """Percent-encoded if it has invisible characters, which would be dropped from the answer."""
    return document_id if visible(document_id) == document_id else quote(document_id, safe="")


class PageView:
    """Sections are named by their positions in the outline. None stands for the whole page."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self._outline = Outline(document)
        self._sections = self._outline.sections
        self._parents: list[int | None] = []
        above: list[int] = []
        for at, section in enumerate(self._sections):
            while above and self._sections[above[-1]].markdown_end <= section.markdown_start:
                above.pop()
            self._parents.append(above[-1] if above else None)
            above.append(at)

    def named(self, fragment: str) -> int | None:
        """Raises a UsageError, which lists similar names, if there is no such section."""
        if not fragment or (self.document.withheld and not self._sections):
            return None
        if (at := self._outline.position_of(fragment)) is None:
            raise UsageError(self._outline.why_unknown(fragment))
        return at

    def position_of(self, hit: HitSection | None) -> int | None:
        if hit is None:
            return None
        alike = [
            at
            for at, each in enumerate(self._sections)
            if (each.heading, each.anchor or None) == (hit.heading, hit.anchor)
        ]
        if len(alike) > 1:
            alike = [at for at in alike if self._is_under(at, hit.trail)] or alike
        _, mark, quoted = (hit.url or "").partition(":~:")
        linked = self._outline.position_of(mark + quoted if mark else hit.anchor or hit.heading)
        return linked if linked in alike or not alike else alike[0]

    def id(self, at: int | None) -> str:
        page = safe_id(self.document.id)
        if at is None:
            return page
        return f"{page}#{quote(self._outline.entries[at].name, safe=_SAFE_IN_NAME)}"

    def url(self, at: int | None) -> str:
        """A section that has no anchor is linked by its page."""
        url, anchor = self.document.url or "", at is not None and self._sections[at].anchor
        if not anchor:
            return url
        return section_of(url, "", [], anchor, quote(anchor, safe=_SAFE_IN_NAME)).url or ""

    def heading(self, at: int | None) -> str | None:
        return None if at is None else label(self._sections[at].heading)

    def links(self, positions: Iterable[int | None]) -> list[SectionLink]:
        return [
            SectionLink(id=self.id(at), heading=self.heading(at) or "")
            for at in dict.fromkeys(positions)
            if at is not None
        ]

    def markdown(self, at: int | None) -> str:
        """A section with its subsections."""
        markdown = self.document.markdown
        return markdown if at is None else standalone(markdown.encode(), *self._outline.extent(at))

    def around(self, at: int, size: int) -> tuple[str, str]:
        """The text before and after a section, in whole stretches, while all fits `size` bytes."""
        markdown = self.document.markdown.encode()
        start, end = own_start, own_end = self._outline.extent(at)
        cuts = sorted({0, len(markdown), *(each.markdown_start for each in self._sections)})
        first, last = bisect_right(cuts, start) - 1, bisect_right(cuts, end)
        has_grown = True
        while has_grown:
            has_grown = False
            if last < len(cuts) and cuts[last] - start <= size:
                end, last, has_grown = cuts[last], last + 1, True
            if first > 0 and end - cuts[first - 1] <= size:
                start, first, has_grown = cuts[first - 1], first - 1, True
        own_line = markdown.rfind(b"\n", 0, own_start) + 1
        before, after = (
            standalone(markdown, *span).lstrip("\n") if markdown[slice(*span)].strip() else ""
            for span in ((start, own_line), (own_end, end))
        )
        return before, after

    def outline(self, at: int | None) -> list[SectionLink]:
        """The sections within one, down to as many levels as fit."""
        chosen: list[int] = []
        level = self._children({at})
        while level and (len(chosen) <= 1 or len(chosen) + len(level) <= MOST_OUTLINE_ENTRIES):
            chosen += level
            level = self._children(set(level))
        return self.links(sorted(chosen)[:MOST_OUTLINE_ENTRIES])

    def nearby(self, at: int) -> list[SectionLink]:
        """A section's parent, and the siblings on either side of it."""
        parent = self._parents[at]
        siblings = self._children({parent})
        place = siblings.index(at)
        return self.links([parent, *siblings[:place][-1:], *siblings[place + 1 :][:1]])

    def _children(self, parents: set[int | None]) -> list[int]:
        return [at for at, parent in enumerate(self._parents) if parent in parents]

    def _is_under(self, at: int, trail: list[str]) -> bool:
        parent = self._parents[at]
        return parent is not None and [self._sections[parent].heading] == trail[-1:]
