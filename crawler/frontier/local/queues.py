"""The tasks of the embedded frontier, from being added to being settled."""

import itertools
import sqlite3
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from crawler.frontier.contract import Fate, Lease, Release, Settlement, Task
from crawler.frontier.local.database import CONNECTED, PARKED, QUEUED, RELEASED, signed
from crawler.frontier.local.hosts import Host, Hosts
from indexlib.urls import document_key, site_of


@dataclass(slots=True)
class _Held:
    key: int
    host: str
    worker: str
    is_connected: bool = True


def key_of(url: str) -> int:
    return signed(document_key(url))


class Queues:
    """Call each method within a transaction, and `hosts.save()` before it commits."""

    def __init__(self, sql: sqlite3.Connection, now: float) -> None:
        self._sql = sql
        self._reclaim_from_last_process(now)
        self.hosts = Hosts(sql)
        self.held: dict[int, _Held] = {}
        (last_turn,) = sql.execute("SELECT coalesce(max(turn), 0) FROM tasks").fetchone()
        self._turns = itertools.count(last_turn + 1)

    def mark_seen(self, url: str) -> bool:
        """Say whether the URL is new."""
        added = self._sql.execute("INSERT OR IGNORE INTO seen VALUES (?)", (key_of(url),))
        return added.rowcount > 0

    def keep_record(self, url: str, record: bytes) -> None:
        row = key_of(url), url, record
        self._sql.execute("INSERT OR REPLACE INTO records VALUES (?, ?, ?)", row)

    def enqueue(self, task: Task) -> None:
        """Queue a task, unless its URL is queued, leased or parked."""
        host = site_of(task.url)
        added = self._sql.execute(
            "INSERT OR IGNORE INTO tasks (key, host, turn, url, priority, note)"
            " VALUES (?, ?, ?, ?, ?, ?)",
            (key_of(task.url), host, next(self._turns), *task),
        )
        self.hosts.add_queued(self.hosts[host], added.rowcount)

    def take(self, worker: str, wanted: int, now: float) -> list[Lease]:
        leases: list[Lease] = []
        while len(leases) < wanted and (host := self.hosts.first()) and host.ready_at <= now:
            leases.append(self._lease(worker, host))
            host.ready_at = now  # behind the other ready hosts
        return leases

    def release(self, release: Release, now: float) -> None:
        host = self.hosts[site_of(release.lease.task.url)]
        self.hosts.hold(host, now + release.wait)
        held = self.held.get(release.lease.token)
        if held is None or not held.is_connected:
            return
        host.connections = release.connections or host.connections
        host.delay = host.delay if release.delay is None else release.delay
        host.pace = host.pace if release.pace is None else release.pace
        self._disconnect(held)
        self._sql.execute(f"UPDATE tasks SET state = {RELEASED} WHERE key = ?", (held.key,))

    def settle(self, settlement: Settlement) -> bool:
        """Say whether this finished a URL."""
        held = self.held.pop(settlement.lease.token, None)
        if held is None:
            return False
        self._disconnect(held)
        task = settlement.task or settlement.lease.task
        if settlement.record is not None:
            self.keep_record(task.url, settlement.record)
        if settlement.fate is Fate.FINISHED:
            self._sql.execute("DELETE FROM tasks WHERE key = ?", (held.key,))
            return True
        state = QUEUED if settlement.fate is Fate.REQUEUED else PARKED
        self._sql.execute(
            "UPDATE tasks SET state = ?, priority = ?, note = ?, turn = ? WHERE key = ?",
            (state, task.priority, task.note, next(self._turns), held.key),
        )
        self.hosts.add_queued(self.hosts[held.host], state == QUEUED)
        return False

    def reclaim(
        self, worker: str, now: float, *, blame: bool, but: Collection[int] = frozenset()
    ) -> None:
        """Put a worker's leases back where they were."""
        for token, held in list(self.held.items()):
            if held.worker != worker or token in but:
                continue
            del self.held[token]
            host = self.hosts[held.host]
            self._sql.execute(
                f"UPDATE tasks SET state = {QUEUED}, deaths = deaths + ? WHERE key = ?",
                (blame and held.is_connected, held.key),
            )
            if held.is_connected:
                self.hosts.hold(host, now + host.delay)
            self._disconnect(held)
            self.hosts.add_queued(host, 1)

    def wake(self) -> int:
        by_host = f"SELECT host, count(*) FROM tasks WHERE state = {PARKED} GROUP BY host"
        for name, parked in self._sql.execute(by_host).fetchall():
            self.hosts.add_queued(self.hosts[name], parked)
        woken = self._sql.execute(f"UPDATE tasks SET state = {QUEUED} WHERE state = {PARKED}")
        return woken.rowcount

    def reprioritise(self, by_key: Mapping[int, int]) -> None:
        changes = ((int(priority), key) for key, priority in by_key.items())
        self._sql.executemany("UPDATE tasks SET priority = ? WHERE key = ?", changes)

    def _lease(self, worker: str, host: Host) -> Lease:
        key, url, priority, note, deaths, record = self._sql.execute(
            "SELECT key, url, priority, note, deaths,"
            " (SELECT record FROM records WHERE records.key = tasks.key)"
            f" FROM tasks WHERE state = {QUEUED} AND host = ? ORDER BY priority, turn LIMIT 1",
            (host.name,),
        ).fetchone()
        self._sql.execute(
            f"UPDATE tasks SET state = {CONNECTED}, worker = ? WHERE key = ?", (worker, key)
        )
        host.in_use += 1
        self.hosts.add_queued(host, -1)
        token = next(self._turns)
        self.held[token] = _Held(key, host.name, worker)
        return Lease(token, Task(url, priority, note), deaths, host.pace, record or b"")

    def _disconnect(self, held: _Held) -> None:
        if held.is_connected:
            held.is_connected = False
            host = self.hosts[held.host]
            host.in_use -= 1
            self.hosts.offer(host)

    def _reclaim_from_last_process(self, now: float) -> None:
        """The file's lock shows that whoever holds leases is dead: no need to wait them out."""
        self._sql.execute(
            "UPDATE hosts SET ready_at = max(ready_at, ? + delay)"
            f" WHERE name IN (SELECT host FROM tasks WHERE state = {CONNECTED})",
            (now,),
        )
        self._sql.execute(
            f"UPDATE tasks SET deaths = deaths + (state = {CONNECTED}), state = {QUEUED}"
            f" WHERE state >= {RELEASED}"
        )
        self._sql.execute("DELETE FROM workers")
