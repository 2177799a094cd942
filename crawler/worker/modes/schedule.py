"""The planning worker's rounds: which records become revisits, and when."""

import logging
import math
from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from crawler.frontier.contract import Count, Frontier, Step, Table, Task
from crawler.frontier.records import WITNESS_REQUESTS, PageRecord
from crawler.policy.freshness import DAY, History, Pages, Planner, RevisitSettings
from crawler.policy.freshness.deadlines import due_times, on_overloaded_hosts, visits_per_second
from crawler.policy.freshness.hints import HintJudge
from indexlib.urls import site_of

logger = logging.getLogger(__name__)

_RECORDS_PER_TICK = 20_000  # so that fetching goes on while a large crawl is read
_LEAST_PATIENCE = 60.0  # with a revisit that has been queued
_CATCH_UP_SECONDS = 1.0  # budget that was left unspent for longer than this is forfeited
_PLANS_PER_DEADLINE = 4
_SHORTEST_PLAN = 0.1


class Terms(NamedTuple):
    """What a page's source says about revisiting it."""

    source: str
    longest_wait: float
    host_delay: float


TermsOf = Callable[[str, PageRecord], Terms | None]  # None if the rules leave the page out


class Schedule:
    """The planner spends the budget. Unless that is fixed, sources' deadlines are met besides."""

    def __init__(
        self,
        frontier: Frontier,
        worker: str,
        settings: RevisitSettings,
        terms_of: TermsOf,
        ranked_data: Path | None,
    ) -> None:
        self._frontier = frontier
        self._worker = worker
        self._settings = settings
        self._terms_of = terms_of
        self._terms: dict[str, Terms] = {}  # of the pages that count
        self._warned: set[str] = set()
        self._ranked_data = ranked_data
        self._planner = Planner(settings)
        self._judge = HintJudge()
        self._due: deque[tuple[float, str, bytes]] = deque()
        self._deadlines: deque[tuple[float, str, bytes]] = deque()
        self._sent: dict[str, tuple[bytes, float]] = {}  # URL -> its record then, and the time
        self._last_slot = -math.inf
        self._witness_requests: int | None = None
        self._began_at = math.inf
        self._plan_at = -math.inf
        self._scan: tuple[Iterator[tuple[str, bytes]], dict[str, bytes]] | None = None

    def tick(self, now: float) -> tuple[list[Task], float]:
        tasks = self._take_due(now)
        if now >= self._plan_at and (records := self._read_on()) is not None:
            self._plan(records, now)
            tasks += self._take_due(now)
        next_times = [queue[0][0] for queue in (self._due, self._deadlines) if queue]
        return tasks, min([*next_times, self._plan_at])

    def _take_due(self, now: float) -> list[Task]:
        tasks = []
        for queue in (self._deadlines, self._due):
            while queue and queue[0][0] <= now:
                due, url, record = queue.popleft()
                self._last_slot = due if queue is self._due else self._last_slot
                self._sent[url] = record, now
                tasks.append(PageRecord.decode(record).revisit(url))
        return tasks

    def _read_on(self) -> dict[str, bytes] | None:
        """Read some more records, and give them all once they are all read."""
        # An outage ends the scan, which then starts afresh.
        (source, records), self._scan = self._scan or (self._frontier.records(), {}), None
        batch = list(islice(source, _RECORDS_PER_TICK))
        for url, record in batch:
            if terms := self._terms.get(url) or self._terms_of(url, PageRecord.decode(record)):
                self._terms[url], records[url] = terms, record
        if len(batch) < _RECORDS_PER_TICK:
            return records
        self._scan = source, records
        return None

    def _plan(self, records: dict[str, bytes], now: float) -> None:
        urls = list(records)
        queued, hinted = self._still_queued(records, now), self._hinted(records)
        pages = Pages.of(
            [PageRecord.history_bytes(record) for record in records.values()],
            [site_of(url) for url in urls],
            importance=self._importance(urls),
            queued=[url in queued for url in urls],
            hinted=[url in hinted for url in urls],
            longest_wait=[self._terms[url].longest_wait for url in urls],
            host_delay=[self._terms[url].host_delay for url in urls],
        )
        self._warn_of_missed_deadlines(pages, urls, now)
        # A deadline of a day or less gives a page all the visits that the default budget would.
        is_planned = (pages.longest_wait > DAY) | bool(self._settings.budget)
        rows = np.flatnonzero(is_planned)
        self._plan_round(pages.take(rows), [urls[row] for row in rows], records, now)
        shortest = pages.longest_wait.min(initial=math.inf) / _PLANS_PER_DEADLINE
        self._plan_at = min(self._plan_at, now + max(shortest, _SHORTEST_PLAN))
        if not self._settings.budget:
            rows = np.flatnonzero(np.isfinite(pages.longest_wait) & ~pages.queued)
            self._plan_deadlines(pages.take(rows), [urls[row] for row in rows], records, now)

    def _plan_deadlines(
        self, pages: Pages, urls: list[str], records: dict[str, bytes], now: float
    ) -> None:
        due = due_times(pages, now)
        if longest := self._settings.longest_interval:
            due = np.minimum(due, pages.history["tried_at"] + longest)
        due[pages.hinted & (pages.longest_wait <= DAY)] = now
        # Reading the records for the next plan takes time too.
        soon = np.flatnonzero(due < 2 * self._plan_at - now)
        rows = soon[np.argsort(due[soon], kind="stable")].tolist()
        self._deadlines = deque((float(due[row]), urls[row], records[urls[row]]) for row in rows)

    def _warn_of_missed_deadlines(self, pages: Pages, urls: list[str], now: float) -> None:
        """Once for each source. A Crawl-delay or a slow host shows only in revisits that wait."""
        needed, budget = DAY * float(visits_per_second(pages).sum()), self._settings.budget
        is_late = on_overloaded_hosts(pages)
        cause = "its host can't be asked that often. Lower `delay` if the site allows it"
        if budget and needed > budget:
            is_late = np.isfinite(pages.longest_wait)
            cause = f"REVISIT_BUDGET is too small. Set it to at least {math.ceil(needed)}"
        for row in np.flatnonzero(pages.queued & np.isfinite(pages.longest_wait)).tolist():
            is_late[row] |= now - self._sent[urls[row]][1] > pages.longest_wait[row]
        late = {self._terms[urls[row]].source for row in np.flatnonzero(is_late).tolist()}
        for name in sorted(late - self._warned):
            logger.warning(
                "Pages of the source %s wait longer than its `revisit`: %s, or raise `revisit`.",
                name,
                cause,
            )
        self._warned |= late

    def _plan_round(
        self, pages: Pages, urls: list[str], records: dict[str, bytes], now: float
    ) -> None:
        if now < self._began_at:
            self._began_at = now
            self._last_slot = float(pages.history["tried_at"].max()) if urls else now
            self._last_slot = min(self._last_slot, now)
        spacing = DAY / self._settings.daily_budget(self._planner.followed(pages))
        if witnesses := self._new_witness_requests():  # they are paid for out of the budget
            self._last_slot = max(self._last_slot, now - _CATCH_UP_SECONDS) + witnesses * spacing
        next_slot = self._last_slot + spacing
        planned = self._planner.plan(pages, max(next_slot, now - _CATCH_UP_SECONDS))
        chosen = zip(planned.due.tolist(), planned.pages.tolist(), strict=True)
        self._due = deque((due, urls[row], records[urls[row]]) for due, row in chosen)
        # A young crawl grows fast, so no plan is kept for longer than the watch has run.
        age = now - self._began_at
        self._plan_at = min(max(planned.ends_at, now + _SHORTEST_PLAN), now + max(age, 1.0))

    def _new_witness_requests(self) -> int:
        (total,) = self._frontier.step(Step(self._worker, counts=[Count(WITNESS_REQUESTS)])).counts
        earlier, self._witness_requests = self._witness_requests, total
        return 0 if earlier is None else max(total - earlier, 0)

    def _importance(self, urls: list[str]) -> ArrayLike | None:
        if self._ranked_data is None:
            return None
        from indexlib.indexing.graph.ranks import load_ranks  # slow to import, and seldom needed

        ranks = load_ranks(self._ranked_data)
        return ranks.pagerank(urls) if ranks else None

    def _still_queued(self, records: dict[str, bytes], now: float) -> set[str]:
        """A revisit is under way until its record changes, or has surely come to nothing."""
        patience = self._settings.mean_interval(len(records))
        self._sent = {
            url: (record, sent_at)
            for url, (record, sent_at) in self._sent.items()
            if records.get(url) == record
            and now - sent_at
            < max(min(patience, 2 * self._terms[url].longest_wait), _LEAST_PATIENCE)
        }
        return set(self._sent)

    def _hinted(self, records: dict[str, bytes]) -> set[str]:
        """The pages with a hint worth following. The other hints are deleted."""
        hinted, step = set(), Step(self._worker)
        for url, modified_at in self._frontier.table(Table.HINTS).items():
            record = records.get(url)
            history = History.from_bytes(PageRecord.history_bytes(record)) if record else None
            if history and self._judge.believes(url, float(modified_at), history):
                hinted.add(url)
            else:
                step.puts.append((Table.HINTS, url, None))
        if step.puts:
            self._frontier.step(step)
        return hinted
