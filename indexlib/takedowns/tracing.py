"""Which pages are copies of those that one rule hides.

A copy has the text of any record of a hidden page, or is where a hidden page redirects to. A copy's
own later edits are traced in turn. Text that says nothing about the page is not traced: a few
words that unrelated pages share, and a site's generic page, which it shows for whatever is gone.
"""

from collections import deque
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from indexlib.sketches import difference
from indexlib.takedowns.addresses import is_above, is_root, is_wall, place_of
from indexlib.takedowns.records import Record, Records, sketches_of
from indexlib.takedowns.rules import Findings, Rule, in_both_schemes

# Records that only an index version still has come before all of the corpus's.
INDEXED_ONLY = -1

# Near-duplicates of one page need not be near each other, so two steps reach a whole group.
_MOST_STEPS = 2
_MOST_REDIRECTS = 32
# In bytes. A tiny text identifies no page, and a short one doesn't if several pages share it.
_TINY_TEXT = 16
_SHORT_TEXT = 80
# Beyond this, the difference of two sketches no longer tells how far apart the texts are.
_MOST_DIFFERENCE = 180


class Trace(NamedTuple):
    copies: dict[str, str]  # each copy's id, and the id of the page that it copies
    former_copies: set[Record]  # records that were copies, and were superseded before the rule
    generic: set[str]
    spared: dict[str, str]  # pages that match only by generic or trivial text, and what they match


class _Lead(NamedTuple):
    """A hidden page whose records are still to be traced."""

    id: str
    first: int  # the sequence number from which its records count
    steps: int  # from near-duplicate to near-duplicate, since a page that the rule covers


