"""Finding the copies of the pages that one rule hides.

A copy has the content of any record of a hidden page, or is the target of its redirect. Each copy's
later edits are traced in turn. Two kinds of content are not traced: a few words that unrelated
pages may share, and a site's generic page, such as its login form or its soft 404.
"""

from collections import deque
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from indexlib.corpus.body_sketch import SHORT, TINY
from indexlib.takedowns.comparing import compare, is_near_duplicate, resembles, shows, title_hash
from indexlib.takedowns.rules import Findings, Rule, in_both_schemes
from indexlib.takedowns.summaries import RecordSummary, SummaryTable, sketches_of
from indexlib.takedowns.texts import Texts
from indexlib.takedowns.url_forms import is_above, is_login_or_error, is_root, normal_form

# Records that only an index version still has come before all of the corpus's.
INDEXED_ONLY = -1

# A copy may add a little to the text, so copies of copies drift away from it.
_MAX_STEPS = 2
_MAX_REDIRECTS = 32


class Trace(NamedTuple):
    copies: dict[str, str]  # each copy's id, and the id of the page that it copies
    former_copies: set[
        RecordSummary
    ]  # records that were copies, and were superseded before the rule
    generic: set[str]
    spared: dict[str, str]  # pages that match only by generic or trivial text, and what they match
    near: set[str]  # pages that share much of a hidden text, but are no copies


class _QueuedPage(NamedTuple):
    """A hidden page whose records are still to be traced."""

    id: str
    first: int  # the sequence number from which its records count
    steps: int  # from one inexact copy to the next, since a page that the rule covers


