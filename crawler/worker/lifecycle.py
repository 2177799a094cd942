"""The life of one visit: lease, fetch, render, convert, store, release and acknowledge."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field

from crawler.frontier.contract import Fate, Lease
from crawler.frontier.definition import Definition
from crawler.outcomes import Outcome
from crawler.worker.discovery import Discovery
from crawler.worker.fetch_log import FetchLog
from crawler.worker.fetcher import Fetcher
from crawler.worker.outages.detector import Outages
from crawler.worker.pending_acks import PendingAcks
from crawler.worker.rendering.step import RenderStep
from crawler.worker.responses import ResponseReader
from crawler.worker.scraping import Scraping
from crawler.worker.throttle import Throttle
from crawler.worker.visit import Download, Requeue, Visit, VisitResult
from pipelines.batching import wait_for_batch

_FIRST_RETRY_PAUSE, _LONGEST_RETRY_PAUSE = 0.1, 2.0


@dataclass
class Lifecycle:
    """Owns each visit. However one ends, its host is released and its lease is accounted for."""

    definition: Definition
    throttle: Throttle
    fetcher: Fetcher
    rendering: RenderStep
    reader: ResponseReader
    discovery: Discovery
    scraping: Scraping
    outages: Outages
    fetch_log: FetchLog
    acks: PendingAcks
    on_error: Callable[[Exception], None]  # for one that ends the crawl, such as a full disk
    tasks: set[asyncio.Task[None]] = field(default_factory=set)

    def lease(self, lease: Lease, epoch: int) -> Visit:
        """Take charge of a lease. Pass the visit to `start` or to `requeue`."""
        visit = Visit.of(lease, epoch)
        visit.meta = self.definition.current_meta(visit.url, visit.meta, visit.record)
        visit.owner = self.definition.owner(visit.url, visit.meta)
        self.throttle.acquire(visit)
        self.acks.open(visit)
        return visit

    def start(self, visit: Visit) -> None:
        task = asyncio.create_task(self.run(visit))
        self.tasks.add(task)
        task.add_done_callback(self.tasks.discard)

    def requeue(self, visit: Visit) -> None:
        self.throttle.release(visit)
        self.acks.requeue(visit)

    async def run(self, visit: Visit) -> None:
        try:
            await self.rendering.prepare(visit)
            download = await self.fetcher.fetch_page(visit)
            # Scrapy runs the spider middlewares, `_convert` and the item pipelines, which store.
            result, stored_rows = await self.scraping.scrape(download, self._convert)
            self.throttle.release(visit, _pause_after(visit, result))
            self.fetch_log.add_visit(download, result)
            if result.record and result.fate is Fate.FINISHED:
                self.outages.note(visit, result.record)
            self.acks.acknowledge(visit, result, once_durable=stored_rows)
            download.close()
        except Requeue:
            pass
        except Exception as error:
            self.on_error(error)
        finally:
            self.requeue(visit)  # does nothing for a visit that was released and acknowledged

    async def _convert(self, download: Download) -> VisitResult:
        """Render the page if need be, read it or the error, and queue the URLs that it leads to."""
        result = await self.reader.read(download)
        try:
            self.discovery.follow(download.visit, result)
        except Exception as error:  # a broken URL filter would lose every page's links
            self.on_error(error)
            raise Requeue from error
        self.acks.number_rows(download.visit, result.rows)
        await wait_for_batch()
        return result


def _pause_after(visit: Visit, result: VisitResult) -> float:
    if result.outcome is not Outcome.RETRIED:
        return 0.0
    return min(_FIRST_RETRY_PAUSE * 4.0**visit.meta.attempt, _LONGEST_RETRY_PAUSE)
