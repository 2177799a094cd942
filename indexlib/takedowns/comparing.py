"""Telling a record's copies from the pages that only resemble it.

Sketches find the candidates. They can't tell a changed clock from a changed name, so the words
decide.
"""

from collections import defaultdict
from typing import NamedTuple

from indexlib.sketches import are_near_duplicates
from indexlib.takedowns.rules import in_both_schemes
from indexlib.takedowns.summaries import RecordSummary, are_similar, sketches_of
from indexlib.takedowns.texts import Texts
from indexlib.takedowns.wording import Outline, Wording

# A text identifies a page under another title if it has so many words,
_TELLING_WORDS = 20
# unless it stands under so many unrelated titles that it must be boilerplate.
_BOILERPLATE_TITLES = 3


class Matches(NamedTuple):
    copies: list[RecordSummary]
    originals: list[RecordSummary]  # the record's canonical page, to whose text it only adds
    near: list[RecordSummary]  # they share much of the text, but are no copies


def compare(texts: Texts, record: RecordSummary, candidates: list[RecordSummary]) -> Matches:
    """Sort the candidates by how they match the record, leaving out those that don't."""
    by_text: dict[int, list[RecordSummary]] = defaultdict(list)
    for candidate in candidates:
        if candidate.text_length or candidate.fingerprint == record.fingerprint:
            by_text[candidate.fingerprint or 0].append(candidate)
    own = record.fingerprint or 0
    matches = Matches(by_text.pop(own, []), [], [])
    outline = texts.outlines([own]).get(own) if by_text and record.text_length else None
    if outline is None:
        return matches
    retitled = []
    for fingerprint, wording in texts.wordings(by_text):
        others = by_text[fingerprint]
        is_shown = wording.shows(outline)
        if not (is_shown or resembles(others[0], [record]) or wording.shows_most_of(outline)):
            continue
        for other in others:
            is_alias = other.canonical in in_both_schemes(record.id)
            if is_alias or (is_shown and _title_agrees(record, outline, other, wording)):
                matches.copies.append(other)
            elif record.canonical in in_both_schemes(other.id) and shows(texts, record, other):
                matches.originals.append(other)
            elif is_shown and outline.length >= _TELLING_WORDS:
                retitled.append(other)
            else:
                matches.near.append(other)
    is_boilerplate = len({*map(title_hash, retitled)}) >= _BOILERPLATE_TITLES
    (matches.near if is_boilerplate else matches.copies).extend(retitled)
    matches.copies.sort(key=lambda copy: (copy.sequence, copy.id))
    return matches


def shows(texts: Texts, record: RecordSummary, other: RecordSummary) -> bool:
    """Whether the record has the other's text, with at most a little added."""
    if record.fingerprint == other.fingerprint:
        return True
    outlines = texts.outlines([other.fingerprint or 0]).values()
    wordings = [wording for _, wording in texts.wordings([record.fingerprint or 0])]
    return any(wording.shows(outline) for wording in wordings for outline in outlines)


def resembles(record: RecordSummary, others: list[RecordSummary]) -> bool:
    """Whether the record shares about two thirds of its text with one of the others."""
    others = [other for other in others if other.sketch]
    if not record.sketch or not others:
        return False
    return bool(are_similar(sketches_of([record]), sketches_of(others)).any())


def is_near_duplicate(record: RecordSummary, other: RecordSummary) -> bool:
    return bool(are_near_duplicates(sketches_of([record]), sketches_of([other]))[0])


def title_hash(record: RecordSummary) -> int:
    return int(sketches_of([record])["title"][0])


def _title_agrees(
    record: RecordSummary, outline: Outline, other: RecordSummary, wording: Wording
) -> bool:
    if title_hash(record) == title_hash(other):
        return True
    return outline.length >= _TELLING_WORDS and wording.has_title_of(outline)
