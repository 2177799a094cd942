"""`scrapy crawl web`. It joins Scrapy's callbacks and signals to the worker's parts."""

import logging
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any, Self, cast

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.settings import BaseSettings
from twisted.python.failure import Failure

from crawler.options import add_default_handlers
from crawler.outcomes import Outcome
from crawler.worker.crawl import Crawl
from crawler.worker.visit import Exchange, Excluded, NotOurTurn, Trip, Verdict, Visit, trip_of
from indexlib.errors import FreshdexError
from pipelines.items import PageItem
from pipelines.stages import StorePipeline, pages_stored, store_failed

logger = logging.getLogger(__name__)


class WebSpider(Spider):
    name = "web"
    crawl: Crawl

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        if settings.get("REDIS_URL") and not settings.get("FRONTIER"):
            settings.set("SCHEDULER", "crawler.frontier.shared.scheduler.SharedScheduler", "spider")

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **arguments: Any) -> Self:
        spider = super().from_crawler(crawler, *args)
        add_default_handlers(crawler.settings)
        # Not every shell expands the ~ in `-s DATA_DIR=~/search`.
        if (data := str(crawler.settings["DATA_DIR"])).startswith("~"):
            crawler.settings.set("DATA_DIR", str(Path(data).expanduser()), "cmdline")
        spider.crawl = Crawl(crawler, arguments)
        crawler.signals.connect(spider._item_scraped, signals.item_scraped)
        crawler.signals.connect(spider._item_dropped, signals.item_dropped)
        crawler.signals.connect(spider._item_error, signals.item_error)
        crawler.signals.connect(spider._pages_stored, pages_stored)
        crawler.signals.connect(spider._store_failed, store_failed)
        return spider

    async def start(self) -> AsyncIterator[Any]:
        """Seeds go to the frontier, like every other URL."""
        for request in list[Request]():
            yield request

    def request_for(self, visit: Visit) -> Request:
        return Request(
            visit.note.address or visit.url,
            self.on_response,
            headers=self.crawl.reader.conditions(visit),
            meta=Trip(visit).meta(),
            errback=self.on_failure,
        )

    async def on_response(self, response: Response) -> list[PageItem]:
        trip = _trip(response.request)
        # A middleware, such as a cache, may have answered instead of the server.
        exchange = Exchange.of(response, 0.0) if trip.exchange is None else trip.exchange
        try:
            verdict = await self.crawl.reader.read(trip.visit, exchange, response.body)
        except NotOurTurn:
            verdict = Verdict.again("the worker stopped, or lost the frontier")
        except Exception as error:
            logger.exception("Failed to read %s", trip.visit.url)
            verdict = Verdict.after_bug(error)
        return self._conclude(trip, verdict)

    async def on_failure(self, failure: Failure) -> None:
        trip, error = _trip(failure.request), failure.value  # type: ignore[attr-defined]
        if isinstance(error, NotOurTurn) or error is None:
            self.crawl.hand_back(trip.visit)
        elif isinstance(error, IgnoreRequest) and not isinstance(error, Excluded):
            self._conclude(trip, Verdict(Outcome.DROPPED, str(error)))
        else:
            self._conclude(trip, await self.crawl.reader.read_error(trip.visit, error))

    async def store_now(self) -> None:
        """Close the chunk, and acknowledge all that had reached it."""
        buffered = self.crawl.ledger.buffered_rows()
        if store := self._store():
            await store.flush()
        self._pages_stored(buffered)

    def acknowledge_buffered_rows(self) -> None:
        """For when the pipelines have closed."""
        self._pages_stored(self.crawl.ledger.buffered_rows())

    def _conclude(self, trip: Trip, verdict: Verdict) -> list[PageItem]:
        visit, row = trip.visit, verdict.row
        try:
            self.crawl.conclude(visit, trip.exchange, verdict)
        except Exception as error:  # the log can't be written, or a URL filter is broken
            self.crawl.fail(error)
            return []
        if row is None or not row.deleted:
            return [row] if row else []
        if store := self._store():
            store.store(row)
        self.crawl.ledger.row_buffered(visit.url)
        return []

    def _store(self) -> StorePipeline | None:
        return self.crawler.get_item_pipeline(StorePipeline)

    def _item_scraped(self, response: Response | None) -> None:
        if visit := self._visit_of(response):
            self.crawl.ledger.row_buffered(visit.url)
            self.crawl.release(visit)

    def _item_dropped(self, response: Response | None, exception: Exception) -> None:
        if visit := self._visit_of(response):
            self.crawl.lose_row(visit, Verdict(Outcome.DROPPED, str(exception)))

    def _item_error(self, response: Response | None, failure: Failure) -> None:
        if visit := self._visit_of(response):
            self.crawl.lose_row(visit, Verdict.after_bug(failure.value))

    def _visit_of(self, response: Response | None) -> Visit | None:
        trip = trip_of(response.request) if response and response.request else None
        return trip.visit if trip and trip.visit in self.crawl.hosts else None

    def _pages_stored(self, urls: list[str]) -> None:
        if self.crawl.error is None:
            try:
                self.crawl.ledger.rows_stored(urls)
            except FreshdexError as error:
                self.crawl.fail(error)

    def _store_failed(self, error: FreshdexError) -> None:
        self.crawl.fail(error)


def spider_of(crawler: Crawler) -> WebSpider:
    if not isinstance(crawler.spider, WebSpider):
        raise FreshdexError("This project's settings serve only its own spider: scrapy crawl web.")
    return crawler.spider


def crawl_of(crawler: Crawler) -> Crawl:
    return spider_of(crawler).crawl


def _trip(request: Request | None) -> Trip:
    return cast(Trip, request and trip_of(request))
