"""What each mode adds to fetching whatever is queued."""

import math
import time
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from numpy import float64
from numpy.typing import NDArray

from crawler.frontier.contract import Step, Table, Task
from crawler.policy.freshness import DAY
from crawler.policy.politeness import REST
from crawler.records import FIRST_UNRANKED, Note, PageRecord
from indexlib.storage.store import open_store
from indexlib.urls import canonical_url
from indexlib.versions.opening import current_name

if TYPE_CHECKING:
    from crawler.worker.crawl import Crawl

_REFRESH = "refresh"  # when the refresh began that has not ended yet
_BATCH = 10_000
_UPKEEP_SECONDS = 2.0
_CLOCK_SKEW_SECONDS = 60.0  # between workers
_RERANK_SECONDS = 60.0
_FIRST_RANKED = 2
_PRIORITIES_PER_HALVING = 3


class Discover:
    """Fetch what is not yet fetched, then end."""

    ends = True

    def __init__(self, crawl: "Crawl") -> None:
        self._crawl = crawl
        self._session = crawl.session
        self._store = open_store(crawl.options.data)
        self._upkeep_at = self._rerank_at = -math.inf
        self._ranked_by: str | None = None

    def start(self) -> None:
        if self._crawl.run.is_ours:
            self._session.frontier.wake()

    def tick(self, now: float) -> float:
        """Called before each step. Says when it needs the next, on the monotonic clock."""
        if now >= self._upkeep_at:
            self._queue_restored()
            if now >= self._rerank_at:
                self._rerank()
            self._upkeep_at = now + _UPKEEP_SECONDS
        return self._upkeep_at

    def hint(self, url: str, modified_at: float) -> None:
        """A sitemap or a feed says when a page was modified."""

    def finish(self) -> None:
        self._session.pending.puts.append((Table.CRAWL, _REFRESH, None))

    def _queue_restored(self) -> None:
        """Pages that were purged and then restored are fetched and stored whatever we knew."""
        takedowns = self._crawl.takedowns
        if takedowns.has_changed():
            takedowns.reload()
        if not (restored := takedowns.to_refetch):
            return
        schemes = tuple(f"{scheme}:" for scheme in self._crawl.options.schemes)
        urls = [url for url in restored if url.startswith(schemes) and canonical_url(url) == url]
        tasks = [Note(depth=1, afresh=True).task(url)._replace(priority=1) for url in urls]
        self._session.frontier.step(Step(self._session.worker, revisits=tasks))
        takedowns.mark_refetched(restored)

    def _rerank(self) -> None:
        """Best-linked first, by the latest build's PageRank."""
        started = time.monotonic()
        version = current_name(self._store) if self._crawl.run.is_ours else None
        if version != self._ranked_by and self._session.frontier.status(hosts=0).queued > 1:
            from indexlib.indexing.graph.ranks import load_ranks

            if ranks := load_ranks(self._store):
                self._session.frontier.rerank(
                    lambda tasks: _by_rank(tasks, ranks.pagerank(_urls(tasks), estimate=True))
                )
            self._ranked_by = version
        ended = time.monotonic()
        self._rerank_at = ended + max(_RERANK_SECONDS, 20 * (ended - started))


class Refresh(Discover):
    """Revisit every known URL once. A refresh that was cut short goes on, within a day."""

    def start(self) -> None:
        frontier, worker, now = self._session.frontier, self._session.worker, time.time()
        began_at = float(frontier.table(Table.CRAWL).get(_REFRESH, 0))
        if now - began_at > DAY:
            began_at = now
            frontier.step(Step(worker, puts=[(Table.CRAWL, _REFRESH, repr(now).encode())]))
        super().start()
        due = self._not_tried_since(began_at)
        while tasks := list(islice(due, _BATCH)):
            frontier.step(Step(worker, revisits=tasks))

    def _not_tried_since(self, moment: float) -> Iterator[Task]:
        for url, encoded in self._session.frontier.records():
            record = PageRecord.decode(encoded)
            # A visit in the future was made before the clock was set back.
            if not moment <= record.history.tried_at <= time.time() + _CLOCK_SKEW_SECONDS:
                yield record.revisit(url, priority=int(url not in self._crawl.definition.seeds))


class Watch(Discover):
    """Revisit by schedule, until stopped."""

    ends = False

    def __init__(self, crawl: "Crawl") -> None:
        from crawler.revisiting import Revisitor

        super().__init__(crawl)
        self._revisitor = Revisitor(
            crawl.session.frontier,
            crawl.session.worker,
            crawl.options.revisits,
            crawl.options.data,
            by_importance=crawl.crawler.settings.getbool("REVISIT_IMPORTANCE"),
        )
        self._revisit_at = -math.inf
        self._wake_every = 1.1 * REST
        self._wake_at = time.monotonic() + self._wake_every

    def tick(self, now: float) -> float:
        if now >= self._revisit_at:
            date = time.time()
            tasks, next_date = self._revisitor.tick(date)
            self._revisit_at = now + next_date - date
            self._session.pending.revisits += tasks
        if now >= self._wake_at:
            self._session.frontier.wake()
            self._wake_every = min(2 * self._wake_every, DAY / 4)
            self._wake_at = now + self._wake_every
        return min(super().tick(now), self._revisit_at)

    def hint(self, url: str, modified_at: float) -> None:
        self._revisitor.hint(url, modified_at)


class Walk(Discover):
    """All of its work is in WalkDiscovery, on a frontier of its own."""

    def tick(self, now: float) -> float:
        return math.inf


MODES = {"discover": Discover, "refresh": Refresh, "watch": Watch, "walk": Walk}


def _urls(tasks: Sequence[Task]) -> list[str]:
    return [task.url for task in tasks]


def _by_rank(tasks: Sequence[Task], ranks: NDArray[float64]) -> list[int]:
    """Seeds and revisits stay in front, and URLs with no rank stay behind."""
    return [
        min(_FIRST_RANKED - round(_PRIORITIES_PER_HALVING * math.log2(rank)), FIRST_UNRANKED - 1)
        if rank > 0 and task.priority >= _FIRST_RANKED
        else task.priority
        for task, rank in zip(tasks, ranks.clip(max=1).tolist(), strict=True)
    ]
