"""The frontier contract, kept by Redis."""

import logging
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, Self

from redis.exceptions import NoScriptError
from scrapy_redis import defaults

from crawler.frontier.contract import (
    NEEDS_REBUILD,
    Frontier,
    FrontierAwayError,
    FrontierOptions,
    Reply,
    Status,
    Step,
    Table,
    Task,
)
from crawler.frontier.shared import wire
from crawler.frontier.shared.clock import FrontierClock
from crawler.frontier.shared.scripts import script
from crawler.frontier.shared.server import LostKeyError, Server
from indexlib.errors import FreshdexError, UsageError
from indexlib.storage.store import refuse_newer

FORMAT_VERSION = 2

_BATCH = 1000  # of a long job, so that Redis keeps serving the other workers
_LONGEST_LIST = 10_000  # in one script
_LEAST_QUIET_SECONDS = 2.0  # after Redis restarts

logger = logging.getLogger(__name__)


class SharedFrontier(Frontier):
    def __init__(self, options: FrontierOptions, settings: Mapping[str, Any]) -> None:
        if not re.fullmatch(r"[\w.-]+", options.name):
            raise UsageError(f"The crawl name {options.name!r} may only have letters, digits, .-_")
        self._options = options
        self._server = Server(settings)
        self.client = self._server.client
        self._prefix = f"freshdex:{options.name}:"
        template = settings.get("REDIS_START_URLS_KEY") or defaults.START_URLS_KEY
        self._start_urls_key = str(template).replace("%(name)s", options.name)
        delay = float(settings.get("DOWNLOAD_DELAY") or 0)
        self._quiet_time = wire.microseconds(max(delay, _LEAST_QUIET_SECONDS))
        self._lease_time = wire.microseconds(options.lease_seconds)
        self._clock = FrontierClock()
        self._serial = 0
        self._begun_at: int | None = None

    @classmethod
    def open(cls, options: FrontierOptions, settings: dict[str, object]) -> Self:
        frontier = cls(options, settings)
        try:
            frontier._check_server()
        except FrontierAwayError as error:
            # At the start a wrong address is likelier than an outage, so nobody waits for it.
            raise FreshdexError(
                f"{error} Check REDIS_URL (rediss:// if it uses TLS), and that Redis is running."
            ) from None
        return frontier

    def now(self) -> float:
        return self._clock.now()

    def step(self, step: Step) -> Reply:
        *_, reply = map(self._apply, _in_parts(step))
        return reply

    def leave(self, worker: str) -> None:
        self._run("leave", worker=worker)

    def wake(self) -> int:
        return sum(iter(lambda: int(self._run("wake", most=_BATCH)), 0))

    def rerank(self, priorities: Callable[[Sequence[Task]], Sequence[int]]) -> Iterator[int]:
        entries = self._queued_entries()
        while batch := list(islice(entries, _BATCH)):
            tasks = [wire.queued_task(entry, place) for _, entry, place in batch]
            moved = [
                (host, entry, int(new))
                for (host, entry, _), task, new in zip(batch, tasks, priorities(tasks), strict=True)
                if new != task.priority
            ]
            self._run("rerank", entries=moved)
            yield len(moved)

    def records(self) -> Iterator[tuple[str, bytes]]:
        return self._fields("records")

    def table(self, table: Table) -> dict[str, bytes]:
        return dict(self.entries(table))

    def entries(self, table: Table) -> Iterator[tuple[str, bytes]]:
        return self._fields(f"table:{table}")

    def has_seen(self, url: str) -> bool:
        return bool(self._run("has_seen", id=wire.url_id(url)))

    def status(self, hosts: int = 10) -> Status:
        return wire.status_reply(self._run("status", hosts=hosts))

    def forget(self) -> None:
        """Delete this crawl's keys, and no others."""
        with self._server.explaining():
            keys = self.client.scan_iter(f"{self._prefix}*", count=_BATCH)
            while batch := list(islice(keys, _BATCH)):
                self.client.unlink(*batch)
        self._begun_at = None

    def close(self) -> None:
        self.client.close()

    def _apply(self, step: Step) -> Reply:
        self._serial = max(self._serial + 1, time.time_ns() // 1000)
        answer = self._run(
            "step",
            serial=self._serial,
            begun_at=self._begun_at or False,
            lease_time=self._lease_time,
            **wire.step_request(step),
        )
        if not answer:
            # Told as an outage, after which a worker doubts what it remembers.
            self._resume()
            self._begun_at = None
            raise FrontierAwayError(f"Redis at {self._server.address} has lost the crawl.")
        self._begun_at, now, reply = answer
        self._clock.observe(now)
        return wire.step_reply(reply)

    def _check_server(self) -> None:
        with self._server.explaining():
            stored = self.client.hget(f"{self._prefix}meta", "format")
            where = f"The crawl {self._options.name!r} in Redis at {self._server.address}"
            refuse_newer(where, int(stored or 0), FORMAT_VERSION)
            self._resume()
            for risk in [] if self._options.read_only else self._server.risks():
                logger.warning(risk)

    def _resume(self) -> None:
        if self._options.read_only:
            return
        try:
            self._try_to_resume()
        except LostKeyError:
            self._repair()
            self._try_to_resume()

    def _try_to_resume(self) -> None:
        with self._server.explaining():
            server = str(self._server.info().get("run_id", ""))
        now = self._send(
            "resume",
            server=server,
            was_connected=self._serial > 0,
            lease_time=self._lease_time,
            quiet_time=self._quiet_time,
        )
        self._clock.observe(now)

    def _repair(self) -> None:
        if self._send("repair", rebuild_entry=NEEDS_REBUILD, quiet_time=self._quiet_time):
            logger.warning(
                "A key of the crawl was deleted or evicted from Redis. Its seeds and rules are "
                "kept. If a seed that was just pushed is not crawled, push it again."
            )

    def _run(self, name: str, **request: object) -> Any:
        """Run a script that Redis has cached. A lost key is repaired, and raised as an outage."""
        try:
            with self._server.explaining():
                try:
                    answer = self.client.evalsha(script(name).sha, *self._arguments(request))
                except NoScriptError:
                    # Redis forgets its scripts when it restarts, which is how a restart shows.
                    self._resume()
                    return self._send(name, **request)
        except LostKeyError:
            self._repair()
            raise
        return wire.unpack(answer)

    def _send(self, name: str, **request: object) -> Any:
        """Run a script by sending its source."""
        with self._server.explaining():
            return wire.unpack(self.client.eval(script(name).source, *self._arguments(request)))

    def _arguments(self, request: dict[str, object]) -> tuple[int, str, str, bytes]:
        common = {"format": FORMAT_VERSION, "expected_time": self._clock.expected() or False}
        return 2, self._prefix, self._start_urls_key, wire.pack(request | common)

    def _fields(self, name: str) -> Iterator[tuple[str, bytes]]:
        with self._server.explaining():
            for field, value in self.client.hscan_iter(self._prefix + name, count=_BATCH):
                yield field.decode(), value

    def _queued_entries(self) -> Iterator[tuple[bytes, bytes, float]]:
        client, queues = self.client, f"{self._prefix}queue:".encode()
        with self._server.explaining():
            for host, _ in client.zscan_iter(f"{self._prefix}busiest", count=_BATCH):
                for entry, place in client.zscan_iter(queues + host, count=_BATCH):
                    yield host, entry, place


def _in_parts(step: Step) -> Iterator[Step]:
    """A huge seed list or sitemap goes ahead in parts, or its script would outlast the timeout.

    These fields come first in a step and are harmless to repeat, so the outcome is the same.
    """
    for name in ("puts", "known", "adds"):
        if max(len(step.puts), len(step.known), len(step.adds)) <= _LONGEST_LIST:
            break
        items, nothing = getattr(step, name), Step(step.worker, step.holding)
        for start in range(0, len(items), _LONGEST_LIST):
            yield replace(nothing, **{name: items[start : start + _LONGEST_LIST]})
        step = replace(step, **{name: items[:0]})
    yield step
