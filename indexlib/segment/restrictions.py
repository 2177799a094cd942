"""What each document of a segment may show. The sections exist only if some document needs them.

    restrictions.distinct   JSON: each distinct `Restrictions`, with its gaps. The first is empty
    restrictions            for each document, which of them it has; 4 bytes each

Text that may never be shown is indexed, but not stored. *Gaps* are the ranges of word positions
that the stored text lacks for that reason.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from indexlib.segment.file import Bytes, SegmentFile
from indexlib.text.restrictions import (
    Restrictions,
    Span,
    shown_description,
    shown_text,
    withheld_spans,
)
from indexlib.text.tokens import tokenize

_EVERY_POSITION = (0, 2**32 - 1)


class Restriction(NamedTuple):
    """One document's restrictions, and the gaps that they left in its stored text."""

    restrictions: Restrictions = Restrictions()
    gaps: Sequence[Span] = ()


NO_RULE = Restriction()


class SegmentRestrictions(NamedTuple):
    """The rules of one segment's documents."""

    distinct: Sequence[Restriction] = ()
    choices: Sequence[int] = ()

    def of(self, row: int) -> Restriction:
        """The rule of the document in this row."""
        return self.distinct[self.choices[row]] if self.distinct else NO_RULE


def rule_and_shown_text(row: Mapping[str, Any]) -> tuple[Restriction, str, str]:
    """For a row of the corpus: its rule, and the description and the text to store."""
    restrictions, text = Restrictions.of(row), row["text"] or ""
    description = shown_description(row)
    if restrictions.max_snippet == 0:
        return Restriction(restrictions, (_EVERY_POSITION,)), description, ""
    if not row["nosnippet"]:
        return Restriction(restrictions), description, text
    spans = withheld_spans(text, row["nosnippet"])
    return (
        Restriction(restrictions, tuple(_gaps(text, spans))),
        description,
        shown_text(text, spans),
    )


def encode_rules(documents: int, rules: Mapping[int, Restriction]) -> dict[str, Bytes]:
    """The two sections. `rules` has the rule of each restricted document, by its row."""
    numbers = {NO_RULE: 0}
    choices = memoryview(bytearray(4 * documents)).cast("I")
    for document, rule in rules.items():
        choices[document] = numbers.setdefault(rule, len(numbers))
    distinct = json.dumps(list(numbers), separators=(",", ":")).encode()
    return {"restrictions.distinct": distinct, "restrictions": choices.tobytes()}


def read_rules(file: SegmentFile) -> SegmentRestrictions:
    if "restrictions" not in file.sections:
        return SegmentRestrictions()
    stored = json.loads(bytes(file.read("restrictions.distinct")))
    distinct = [Restriction(Restrictions(*fields), [*map(tuple, gaps)]) for fields, gaps in stored]
    return SegmentRestrictions(distinct, file.read("restrictions").cast("I"))


def _gaps(text: str, spans: Iterable[Span]) -> Iterable[Span]:
    position = read_up_to = 0
    for start, end in spans:
        first = position + _positions_in(text[read_up_to:start])
        position, read_up_to = first + _positions_in(text[start:end]), end
        yield first, position


def _positions_in(text: str) -> int:
    tokens = tokenize(text)
    return tokens[-1][1] + 1 if tokens else 0
