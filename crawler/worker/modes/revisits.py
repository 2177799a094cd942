"""mode=watch: turns the frontier's records into revisits, at the rate of the budget."""

import json
import math
from collections import deque
from collections.abc import Iterator
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path

from numpy.typing import ArrayLike

from crawler.frontier.contract import Count, Frontier, Step, Table, Task
from crawler.frontier.records import WITNESS_REQUESTS, Kind, PageRecord
from crawler.policy.freshness import DAY, History, Outlook, Pages, Planner, RevisitSettings, outlook
from crawler.policy.freshness.hints import HintJudge
from indexlib.urls import site_of

_PLANNER = "planner"
_SETTINGS = "revisit-settings"

_CHECK_SECONDS = 2.0  # how often a worker shares its hints, and asks who plans
_RECORDS_PER_TICK = 20_000  # so that fetching goes on while a large crawl is read
_LEAST_PATIENCE = 60.0  # with a revisit that has been queued
_CATCH_UP_SECONDS = 1.0  # budget that was left unspent for longer than this is forfeited


class Revisitor:
    """Every watching worker has one. Only one of them plans, or each would spend the budget."""

    def __init__(
        self,
        frontier: Frontier,
        worker: str,
        settings: RevisitSettings,
        data: Path,
        by_importance: bool = False,
    ) -> None:
        self._frontier = frontier
        self._worker = worker
        self._settings = settings
        self._data = data
        self._by_importance = by_importance
        self._hints: dict[str, float] = {}
        self._check_at = self._ticked_at = -math.inf
        self._schedule: _Schedule | None = None

    def hint(self, url: str, modified_at: float) -> None:
        """A sitemap or a feed says when a page was modified."""
        self._hints[url] = modified_at

    def tick(self, now: float) -> tuple[list[Task], float]:
        """The revisits that are due, and when to call again."""
        if now < self._ticked_at:  # the clock was set back, so every planned time is wrong
            self._check_at, self._schedule = -math.inf, None
        self._ticked_at = now
        if now >= self._check_at:
            self._share_hints(now)
            if not self._is_planner():
                self._schedule = None
            elif self._schedule is None:
                ranked = self._data if self._by_importance else None
                self._schedule = _Schedule(self._frontier, self._worker, self._settings, ranked)
            self._check_at = now + _CHECK_SECONDS
        if self._schedule is None:
            return [], self._check_at
        tasks, next_at = self._schedule.tick(now)
        return tasks, min(next_at, self._check_at)

    def _share_hints(self, now: float) -> None:
        if self._hints:
            step = Step(self._worker)
            for url, modified_at in self._hints.items():
                step.puts.append((Table.HINTS, url, b"%f" % min(modified_at, now)))
            self._frontier.step(step)
            self._hints.clear()

    def _is_planner(self) -> bool:
        """Take the role if its holder is gone. Of two who do, one finds out at its next check."""
        step = Step(self._worker, gets=[(Table.CRAWL, _PLANNER)])
        planner = (self._frontier.step(step).values[0] or b"").decode()
        if planner == self._worker:
            return True
        if planner in (worker.name for worker in self._frontier.status(hosts=0).workers):
            # A worker that joined with no settings of its own may have to take over.
            if replace(self._settings, host_delay=0.0) == RevisitSettings():
                self._settings, self._by_importance = _last_settings(self._frontier)
            return False
        step.puts.append((Table.CRAWL, _PLANNER, self._worker.encode()))
        settings = json.dumps([asdict(self._settings), self._by_importance])
        step.puts.append((Table.CRAWL, _SETTINGS, settings.encode()))
        self._frontier.step(step)
        return True


class _Schedule:
    """The planning worker's rounds."""

    def __init__(
        self, frontier: Frontier, worker: str, settings: RevisitSettings, ranked_data: Path | None
    ) -> None:
        self._frontier = frontier
        self._worker = worker
        self._settings = settings
        self._ranked_data = ranked_data
        self._planner = Planner(settings)
        self._judge = HintJudge()
        self._due: deque[tuple[float, str, bytes]] = deque()
        self._sent: dict[str, tuple[bytes, float]] = {}  # URL -> its record then, and the time
        self._last_slot = -math.inf
        self._witness_requests: int | None = None
        self._began_at = math.inf
        self._plan_at = -math.inf
        self._scan: tuple[Iterator[tuple[str, bytes]], dict[str, bytes]] | None = None

    def tick(self, now: float) -> tuple[list[Task], float]:
        tasks = self._take_due(now)
        if not tasks and now >= self._plan_at and (records := self._read_on()) is not None:
            self._plan(records, now)
            tasks = self._take_due(now)
        return tasks, min(self._due[0][0] if self._due else math.inf, self._plan_at)

    def _take_due(self, now: float) -> list[Task]:
        tasks = []
        while self._due and self._due[0][0] <= now:
            self._last_slot, url, record = self._due.popleft()
            self._sent[url] = record, now
            tasks.append(PageRecord.decode(record).revisit(url))
        return tasks

    def _read_on(self) -> dict[str, bytes] | None:
        """Read some more records, and give them all once they are all read."""
        # An outage ends the scan, which then starts afresh.
        (source, records), self._scan = self._scan or (self._frontier.records(), {}), None
        batch = list(islice(source, _RECORDS_PER_TICK))
        records.update(batch)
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
        )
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
        self._plan_at = min(max(planned.ends_at, now + 0.1), now + max(age, 1.0))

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
        since = now - max(self._settings.mean_interval(len(records)), _LEAST_PATIENCE)
        self._sent = {
            url: (record, sent_at)
            for url, (record, sent_at) in self._sent.items()
            if records.get(url) == record and sent_at > since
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


def crawl_outlook(frontier: Frontier, now: float) -> Outlook:
    """The freshness of a crawl's pages, under the policy and budget it was last watched with."""
    histories, hosts = [], []
    for url, encoded in frontier.records():
        record = PageRecord.decode(encoded)
        if record.kind == Kind.PAGE and (record.is_page or record.history.gone_at):
            histories.append(PageRecord.history_bytes(encoded))
            hosts.append(site_of(url))
    settings, _ = _last_settings(frontier)
    return outlook(Pages.of(histories, hosts), settings, now)


def _last_settings(frontier: Frontier) -> tuple[RevisitSettings, bool]:
    """The latest planner's, and whether it weighted pages by importance."""
    fields, by_importance = json.loads(frontier.table(Table.CRAWL).get(_SETTINGS, b"[{}, false]"))
    return RevisitSettings(**fields), by_importance
