"""The typed results of a search, and their JSON."""

from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple

from indexlib.outline import Section
from indexlib.query.notes import Note

# The texts describe the fields in /openapi.json.
PlainText = Annotated[str, "Plain text from the page. Escape it before putting it into HTML"]
Number = Annotated[int, "Holds within one index version; use `id` to name a page"]
Day = Annotated[str | None, "The page's date, as YYYY-MM-DD"]


class HitSection(NamedTuple):
    """A section of a hit's page. `anchor` is null where the heading has no id."""

    heading: PlainText
    trail: Annotated[list[str], "The headings above it as plain text, the outermost first"]
    anchor: Annotated[str | None, "The heading's id, not percent-encoded; in a PDF, `page=12`"]
    url: Annotated[str | None, "Opens the page at the section; null if the page has no URL"]

    def to_json(self) -> dict[str, Any]:
        heading, trail, anchor, url = self
        return {"heading": heading, "trail": trail, "anchor": anchor, "url": url}


class Hit(NamedTuple):
    """One result. `highlights` are offsets into `snippet`, in code points.

    The fields after `date` are the keyword fields of indexlib.schema, here and in `Document`.
    kernels/bind_hits.cpp fills them all in this order.
    """

    id: str
    url: str | None
    title: PlainText
    snippet: PlainText
    highlights: Annotated[list[tuple[int, int]], "The start and end of each match in the snippet"]
    score: Annotated[float, "Comparable only within one answer"]
    number: Number
    date: Day
    filetype: str
    lang: str
    site: str
    category: str
    source: str
    explanation: dict[str, float] | None = None
    section: Annotated[HitSection | None, "The best section; null if the top is best"] = None
    more_sections: Annotated[Sequence[HitSection], "Up to two others that match well"] = ()
    changed: Annotated[str | None, "When we last saw its content change, in RFC 3339"] = None
    pinned: Annotated[bool, "The operator put it first for this query"] = False
    by_meaning: Annotated[bool, "It was found by meaning alone, not by the query's words"] = False

    def to_json(self) -> dict[str, Any]:
        fields: dict[str, Any] = dict(zip(self._fields, self, strict=True))
        fields["highlights"] = [*map(list, self.highlights)]
        fields["section"] = self.section and self.section.to_json()
        fields["more_sections"] = [*map(HitSection.to_json, self.more_sections)]
        if self.explanation is None:
            del fields["explanation"]
        return fields


# The keyword fields that results have. In a `Hit` they lie between `date` and `explanation`.
HIT_KEYWORDS = Hit._fields[Hit._fields.index("date") + 1 : Hit._fields.index("explanation")]


class Answer(NamedTuple):
    """A page of results. Unless `total_is_exact`, `total` is a lower bound.

    `timed_out` says that the deadline cut some part of the answer short.
    """

    query: str
    total: int
    total_is_exact: bool
    relaxed: Annotated[bool, "Pages with only some of the words are included"]
    suggestion: Annotated[str | None, "The query spelt better, whether or not it was searched"]
    version: Annotated[int, "Of the index"]
    coverage: Annotated[float, "The share of the pages that was searched"]
    took_ms: float
    hits: list[Hit]
    facets: dict[str, dict[str, int]] | None = None
    plan: str | None = None
    timed_out: bool = False
    notes: Annotated[Sequence[Note], "How the query was read, where it has another reading"] = ()
    corrected: Annotated[str | None, "What was searched in place of a misspelt query"] = None

    def to_json(self) -> dict[str, Any]:
        fields = self._asdict()
        fields["notes"] = [note._asdict() for note in self.notes]
        fields["hits"] = [*map(Hit.to_json, self.hits)]
        for optional in ("facets", "plan"):
            if fields[optional] is None:
                del fields[optional]
        if not self.timed_out:
            del fields["timed_out"]
        return fields


class PageCounts(NamedTuple):
    """How many pages a search could find, with the largest source and host first.

    Copies count once in `total`, and once for each source and each host that has one.
    """

    total: int
    by_source: dict[str, int]
    by_host: dict[str, int]


class Document(NamedTuple):
    """What the index keeps of a page."""

    id: str
    url: str | None
    title: PlainText
    description: PlainText
    text: PlainText
    number: Number
    date: Day
    filetype: str
    lang: str
    site: str
    category: str
    source: str
    pagerank: float
    withheld: bool = False  # the page forbids showing some or all of its text, so `text` lacks it
    markdown: Annotated[str, "The text with its structure, less what the page withholds"] = ""
    sections: Sequence[Section] = ()  # the outline, with offsets into `text` and `markdown`
    revision: int = 0  # a hash of the stored record that was indexed

    def to_json(self) -> dict[str, Any]:
        fields = self._asdict()
        del fields["markdown"], fields["sections"], fields["revision"]
        return fields
