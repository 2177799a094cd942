"""Acknowledges each lease to the frontier, once all that its visit wrote is durable."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from crawler.frontier.contract import LAST_PRIORITY, Fate, Settlement, Task
from crawler.frontier.records import unsettled_entry
from crawler.outcomes import Outcome
from crawler.policy.mirrors import Owner
from crawler.worker.frontier_client import FrontierClient
from crawler.worker.visit import Visit, VisitResult
from indexlib.corpus.sequence import RecordClock
from indexlib.corpus.writer import FetchWriter
from pipelines.items import PageItem

_LONGEST_WAIT_FOR_LOG = 2.0


@dataclass(slots=True)
class _OpenLease:
    token: int
    sequence: int | None = None  # of the visit's rows
    revisits: list[Task] = field(default_factory=list)  # of its own URL, for afterwards
    settlement: Settlement | None = None  # once the visit has ended
    needed_rows: int = 0  # how many of the store's rows must be durable first


class PendingAcks:
    def __init__(
        self, client: FrontierClient, log: FetchWriter, clock: RecordClock, *, waits: bool = True
    ) -> None:
        """Unless it `waits`, a lease is acknowledged at once, as suits a temporary frontier."""
        self._client = client
        self._log = log
        self._clock = clock
        self._waits = waits
        self._open: dict[Visit, _OpenLease] = {}
        self._by_url: dict[str, _OpenLease] = {}
        self._durable_rows = 0
        self._log_due_at: float | None = None

    @property
    def tokens(self) -> list[int]:
        """Of all the leases that this worker holds."""
        return [lease.token for lease in self._open.values()]

    def __len__(self) -> int:
        return len(self._open)

    def open(self, visit: Visit) -> None:
        self._open[visit] = self._by_url[visit.url] = _OpenLease(visit.lease.token)

    def next_sequence(self) -> int:
        """A number above that of every row so far."""
        return self._clock.next()

    def is_durable_before(self, sequence: int) -> bool:
        """Whether all of this worker's rows with a lower sequence are in the corpus."""
        return not any(0 < (lease.sequence or 0) < sequence for lease in self._open.values())

    def number_rows(self, visit: Visit, rows: Sequence[PageItem]) -> None:
        """Give the rows a sequence above that of the URL's last row, wherever that was written."""
        if rows:
            sequence = self._clock.next(after=visit.record.sequence if visit.record else 0)
            self._open[visit].sequence = sequence
            for row in rows:
                row.sequence = sequence

    def acknowledge(self, visit: Visit, result: VisitResult, *, once_durable: int = 0) -> None:
        """End the lease, once the store has this many durable rows and the log has the visit."""
        lease = self._open[visit]
        sequence = lease.sequence or (visit.record.sequence if visit.record else 0)
        record = result.record and result.record._replace(sequence=sequence).encode()
        lease.settlement = Settlement(visit.lease, result.fate, _next_task(visit, result), record)
        lease.needed_rows = once_durable
        earlier = visit.record.fingerprint if visit.record else None
        if earlier is not None and result.record and result.record.fingerprint != earlier:
            self._client.pending.disclaims.append((earlier, Owner.of(visit.url).pack()))
        # A first visit's row in the log may be all that is ever known of the URL.
        needs_log = result.fate is not Fate.REQUEUED and visit.record is None
        if not self._waits or not (once_durable or needs_log):
            self._settle(visit)
        elif once_durable <= self._durable_rows and self._log_due_at is None:
            self._log_due_at = time.monotonic() + _LONGEST_WAIT_FOR_LOG

    def requeue(self, visit: Visit) -> None:
        """Give the URL back as it was, unless its visit has been acknowledged."""
        lease = self._open.get(visit)
        if lease and lease.settlement is None:
            lease.settlement = Settlement(visit.lease, Fate.REQUEUED)
            self._settle(visit)

    def revisit(self, task: Task) -> None:
        """Queue a URL again. If this worker holds it now, that happens once it is acknowledged."""
        lease = self._by_url.get(task.url)
        (lease.revisits if lease else self._client.pending.revisits).append(task)

    def rows_are_durable(self, count: int) -> None:
        self._durable_rows = count
        self.flush()

    def flush_if_due(self) -> None:
        if self._log_due_at is not None and time.monotonic() >= self._log_due_at:
            self.flush()
        else:
            self._log.flush_if_due()

    def flush(self) -> None:
        """Write the log, and acknowledge the visits that have nothing more to wait for."""
        self._log.flush()
        self._log_due_at = None
        for visit, lease in list(self._open.items()):
            if lease.settlement and lease.needed_rows <= self._durable_rows:
                self._settle(visit)
        self.mark_unsettled_rows()
        self._client.flush()

    def mark_unsettled_rows(self) -> None:
        """Tell the frontier from which sequence on rows may be stored that its records lack."""
        sequences = (lease.sequence for lease in self._open.values() if lease.sequence)
        first = min(sequences, default=None) or self._clock.next()
        self._client.pending.puts.append((*unsettled_entry(self._client.worker), b"%d" % first))

    def close(self) -> None:
        self.flush()
        if not self._open:
            self._client.pending.puts.append((*unsettled_entry(self._client.worker), None))

    def _settle(self, visit: Visit) -> None:
        lease = self._open.pop(visit)
        if self._by_url.get(visit.url) is lease:
            del self._by_url[visit.url]
        assert lease.settlement
        self._client.pending.settlements.append(lease.settlement)
        self._client.pending.revisits += lease.revisits


def _next_task(visit: Visit, result: VisitResult) -> Task | None:
    if result.fate is Fate.FINISHED:
        return None
    meta, priority = result.meta or visit.meta, visit.lease.task.priority
    if result.fate is Fate.PARKED:
        meta = meta._replace(attempt=0)
    # What has failed goes behind what has not been tried.
    has_failed = result.outcome in (Outcome.RETRIED, Outcome.FAILED)
    return Task(visit.url, min(priority + has_failed, LAST_PRIORITY), meta.encode())
