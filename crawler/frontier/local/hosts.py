"""Mercator's back end: a clock for each host, and a heap that says whose turn is next."""

import heapq
import sqlite3
from dataclasses import dataclass

from crawler.frontier.local.database import QUEUED


@dataclass(slots=True, eq=False)
class Host:
    name: str
    ready_at: float = 0.0
    connections: int = 1
    delay: float = 0.0
    pace: bytes = b""
    queued: int = 0
    in_use: int = 0
    is_in_heap: bool = False

    @property
    def has_work(self) -> bool:
        return self.queued > 0 and self.in_use < self.connections


class Hosts:
    def __init__(self, sql: sqlite3.Connection) -> None:
        self._sql = sql
        self._hosts: dict[str, Host] = {}
        self._heap: list[tuple[float, str]] = []
        self._unsaved: set[Host] = set()
        self.queued = 0
        lengths = f"SELECT host, count(*) FROM tasks WHERE state = {QUEUED} GROUP BY host"
        for name, queued in sql.execute(lengths).fetchall():
            self.add_queued(self[name], queued)

    def __getitem__(self, name: str) -> Host:
        host = self._hosts.get(name)
        if host is None:
            row = self._sql.execute("SELECT * FROM hosts WHERE name = ?", (name,)).fetchone()
            host = self._hosts[name] = Host(*row) if row else Host(name)
        return host

    def add_queued(self, host: Host, count: int) -> None:
        host.queued += count
        self.queued += count
        self.offer(host)

    def hold(self, host: Host, until: float) -> None:
        host.ready_at = max(host.ready_at, until)
        self._unsaved.add(host)

    def offer(self, host: Host) -> None:
        """Put a host in line, if it has work and isn't there."""
        if host.has_work and not host.is_in_heap:
            host.is_in_heap = True
            heapq.heappush(self._heap, (host.ready_at, host.name))

    def first(self) -> Host | None:
        """The host with work whose clock is earliest."""
        while self._heap:
            ready_at, name = self._heap[0]
            host = self._hosts[name]
            if host.has_work and ready_at == host.ready_at:
                return host
            heapq.heappop(self._heap)
            host.is_in_heap = False
            self.offer(host)
        return None

    def save(self) -> None:
        self._sql.executemany(
            "INSERT OR REPLACE INTO hosts VALUES (?, ?, ?, ?, ?)",
            [(h.name, h.ready_at, h.connections, h.delay, h.pace) for h in self._unsaved],
        )
        for host in self._unsaved:
            if not host.queued and not host.in_use and not host.is_in_heap:
                del self._hosts[host.name]
        self._unsaved.clear()
