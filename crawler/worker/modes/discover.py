"""mode=discover, on which the other modes build: fetch what is not yet fetched, then end."""

import math
import time
from collections.abc import Iterator
from itertools import islice

from crawler.config.options import Options
from crawler.frontier.contract import Step, Table, Task
from crawler.frontier.definition import Definition
from crawler.frontier.records import PageRecord, UrlMeta
from crawler.worker.frontier_client import FrontierClient
from crawler.worker.modes.reranking import Reranker
from crawler.worker.modes.slices import BETWEEN_SLICES
from crawler.worker.requests import clear_requests, requested_refreshes
from crawler.worker.throttle import Throttle
from indexlib.corpus import erased
from indexlib.storage import open_store
from indexlib.takedowns.log import Takedowns
from indexlib.urls import canonical_url

# An entry of Table.CRAWL: when the refresh began that has not ended yet.
REFRESH_BEGAN = "refresh"

BATCH = 10_000  # revisits in one step

_RECORDS_PER_TICK = 500
_UPKEEP_SECONDS = 2.0


class Discover:
    ends = True
    """Whether the crawl ends once the frontier is empty."""

    def __init__(
        self,
        options: Options,
        definition: Definition,
        client: FrontierClient,
        throttle: Throttle,
        takedowns: Takedowns,
        started_run: bool,
    ) -> None:
        self._options = options
        self._definition = definition
        self._client = client
        self._throttle = throttle
        self._takedowns = takedowns
        self._started_run = started_run
        self._store = open_store(options.data)
        self._upkeep_at = -math.inf
        self._reranker = Reranker(client.frontier, client.worker, self._store)
        self._refreshing: Iterator[bool] | None = None
        self._erased_state: object = None  # the list and the rules, when they were last compared

    def start(self) -> None:
        """Called when the worker has joined, and again after the frontier was rebuilt."""
        if self._started_run:
            self._client.frontier.wake()

    def tick(self) -> float:
        """Called before each step of the frontier. Returns the seconds until it needs the next."""
        now = time.monotonic()
        if now >= self._upkeep_at:
            self._queue_restored()
            self._queue_erased()
            self._refreshing = self._refreshing or self._queue_requested()
            # A crawl that ends may be short, so its first URLs are in order too.
            if self._started_run and self.ends and self._upkeep_at == -math.inf:
                self._reranker.rerank_at_once()
            self._upkeep_at = now + _UPKEEP_SECONDS
        pause = self._reranker.tick(now) if self._started_run else math.inf
        # An outage of the frontier ends the reading, which starts afresh at the next upkeep.
        if self._refreshing and next(self._refreshing, False):
            return BETWEEN_SLICES
        self._refreshing = None
        return min(pause, self._upkeep_at - now)

    def replan(self) -> None:
        """Called when the sources have changed."""

    def hint(self, url: str, modified_at: float) -> None:
        """Called when a sitemap or a feed says when a page was modified."""

    def finish(self) -> None:
        """Called when the frontier is empty and the crawl ends."""
        self._client.pending.puts.append((Table.CRAWL, REFRESH_BEGAN, None))

    def _queue_restored(self) -> None:
        """Pages that were purged and then restored are fetched and stored, even if unchanged."""
        takedowns = self._takedowns
        if takedowns.has_changed():
            takedowns.reload()
        if not (restored := takedowns.to_refetch):
            return
        schemes = tuple(f"{scheme}:" for scheme in self._options.schemes)
        urls = [url for url in restored if url.startswith(schemes) and canonical_url(url) == url]
        tasks = [UrlMeta(depth=1, afresh=True).task(url)._replace(priority=1) for url in urls]
        self._client.frontier.step(Step(self._client.worker, revisits=tasks))
        takedowns.mark_refetched(restored)

    def _queue_erased(self) -> None:
        """Fetch the pages that were excluded and purged, once the rules let them in again."""
        definition, worker = self._definition, self._client.worker
        state = (self._store.list(erased.FOLDER), definition.sources, len(definition.roots))
        if state == self._erased_state:
            return

        def meta(page: erased.ErasedPage) -> UrlMeta:
            return UrlMeta(page.depth, page.seed, afresh=True)

        def fetch(pages: list[erased.ErasedPage]) -> None:
            for start in range(0, len(pages), BATCH):
                tasks = [meta(page).task(page.url) for page in pages[start : start + BATCH]]
                self._client.frontier.step(Step(worker, revisits=tasks))

        erased.hand_over(self._store, lambda p: not definition.refusal(p.url, meta(p)), fetch)
        self._erased_state = state

    def _queue_requested(self) -> Iterator[bool]:
        """Revisit the sources that another process has asked for. A watch does it in slices."""
        definition, frontier = self._definition, self._client.frontier
        if not (names := requested_refreshes(self._store) & definition.sources.keys()):
            return
        records = frontier.records()
        while batch := list(islice(records, _RECORDS_PER_TICK)):
            step = Step(self._client.worker)
            for url, encoded in batch:
                record = PageRecord.decode(encoded)
                if (source := definition.source_of(url, record)) and source.name in names:
                    step.revisits.append(self._revisit_now(url, record))
            frontier.step(step)
            if len(batch) == _RECORDS_PER_TICK and not self.ends:
                yield True
        frontier.wake()  # a URL that has never been answered has no record
        clear_requests(self._store, names)

    def _revisit_now(self, url: str, record: PageRecord) -> Task:
        return record.revisit(url, priority=int(url not in self._definition.scope.seeds))