class Tracer:
    """A breadth-first search from one rule's pages, which continues its earlier findings."""

    def __init__(
        self,
        records: SummaryTable,
        texts: Texts,
        rule: Rule,
        earlier: Findings,
        is_exempt: Callable[[str], bool],
    ) -> None:
        self._records = records
        self._texts = texts
        self._names = rule.names()
        self._since = earlier.since
        self._earlier_copies = earlier.copies
        self._is_exempt = is_exempt
        self._trace = Trace({}, set(), set(earlier.generic), {}, set())
        self._queue: deque[_QueuedPage] = deque()
        self._covered: set[str] = set()
        # These two keep the work linear where thousands of pages have one text.
        self._is_hidden_row = np.zeros(len(records), np.bool_)  # the rows of pages that are hidden
        self._untraced: dict[
            str, dict[str, list[RecordSummary]]
        ] = {}  # by fingerprint, then by form

    def run(self, covered: Iterable[str]) -> Trace:
        """Find the copies. `covered` are the ids of the stored pages that the rule itself hides."""
        self._covered = set(covered)
        can_scan = len(self._covered) <= self._records.scans_left
        for id_ in sorted(self._covered):
            if can_scan or not self._records.is_alone(id_):
                self._is_hidden_row[self._records.rows_of(id_)] = True
                self._queue.append(_QueuedPage(id_, INDEXED_ONLY, 0))
        self._drain_queue()
        # What made a page a copy may be gone, with the index version that had it.
        for id_, original in sorted(self._earlier_copies.items()):
            if original in self._covered and id_ not in self._trace.copies:
                self._add_copy(_QueuedPage(id_, INDEXED_ONLY, 1), original)
        self._drain_queue()
        spared = {id_: of for id_, of in self._trace.spared.items() if not self._is_hidden(id_)}
        near = {id_ for id_ in self._trace.near if not self._is_hidden(id_)}
        return self._trace._replace(spared=spared, near=near - spared.keys())

    def _drain_queue(self) -> None:
        while self._queue:
            self._follow(self._queue.popleft())

    def _follow(self, hidden: _QueuedPage) -> None:
        texts: list[RecordSummary] = []  # the page's own so far, without generic ones
        for record in self._records.of(hidden.id):
            if record.sequence < hidden.first:
                continue
            if record.redirect_to and not self._is_outdated(record):
                self._follow_redirect(hidden, record, texts)
            elif record.sketch and self._follow_text(hidden, record, texts):
                texts.append(record)

    def _follow_text(
        self, hidden: _QueuedPage, record: RecordSummary, texts: list[RecordSummary]
    ) -> bool:
        """Hide the pages that have this text. False if the text is not the page's own."""
        fingerprint, form = str(record.fingerprint), normal_form(record.id)
        if fingerprint not in self._untraced:
            candidates = self._records.candidates(record, self._is_hidden_row)
            found = compare(self._texts, record, [c for c in candidates if not c.has_own_id])
            matches = found.copies
            alike = [*matches, *(each for each in found.near if is_near_duplicate(record, each))]
            if self._is_generic_text(record, self._unrelated(alike, form), texts):
                self._trace.generic.add(fingerprint)
            unrelated = self._unrelated(matches, form)
            if fingerprint in self._trace.generic or _is_trivial(record, unrelated):
                self._spare(matches, fingerprint, hidden)
            else:
                # Under its own title, a front page may show one of the site's articles.
                kept = {each for each in unrelated if self._is_generic_address(each, record.id)}
                matches = [each for each in matches if each not in kept]
                self._trace.near.update(m.id for m in (*found.near, *kept) if self._is_latest(m))
                for original in found.originals:
                    if not self._is_generic_address(original, record.id):
                        self._hide(original, hidden, _MAX_STEPS)
        if fingerprint in self._untraced:
            matches = self._untraced[fingerprint].get(form, [])
        for match in matches:
            self._hide(match, hidden, hidden.steps + (match.fingerprint != record.fingerprint))
        return fingerprint not in self._trace.generic

    def _unrelated(self, matches: list[RecordSummary], form: str) -> list[RecordSummary]:
        """The matches that are not hidden yet, nor at another form of the hidden page's URL."""
        return [m for m in matches if not self._is_hidden(m.id) and normal_form(m.id) != form]

    def _is_latest(self, record: RecordSummary) -> bool:
        return record == self._records.of(record.id)[-1]

    def _shows_any(self, record: RecordSummary, texts: list[RecordSummary]) -> bool:
        return any(shows(self._texts, record, text) for text in texts)

    def _spare(self, matches: list[RecordSummary], fingerprint: str, hidden: _QueuedPage) -> None:
        """Stop tracing this text, except to other forms of a hidden page's URL."""
        by_form = self._untraced[fingerprint] = {}
        for match in matches:
            by_form.setdefault(normal_form(match.id), []).append(match)
            if self._is_latest(match):
                self._trace.spared[match.id] = hidden.id

    def _is_generic_text(
        self, record: RecordSummary, unrelated: list[RecordSummary], texts: list[RecordSummary]
    ) -> bool:
        same_title = (each for each in unrelated if title_hash(each) == title_hash(record))
        if any(self._is_generic_address(each, record.id) for each in same_title):
            return True
        if not texts:
            return False
        is_later = record.sequence > self._since
        if resembles(record, texts):
            # It is an edit, unless the page now shows a similar page that the takedown had left.
            was_left = any(
                each.sequence <= self._since
                for each in unrelated
                if each.fingerprint == record.fingerprint
            )
            return is_later and was_left and not self._shows_any(record, texts)
        # The page was replaced rather than edited. If other pages were too, none owns the text.
        if any(self._had_other_text(each.id, [record, *texts], each) for each in unrelated):
            return True
        return is_later and any(self._is_older(each.id, self._since) for each in unrelated)

    def _follow_redirect(
        self, hidden: _QueuedPage, redirect: RecordSummary, texts: list[RecordSummary]
    ) -> None:
        target = self._end_of(redirect)
        if target is None or target.id in self._covered or target.id in self._trace.copies:
            return
        if normal_form(target.id) != normal_form(hidden.id) and not self._shows_any(target, texts):
            if self._is_generic_target(redirect, target, texts):
                self._trace.generic.add(target.id)
            if target.id in self._trace.generic:
                self._trace.spared[target.id] = hidden.id
                return
        self._add_copy(_QueuedPage(target.id, INDEXED_ONLY, hidden.steps), hidden.id)

    def _is_generic_target(
        self, redirect: RecordSummary, target: RecordSummary, texts: list[RecordSummary]
    ) -> bool:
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

    def _is_generic_address(self, page: RecordSummary, hidden_id: str) -> bool:
        """Whether a page is the front page above a hidden one, or a login or error page."""
        is_front = is_root(page.id) or page.depth == 0
        is_error_page = is_login_or_error(page.id) and not is_login_or_error(hidden_id)
        return is_error_page or (is_front and is_above(page.id, hidden_id))

    def _end_of(self, redirect: RecordSummary) -> RecordSummary | None:
        """The latest record of the page that a chain of redirects leads to, if that is stored."""
        record = redirect
        for _ in range(_MAX_REDIRECTS):
            if not record.redirect_to:
                return None if record.deleted else record
            stored = filter(None, map(self._records.of, in_both_schemes(record.redirect_to)))
            record = next(stored, [redirect])[-1]
            if record.id == redirect.id:
                break
        return None

    def _hide(self, match: RecordSummary, hidden: _QueuedPage, steps: int) -> None:
        if match.id in self._covered or match.id in self._trace.copies:
            return
        if self._is_outdated(match):
            self._trace.former_copies.add(match)
        else:
            self._add_copy(_QueuedPage(match.id, match.sequence, steps), hidden.id)

    def _add_copy(self, copy: _QueuedPage, original: str) -> None:
        if self._is_exempt(copy.id):
            return
        self._trace.copies[copy.id] = original
        self._is_hidden_row[self._records.rows_of(copy.id)] = True
        if copy.steps < _MAX_STEPS:
            self._queue.append(copy)

    def _is_hidden(self, id_: str) -> bool:
        is_copy = id_ in self._trace.copies or id_ in self._earlier_copies
        return is_copy or id_ in self._covered or self._names.has(id_)

    def _is_outdated(self, record: RecordSummary) -> bool:
        """Whether the record no longer counted when the rule was made."""
        return record.sequence == INDEXED_ONLY or any(
            record.sequence < other.sequence <= self._since for other in self._records.of(record.id)
        )

    def _is_older(self, id_: str, sequence: int) -> bool:
        """Whether the page had text by then."""
        return any(each.sketch and each.sequence <= sequence for each in self._records.of(id_))

    def _had_other_text(self, id_: str, texts: list[RecordSummary], before: RecordSummary) -> bool:
        """Whether, before one of its records, the page had text that is unlike all of these."""
        return any(
            each.sketch and each.sequence < before.sequence and not resembles(each, texts)
            for each in self._records.of(id_)
        )


def _is_trivial(record: RecordSummary, unrelated: list[RecordSummary]) -> bool:
    is_shared = len({each.id for each in unrelated}) > 1
    size = record.text_length or int(sketches_of([record])["size"][0])
    return size < (SHORT if is_shared else TINY)
