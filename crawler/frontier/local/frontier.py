"""The frontier contract on SQLite."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

from crawler.frontier.contract import (
    Count,
    Frontier,
    FrontierOptions,
    HostStatus,
    Reply,
    Status,
    Step,
    Table,
    Task,
    WorkerStatus,
)
from crawler.frontier.local.database import (
    CONNECTED,
    PARKED,
    QUEUED,
    RELEASED,
    Database,
    signed,
    unsigned,
)
from crawler.frontier.local.queues import Queues, key_of

_BATCH = 2_000
# Two counters, in seconds: the crawl's clock at the last step, and its lead on the system's then.
_LAST_STEP, _CLOCK_OFFSET = "frontier:last-step", "frontier:clock-offset"


class LocalFrontier(Frontier):
    def __init__(self, options: FrontierOptions) -> None:
        self._lease_seconds = options.lease_seconds
        self._database = Database(options.data / "frontier", read_only=options.read_only)
        self._sql = self._database.sql
        self._last_steps: dict[str, float] = {}
        self._clock_start = self._resumed_clock() - time.monotonic()
        if not options.read_only:
            with self._database.transaction():
                self._queues = Queues(self._sql, self.now())

    @classmethod
    def open(cls, options: FrontierOptions, settings: dict[str, object]) -> Self:
        return cls(options)

    def now(self) -> float:
        return self._clock_start + time.monotonic()

    def step(self, step: Step) -> Reply:
        now = self.now()
        with self._database.transaction():
            self._renew(step, now)
            finished = self._tell(step, now)
            reply = self._ask(step, now)
            self._queues.hosts.save()
            self._sql.execute(
                "INSERT INTO workers VALUES (?1, ?2, ?3) ON CONFLICT (name)"
                " DO UPDATE SET seen_at = ?2, finished = finished + ?3",
                (step.worker, now, finished),
            )
            clock = [(_LAST_STEP, now), (_CLOCK_OFFSET, self.now() - time.time())]
            self._sql.executemany("REPLACE INTO counters VALUES (?, ?)", clock)
        return reply

    def leave(self, worker: str) -> None:
        with self._database.transaction():
            self._forget(worker, self.now(), blame=False)
            self._queues.hosts.save()

    def wake(self) -> int:
        with self._database.transaction():
            return self._queues.wake()

    def rerank(self, priorities: Callable[[Sequence[Task]], Sequence[int]]) -> Iterator[int]:
        for rows in self._batches("url, priority, note", "tasks", f"state = {QUEUED}"):
            ranked = priorities([Task(*row[1:]) for row in rows])
            moved = {row[0]: new for row, new in zip(rows, ranked, strict=True) if new != row[2]}
            with self._database.transaction():
                self._queues.reprioritise(moved)
            yield len(moved)

    def records(self) -> Iterator[tuple[str, bytes]]:
        for rows in self._batches("url, record", "records"):
            yield from (row[1:] for row in rows)

    def table(self, table: Table) -> dict[str, bytes]:
        return dict(self._rows("SELECT name, value FROM entries WHERE map = ?", table))

    def entries(self, table: Table) -> Iterator[tuple[str, bytes]]:
        query = "SELECT name, value FROM entries WHERE map = ? AND name >= ? ORDER BY name LIMIT ?"
        start = ""
        while rows := self._rows(query, table, start, _BATCH):
            yield from rows
            start = rows[-1][0] + "\0"

    def has_seen(self, url: str) -> bool:
        return bool(self._rows("SELECT 1 FROM seen WHERE key = ?", key_of(url)))

    def status(self, hosts: int = 10) -> Status:
        now = self.now()
        with self._database.transaction():
            states = dict(self._rows("SELECT state, count(*) FROM tasks GROUP BY state"))
            return Status(
                seen=self._rows("SELECT count(*) FROM seen")[0][0],
                queued=states.get(QUEUED, 0),
                leased=states.get(RELEASED, 0) + states.get(CONNECTED, 0),
                parked=states.get(PARKED, 0),
                workers=self._workers(now),
                hosts=self._busiest_hosts(hosts, now),
            )

    def close(self) -> None:
        self._database.close()

    def _renew(self, step: Step, now: float) -> None:
        self._last_steps[step.worker] = now
        for worker, last_step in list(self._last_steps.items()):
            if now - last_step > self._lease_seconds:
                self._forget(worker, now, blame=True)
        if step.holding is not None:
            self._queues.reclaim(step.worker, now, blame=False, but=set(step.holding))

    def _forget(self, worker: str, now: float, *, blame: bool) -> None:
        self._queues.reclaim(worker, now, blame=blame)
        self._last_steps.pop(worker, None)
        self._sql.execute("DELETE FROM workers WHERE name = ?", (worker,))

    def _tell(self, step: Step, now: float) -> int:
        """Apply the step's changes to tables and tasks, and say how many URLs it finished."""
        queues = self._queues
        for table, name, value in step.puts:
            self._put(table, name, value)
        for url, record in step.known:
            if queues.mark_seen(url) and record:
                queues.keep_record(url, record)
        for url, record in step.records:
            queues.keep_record(url, record)
        for task in step.adds:
            if queues.mark_seen(task.url):
                queues.enqueue(task)
        for release in step.releases:
            queues.release(release, now)
        finished = sum(queues.settle(settlement) for settlement in step.settlements)
        for task in step.revisits:
            queues.mark_seen(task.url)
            queues.enqueue(task)
        for fingerprint, owner in step.disclaims:
            query = "DELETE FROM fingerprints WHERE fingerprint = ? AND owner = ?"
            self._sql.execute(query, (signed(fingerprint), signed(owner)))
        return finished

    def _ask(self, step: Step, now: float) -> Reply:
        queues = self._queues
        leases = queues.take(step.worker, step.take, now)
        next_host = queues.hosts.first()
        return Reply(
            leases=leases,
            owners=[self._claim(*claim) for claim in step.claims],
            counts=[self._count(count) for count in step.counts],
            values=[self._get(*entry) for entry in step.gets],
            seen=[self.has_seen(url) for url in step.lookups],
            queued=queues.hosts.queued,
            leased=len(queues.held),
            next_in=max(next_host.ready_at - now, 0.0) if next_host else None,
        )

    def _put(self, table: Table, name: str, value: bytes | None) -> None:
        self._sql.execute("DELETE FROM entries WHERE map = ? AND name = ?", (table, name))
        if value is not None:
            self._sql.execute("INSERT INTO entries VALUES (?, ?, ?)", (table, name, value))

    def _get(self, table: Table, name: str) -> bytes | None:
        query = "SELECT value FROM entries WHERE map = ? AND name = ?"
        row = self._sql.execute(query, (table, name)).fetchone()
        return bytes(row[0]) if row else None

    def _claim(self, fingerprint: int, owner: int) -> int:
        row = signed(fingerprint), signed(owner)
        if self._sql.execute("INSERT OR IGNORE INTO fingerprints VALUES (?, ?)", row).rowcount:
            return owner
        query = "SELECT owner FROM fingerprints WHERE fingerprint = ?"
        return unsigned(self._sql.execute(query, row[:1]).fetchone()[0])

    def _count(self, count: Count) -> int:
        row = self._sql.execute("SELECT value FROM counters WHERE name = ?", count[:1]).fetchone()
        before: int = row[0] if row else 0
        after = count.add + (0 if count.reset else before)
        if before and not after:
            self._sql.execute("DELETE FROM counters WHERE name = ?", count[:1])
        elif after != before:
            self._sql.execute("INSERT OR REPLACE INTO counters VALUES (?, ?)", (count.name, after))
        return after

    def _workers(self, now: float) -> list[WorkerStatus]:
        rows = self._rows(
            "SELECT name, (SELECT count(*) FROM tasks"
            f" WHERE state >= {RELEASED} AND worker = workers.name), finished, ?1 - seen_at"
            " FROM workers WHERE ?1 - seen_at <= ?2",
            now,
            self._lease_seconds,
        )
        return [WorkerStatus(*row) for row in rows]

    def _resumed_clock(self) -> float:
        """Between runs only the system's clock counts time. If it was set back, none has passed."""
        query = "SELECT name, value FROM counters WHERE name IN (?, ?)"
        stored: dict[str, float] = dict(self._rows(query, _LAST_STEP, _CLOCK_OFFSET))
        return max(time.time() + stored.get(_CLOCK_OFFSET, 0.0), stored.get(_LAST_STEP, 0.0))

    def _busiest_hosts(self, count: int, now: float) -> list[HostStatus]:
        rows = self._rows(
            f"SELECT host, sum(state = {QUEUED}) AS queued, sum(state = {CONNECTED}),"
            " max(coalesce((SELECT ready_at FROM hosts WHERE name = host), 0) - ?, 0.0)"
            " FROM tasks GROUP BY host HAVING queued ORDER BY queued DESC, host LIMIT ?",
            now,
            count,
        )
        return [HostStatus(*row) for row in rows]

    def _batches(self, columns: str, table: str, condition: str = "TRUE") -> Iterator[list[Any]]:
        """Rows that start with their key, read so that no query stays open in between."""
        query = f"SELECT key, {columns} FROM {table} WHERE key >= ? AND {condition} ORDER BY key"
        start = signed(0)
        while start < 2**63 and (rows := self._rows(f"{query} LIMIT {_BATCH}", start)):
            yield rows
            start = rows[-1][0] + 1

    def _rows(self, query: str, *parameters: object) -> list[Any]:
        with self._database.explaining_errors():
            return self._sql.execute(query, parameters).fetchall()
