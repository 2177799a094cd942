"""What a page lets a search engine show of it, and until when.

A page's words find it whatever it restricts. Everything that shows a page's text to a searcher
goes through `Restrictions` and `shown_text`.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

COLUMNS = ("max_snippet", "nosnippet", "noarchive", "unavailable_after")
"""The corpus columns that hold a page's restrictions."""

OMISSION = "…"

# A shorter passage must match a whole word, since it may occur inside many other words.
_SHORTEST_DISTINCTIVE = 4
_MOST_PASSAGES = 2000
_SPACES = str.maketrans("\n\r\t", "   ")
_WORD = re.compile(r"\w")
_FIRST_UNSPACED_SCRIPT = "\u0e00"
_WHOLE_WORD = re.compile(r"[^\W\u0e00-\U0010ffff]+|\w")
# So many words in a row are a quotation from a passage.
_QUOTED_WORDS = 3

Span = tuple[int, int]


class Restrictions(NamedTuple):
    """The restrictions that hold for a whole page. The default is none."""

    max_snippet: int | None = None  # in characters
    noarchive: bool = False
    unavailable_after: float | None = None  # a Unix time

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> Self:
        """Read the restrictions from a row of the corpus."""
        limit, until = row["max_snippet"], row["unavailable_after"]
        limit = None if limit is None or limit < 0 else limit
        return cls(limit, bool(row["noarchive"]), until and until.timestamp())

    def has_expired(self, now: float) -> bool:
        return self.unavailable_after is not None and now >= self.unavailable_after

    def snippet(self, text: str, highlights: Sequence[Span] = ()) -> tuple[str, list[Span]]:
        """As much of a snippet as may be shown, with its first highlight, and its highlights."""
        limit = self.max_snippet
        if limit is None or len(text) <= limit:
            return text, list(highlights)
        start, least_end = 0, 1
        if highlights:
            first, least_end = highlights[0]
            if least_end > limit:
                space = text.find(" ", max(0, first - (limit - (least_end - first)) // 2), first)
                start = space + 1 if 0 <= space < first else first
        end = start + limit
        if end < len(text):
            space = max(text.rfind(each, least_end, end + 1) for each in " \n")
            end = space if space > start else end
        kept = [(a - start, min(b, end) - start) for a, b in highlights if start <= a < end]
        return text[start:end], kept

    def stored_copy(self, text: str) -> str:
        """As much of the whole text as may be shown."""
        return "" if self.noarchive else self.snippet(text)[0]


def withheld_spans(text: str, passages: Iterable[str]) -> list[Span]:
    """Where a page's `nosnippet` passages lie in its text, in order and without overlaps.

    If a passage can't be found, because the text was cut or edited, the whole text is withheld.
    """
    distinct = {passage.translate(_SPACES).strip() for passage in passages if passage} - {""}
    if len(distinct) > _MOST_PASSAGES:
        return [(0, len(text))]
    flat = text.translate(_SPACES)
    spans: list[Span] = []
    for passage in distinct:
        found = list(_occurrences(flat, passage))
        if not found:
            return [(0, len(text))]
        widened = [_whole_words(flat, *span) for span in found]
        if len(passage) < _SHORTEST_DISTINCTIVE:
            widened = list(set(widened) & set(found)) or widened
        spans += widened
    return _merged(flat, sorted(spans))


def shown_text(text: str, spans: Sequence[Span]) -> str:
    """The text with an ellipsis in place of each of its `withheld_spans`."""
    starts, ends = [0, *(end for _, end in spans)], [*(start for start, _ in spans), len(text)]
    pieces = [text[start:end] for start, end in zip(starts, ends, strict=True)]
    return OMISSION.join(pieces) if any(map(str.strip, pieces)) else ""


def snippet_source(row: Mapping[str, Any]) -> str:
    """The text of a corpus row, less its `nosnippet` passages."""
    text: str = row["text"] or ""
    return shown_text(text, withheld_spans(text, row["nosnippet"])) if row["nosnippet"] else text


def shown_description(row: Mapping[str, Any]) -> str:
    """As much of a corpus row's description as may be shown.

    Sites often cut a description from the text, so a part of a `nosnippet` passage is withheld too.
    """
    description: str = row["description"] or ""
    if description and row["nosnippet"]:
        spans = sorted(_quotations(description, filter(None, row["nosnippet"])))
        description = shown_text(description, _merged(description, spans))
    return Restrictions.of(row).snippet(description)[0]


def _quotations(description: str, passages: Iterable[str]) -> Iterator[Span]:
    """Where the description has a passage or a run of its words, or ends in its start."""
    found = list(_WHOLE_WORD.finditer(description))
    words = [word[0].casefold() for word in found]
    quoted: set[tuple[str, ...]] = set()
    for passage in passages:
        own = [word.casefold() for word in _WHOLE_WORD.findall(passage)]
        length = min(len(own), _QUOTED_WORDS)
        quoted.update(tuple(own[at : at + length]) for at in range(len(own) - length + 1))
        for at in range(max(len(words) - _QUOTED_WORDS, 0), len(words)):
            if " ".join(own[:_QUOTED_WORDS]).startswith(" ".join(words[at:])):
                yield found[at].start(), len(description)
    for at in range(len(words)):
        for end in range(at + 1, min(at + _QUOTED_WORDS, len(words)) + 1):
            if tuple(words[at:end]) in quoted:
                # The last word may be the next of the passage, cut short.
                is_cut = end == len(words) - 1 and end - at == _QUOTED_WORDS
                yield found[at].start(), len(description) if is_cut else found[end - 1].end()


def robots_header(row: Mapping[str, Any], *, with_markup: bool) -> str:
    """An X-Robots-Tag that asks for the restrictions of a corpus row; "" if it has none.

    Without the page's markup, which marks its `nosnippet` passages, that has to cover all of it.
    """
    limit = 0 if row.get("nosnippet") and not with_markup else row.get("max_snippet")
    until = row.get("unavailable_after")
    rules = [
        row.get("noindex") and "noindex",
        row.get("noarchive") and "noarchive",
        limit is not None and f"max-snippet:{limit}",
        until and f"unavailable_after: {until.isoformat()}",
    ]
    return ", ".join(rule for rule in rules if rule)


def _occurrences(text: str, passage: str) -> Iterator[Span]:
    end = 0
    while (start := text.find(passage, end)) >= 0:
        end = start + len(passage)
        yield start, end


def _whole_words(text: str, start: int, end: int) -> Span:
    def is_inside_word(at: int) -> bool:
        pair = text[at - 1 : at + 1] if 0 < at < len(text) else " "
        return all(_WORD.match(each) and each < _FIRST_UNSPACED_SCRIPT for each in pair)

    while is_inside_word(start):
        start -= 1
    while is_inside_word(end):
        end += 1
    return start, end


def _merged(text: str, spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in spans:
        if merged and not text[merged[-1][1] : start].strip():
            merged[-1] = merged[-1][0], max(merged[-1][1], end)
        else:
            merged.append((start, end))
    return merged