class Tracer:
    """Traces one rule, going on from its earlier findings."""

    def __init__(
        self, records: Records, rule: Rule, earlier: Findings, is_exempt: Callable[[str], bool]
    ) -> None:
        self._records = records
        self._names = rule.names()
        self._since = earlier.since
        self._earlier_copies = earlier.copies
        self._is_exempt = is_exempt
        self._trace = Trace({}, set(), set(earlier.generic), {})
        self._leads: deque[_Lead] = deque()
        self._covered: set[str] = set()
        # These two keep the work linear where thousands of pages have one text.
        self._is_settled = np.zeros(len(records), np.bool_)  # the rows of pages that are hidden
        self._untraced: dict[str, dict[str, list[Record]]] = {}  # by fingerprint, then by place

    def run(self, covered: Iterable[str]) -> Trace:
        """`covered` are the ids of the stored pages that the rule itself hides."""
        self._covered = set(covered)
        for id_ in sorted(self._covered):
            if not self._records.is_alone(id_):
                self._is_settled[self._records.rows_of(id_)] = True
                self._leads.append(_Lead(id_, INDEXED_ONLY, 0))
        self._follow_leads()
        # What made a page a copy may be gone, with the index version that had it.
        for id_, original in sorted(self._earlier_copies.items()):
            if original in self._covered and id_ not in self._trace.copies:
                self._add_copy(_Lead(id_, INDEXED_ONLY, 1), original)
        self._follow_leads()
        spared = {id_: of for id_, of in self._trace.spared.items() if not self._is_hidden(id_)}
        return self._trace._replace(spared=spared)

    def _follow_leads(self) -> None:
        while self._leads:
            self._follow(self._leads.popleft())

    def _follow(self, lead: _Lead) -> None:
        texts: list[Record] = []  # the page's own so far, without generic ones
        for record in self._records.of(lead.id):
            if record.sequence < lead.first:
                continue
            if record.redirect_to and not self._is_outdated(record):
                self._follow_redirect(lead, record, texts)
            elif record.sketch and self._follow_text(lead, record, texts):
                texts.append(record)

    def _follow_text(self, lead: _Lead, record: Record, texts: list[Record]) -> bool:
        """Hide the pages that have this text. False if the text is not the page's own."""
        fingerprint, place = str(record.fingerprint), place_of(record.id)
        if fingerprint not in self._untraced:
            similar = self._records.like(record, self._is_settled)
            matches = [match for match in similar if not match.has_own_id]
            strangers = [
                m for m in matches if not self._is_hidden(m.id) and place_of(m.id) != place
            ]
            if self._is_generic_text(record, strangers, texts):
                self._trace.generic.add(fingerprint)
            if fingerprint in self._trace.generic or _is_trivial(record, strangers):
                self._spare(matches, fingerprint, lead)
        if fingerprint in self._untraced:
            matches = self._untraced[fingerprint].get(place, [])
        for match in matches:
            self._hide(match, lead, lead.steps + (match.fingerprint != record.fingerprint))
        return fingerprint not in self._trace.generic

    def _spare(self, matches: list[Record], fingerprint: str, lead: _Lead) -> None:
        """From now on, this text makes a copy only of a hidden page's URL in another form."""
        by_place = self._untraced[fingerprint] = {}
        for match in matches:
            by_place.setdefault(place_of(match.id), []).append(match)
            if match == self._records.of(match.id)[-1]:
                self._trace.spared[match.id] = lead.id

    def _is_generic_text(
        self, record: Record, strangers: list[Record], texts: list[Record]
    ) -> bool:
        if any(self._is_generic_address(each, record.id) for each in strangers):
            return True
        if not texts or _resembles(record, texts):
            return False
        # The page was replaced rather than edited. If other pages were too, none owns the text.
        if any(self._had_other_text(each.id, [record, *texts], each) for each in strangers):
            return True
        is_later = record.sequence > self._since
        return is_later and any(self._is_older(each.id, self._since) for each in strangers)

    def _follow_redirect(self, lead: _Lead, redirect: Record, texts: list[Record]) -> None:
        target = self._end_of(redirect)
        if target is None or target.id in self._covered or target.id in self._trace.copies:
            return
        if place_of(target.id) != place_of(lead.id) and not _resembles(target, texts):
            if self._is_generic_target(redirect, target, texts):
                self._trace.generic.add(target.id)
            if target.id in self._trace.generic:
                self._trace.spared[target.id] = lead.id
                return
        self._add_copy(_Lead(target.id, INDEXED_ONLY, lead.steps), lead.id)

    def _is_generic_target(self, redirect: Record, target: Record, texts: list[Record]) -> bool:
        if self._is_generic_address(target, redirect.id) or is_above(target.id, redirect.id):
            return True
        if is_root(target.id) and not is_root(redirect.id):
            return True
        if not texts:
            return False  # it is only another address of its target
        # A page that moves gets a new address, which no other page is sent to.
        if self._is_older(target.id, min(self._since, redirect.sequence - 1)):
            return True
        return any(
            not self._is_hidden(other.id) and self._had_other_text(other.id, [target], other)
            for other in self._records.redirecting_to(target.id)
        )

    def _is_generic_address(self, page: Record, hidden_id: str) -> bool:
        """Whether a page is the front page above a hidden one, or a login or error page."""
        is_front = is_root(page.id) or page.depth == 0
        is_other_wall = is_wall(page.id) and not is_wall(hidden_id)
        return is_other_wall or (is_front and is_above(page.id, hidden_id))

    def _end_of(self, redirect: Record) -> Record | None:
        """The latest record of the page that a chain of redirects leads to, if that is stored."""
        record = redirect
        for _ in range(_MOST_REDIRECTS):
            if not record.redirect_to:
                return None if record.deleted else record
            stored = filter(None, map(self._records.of, in_both_schemes(record.redirect_to)))
            record = next(stored, [redirect])[-1]
            if record.id == redirect.id:
                break
        return None

    def _hide(self, match: Record, lead: _Lead, steps: int) -> None:
        if match.id in self._covered or match.id in self._trace.copies:
            return
        if self._is_outdated(match):
            self._trace.former_copies.add(match)
        else:
            self._add_copy(_Lead(match.id, match.sequence, steps), lead.id)

    def _add_copy(self, copy: _Lead, original: str) -> None:
        if self._is_exempt(copy.id):
            return
        self._trace.copies[copy.id] = original
        self._is_settled[self._records.rows_of(copy.id)] = True
        if copy.steps < _MOST_STEPS:
            self._leads.append(copy)

    def _is_hidden(self, id_: str) -> bool:
        is_copy = id_ in self._trace.copies or id_ in self._earlier_copies
        return is_copy or id_ in self._covered or self._names.has(id_)

    def _is_outdated(self, record: Record) -> bool:
        """Whether the record no longer counted when the rule was made."""
        return record.sequence == INDEXED_ONLY or any(
            record.sequence < other.sequence <= self._since for other in self._records.of(record.id)
        )

    def _is_older(self, id_: str, sequence: int) -> bool:
        """Whether the page had text by then."""
        return any(each.sketch and each.sequence <= sequence for each in self._records.of(id_))

    def _had_other_text(self, id_: str, texts: list[Record], before: Record) -> bool:
        """Whether, before one of its records, the page had text that is unlike all of these."""
        return any(
            each.sketch and each.sequence < before.sequence and not _resembles(each, texts)
            for each in self._records.of(id_)
        )


def _is_trivial(record: Record, strangers: list[Record]) -> bool:
    is_shared = len({each.id for each in strangers}) > 1
    return record.text_length < (_SHORT_TEXT if is_shared else _TINY_TEXT)


def _resembles(record: Record, others: list[Record]) -> bool:
    """Whether the record shares about two thirds of its text with one of the others."""
    others = [other for other in others if other.sketch]
    if not record.sketch or not others:
        return False
    own, theirs = sketches_of([record]), sketches_of(others)
    allowed = ((own["size"] + theirs["size"]) // 3).clip(max=_MOST_DIFFERENCE)
    return bool((difference(own, theirs) <= allowed).any())
