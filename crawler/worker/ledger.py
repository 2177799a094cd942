"""Writes the fetch log, and settles each lease once what the visit yielded is durable."""

import logging
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from crawler.frontier.contract import LAST_PRIORITY, Fate, Settlement, Task
from crawler.outcomes import Outcome
from crawler.records import Note, unsettled_entry
from crawler.worker.session import Session
from crawler.worker.tally import Tally
from crawler.worker.visit import Exchange, Verdict, Visit
from indexlib.corpus.sequence import RecordClock
from indexlib.corpus.writer import FetchWriter
from indexlib.terminal import printable

logger = logging.getLogger(__name__)

_LONGEST_DETAIL = 2_000
_LONGEST_WAIT_FOR_LOG = 2.0


@dataclass(slots=True)
class _Waiting:
    settlement: Settlement
    needs_row: bool
    is_in_pipelines: bool
    sequence: int | None  # of its row
    revisits: list[Task] = field(default_factory=list)


class Ledger:
    def __init__(
        self, session: Session, log: FetchWriter, tally: Tally, clock: RecordClock
    ) -> None:
        self._clock = clock
        self._session = session
        self._log = log
        self._tally = tally
        self._waiting: dict[str, _Waiting] = {}
        self._log_due_at: float | None = None

    def __len__(self) -> int:
        """The number of leases that wait for the corpus."""
        return len(self._waiting)

    @property
    def tokens(self) -> list[int]:
        return [waiting.settlement.lease.token for waiting in self._waiting.values()]

    def log(self, url: str, note: Note, exchange: Exchange | None, verdict: Verdict) -> None:
        detail = verdict.detail and printable(_valid(verdict.detail[:_LONGEST_DETAIL]))
        row = {
            "url": url,
            "fetched_at": datetime.now(UTC),
            "kind": note.kind,
            "outcome": verdict.outcome.value,
            "detail": detail,
            "requested": exchange is not None,
            "attempt": note.attempt,
            "depth": note.depth,
            "redirect_to": verdict.redirect and verdict.redirect.target,
            "worker": self._session.worker,
        }
        if exchange is not None:
            row |= _answer_columns(exchange, verdict)
        self._log.add(row)
        self._tally.count(url, note, verdict.outcome, detail, was_requested=exchange is not None)
        logger.debug("%s: %s (%s)", url, verdict.outcome, detail or row.get("status"))

    def settle(self, visit: Visit, verdict: Verdict, *, at_once: bool = False) -> None:
        """Tell the frontier now, or once the verdict's row and its line in the log are durable."""
        sequence = visit.record.sequence if visit.record else 0
        if verdict.row is not None:
            sequence = verdict.row.sequence = self._clock.next(after=sequence)
        record = verdict.record and verdict.record._replace(sequence=sequence).encode()
        settlement = Settlement(visit.lease, verdict.fate, _next_task(visit, verdict), record)
        has_row = verdict.row is not None
        # A first visit's line in the log may be all that is ever known of the URL.
        needs_log = verdict.fate is not Fate.REQUEUED and visit.record is None
        if at_once or not (has_row or needs_log):
            self._session.pending.settlements.append(settlement)
            return
        if earlier := self._waiting.get(visit.url):
            # Ours twice over, as after a lapse: the earlier lease is void, or holds the same.
            self._session.pending.settlements.append(
                earlier.settlement._replace(fate=Fate.REQUEUED)
            )
        self._waiting[visit.url] = _Waiting(
            settlement, has_row, has_row, sequence if has_row else None
        )
        if not has_row:
            self._flush_log_soon()

    def hand_back(self, visit: Visit) -> None:
        self._session.pending.settlements.append(Settlement(visit.lease, Fate.REQUEUED))

    def revisit(self, task: Task) -> None:
        """Queue a URL again, as soon as this worker has settled it."""
        waiting = self._waiting.get(task.url)
        (waiting.revisits if waiting else self._session.pending.revisits).append(task)

    def row_buffered(self, url: str) -> None:
        if waiting := self._waiting.get(url):
            waiting.is_in_pipelines = False

    def row_lost(self, visit: Visit, verdict: Verdict) -> None:
        """A pipeline dropped the visit's row, or failed on it."""
        self.log(visit.url, visit.note, None, verdict)
        if self._waiting.pop(visit.url, None):
            self.settle(visit, verdict)

    def buffered_rows(self) -> list[str]:
        return [url for url, waiting in self._waiting.items() if not waiting.is_in_pipelines]

    def rows_stored(self, urls: Iterable[str]) -> None:
        for url in urls:
            if waiting := self._waiting.get(url):
                waiting.needs_row = False
        self.flush()

    def flush_if_due(self) -> None:
        if self._log_due_at is not None and time.monotonic() >= self._log_due_at:
            self.flush()
        else:
            self._log.flush_if_due()

    def flush(self) -> None:
        self._log.flush()
        self._log_due_at = None
        step = self._session.pending
        for url in [url for url, waiting in self._waiting.items() if not waiting.needs_row]:
            waiting = self._waiting.pop(url)
            step.settlements.append(waiting.settlement)
            step.revisits += waiting.revisits
        self.mark_unsettled_rows()
        self._session.hurry()

    def mark_unsettled_rows(self) -> None:
        """Tell the frontier from which sequence on rows may be stored that its records lack."""
        waiting = (each.sequence for each in self._waiting.values() if each.sequence)
        first = min(waiting, default=None) or self._clock.next()
        entry = unsettled_entry(self._session.worker)
        self._session.pending.puts.append((*entry, b"%d" % first))

    def close(self) -> None:
        if not self._waiting:
            self._session.pending.puts.append((*unsettled_entry(self._session.worker), None))

    def _flush_log_soon(self) -> None:
        if self._log_due_at is None:
            self._log_due_at = time.monotonic() + _LONGEST_WAIT_FOR_LOG


def _next_task(visit: Visit, verdict: Verdict) -> Task | None:
    if verdict.fate is Fate.FINISHED:
        return None
    note, priority = verdict.note or visit.note, visit.lease.task.priority
    if verdict.fate is Fate.PARKED:
        note = note._replace(attempt=0)
    # What has failed goes behind what has not been tried.
    has_failed = verdict.outcome in (Outcome.RETRIED, Outcome.FAILED)
    return Task(visit.url, min(priority + has_failed, LAST_PRIORITY), note.encode())


def _answer_columns(exchange: Exchange, verdict: Verdict) -> dict[str, object]:
    page, headers = verdict.page, exchange.headers
    label = headers.get("content-type", "").partition(";")[0].strip().lower()
    return {
        "status": exchange.status,
        "seconds": exchange.seconds,
        "size": exchange.size,
        "content_type": page.content_type if page else label or None,
        "fingerprint": page and page.fingerprint,
        "etag": headers.get("etag"),
        "last_modified": headers.get("last-modified"),
    }


def _valid(text: str) -> str:
    return text.encode(errors="replace").decode()
