"""Reads hits and documents from a shard's stored fields, within what each page allows."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache

from indexlib.kernels._native import DocumentSet, HitMaker, Shard
from indexlib.kernels.structs import BoundPhrase
from indexlib.query import deadline
from indexlib.search.results import HIT_KEYWORDS, Document, Hit
from indexlib.search.sections import Focus, section_of, within_limit
from indexlib.search.shard.segments import OpenSegment
from indexlib.search.shard.spellings import spellings_in
from indexlib.text.markdown import paragraphs
from indexlib.text.restrictions import Restrictions

# Whole texts are held in memory until their snippets are cut, so hits are made in batches.
_BATCH = 10
_PROFILES_KEPT = 4096


class DocumentReader:
    """Makes the results for document numbers. Hidden and masked documents are left out."""

    def __init__(self, shard: Shard, segments: Sequence[OpenSegment]) -> None:
        self._shard = shard
        self._segments = segments
        self._has_rules = any(segment.rules.distinct for segment in segments)
        keywords_of = lru_cache(_PROFILES_KEPT)(lambda at, n: segments[at].hit_keywords[n])
        self._maker = HitMaker(shard, Hit, keywords_of, section_of)

    def hits(
        self,
        numbers: Sequence[int],
        scores: Mapping[int, float],
        marks: Sequence[tuple[BoundPhrase, float]],
        focus: Focus,
        hidden: DocumentSet | None,
    ) -> list[Hit]:
        """The hits in the order given, with snippets that highlight the weighted `marks`."""
        names, places = focus
        hits: list[Hit] = []
        for start in range(0, len(numbers), _BATCH):
            deadline.check()
            batch = numbers[start : start + _BATCH]
            if not self._has_rules:
                hits += self._maker.hits(batch, scores, hidden, marks, names, None, places)
                continue
            rows = self._shard.rows(batch, hidden)
            rules = {row.number: self._segments[row.segment].rules.of(row.row) for row in rows}
            gaps = {number: rule.gaps for number, rule in rules.items()}
            for hit in self._maker.hits(batch, scores, hidden, marks, names, gaps, places):
                hits.append(_restricted(hit, rules[hit.number].restrictions))
        return hits

    def document(self, number: int, hidden: DocumentSet | None) -> Document | None:
        """The document with this number, or None if the shard has no such visible one."""
        try:
            rows = self._shard.rows([number], hidden)
        except IndexError:
            return None
        if not rows:
            return None
        [row] = rows
        segment = self._segments[row.segment]
        record = segment.stored.read(row.row)
        labels = record.pop("sections")
        stored = {name: value.decode() for name, value in record.items()}
        restrictions, gaps = segment.rules.of(row.row)
        text = restrictions.stored_copy(stored["text"])
        if text == stored["text"]:
            from indexlib.segment.markdown import read_markdown  # imports zstd

            markdown, sections = read_markdown(segment.files[0], row.row, record["text"], labels)
        else:
            markdown, sections = paragraphs(text), []
        return Document(
            id=stored["id"],
            url=stored["url"] or None,
            title=stored["title"],
            description=stored["description"],
            text=text,
            number=number,
            date=_iso_date(row.day),
            pagerank=row.pagerank,
            withheld=bool(gaps) or text != stored["text"],
            markdown=markdown,
            sections=sections,
            revision=segment.revision(row.row, stored["id"]),
            **dict(zip(HIT_KEYWORDS, segment.hit_keywords[row.profile], strict=True)),
        )

    def spellings(
        self, numbers: Sequence[int], folded: str, may_go_on: bool, hidden: DocumentSet | None
    ) -> Counter[str]:
        """The uses of a word in these documents' titles and texts. See `spellings_in`."""
        uses: Counter[str] = Counter()
        for row in self._shard.rows(numbers, hidden):
            segment = self._segments[row.segment]
            record = segment.stored.read(row.row)
            limit = segment.rules.of(row.row).restrictions.max_snippet
            in_text = spellings_in(record["text"], folded, may_go_on=may_go_on)
            uses.update(word for word in in_text if limit is None or len(word) <= limit)
            uses.update(spellings_in(record["title"], folded, may_go_on=may_go_on))
        return uses


def _restricted(hit: Hit, restrictions: Restrictions) -> Hit:
    """The hit within its page's `max-snippet`."""
    if restrictions.max_snippet is None:
        return hit
    restrictions, section = within_limit(restrictions, hit.section)
    snippet, highlights = restrictions.snippet(hit.snippet, hit.highlights)
    return hit._replace(snippet=snippet, highlights=highlights, section=section, more_sections=())


def _iso_date(day: int) -> str | None:
    if not day:
        return None
    from datetime import date

    return date.fromordinal(day).isoformat()
