"""Runs a response through Scrapy's spider middlewares and item pipelines, and notes the result."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem
from scrapy.http import Response
from scrapy.utils.defer import maybe_deferred_to_future
from twisted.python.failure import Failure

from crawler.outcomes import Outcome
from crawler.worker import failures
from crawler.worker.visit import Download, Requeue, VisitResult, download_of
from pipelines.items import PageItem
from pipelines.stages import StorePipeline
from pipelines.stages.adapting import url_of

Convert = Callable[[Download], Awaitable[VisitResult]]

close_requested = object()
"""The signal that a spider middleware raised CloseSpider. Its argument is the `response`."""


@dataclass(slots=True)
class _Scrape:
    """What has become of one response so far."""

    convert: Convert
    result: VisitResult | None = None
    scraped: list[Any] = field(default_factory=list)  # the items that left the last pipeline
    error: BaseException | None = None
    next_request: Request | None = None


class Scraping:
    def __init__(self, crawler: Crawler, send: Callable[[Download], Awaitable[None]]) -> None:
        """`send` makes a download's request again, when a spider middleware asks for that."""
        self._crawler = crawler
        self._send = send
        self._store = crawler.get_item_pipeline(StorePipeline)
        self._scrapes: dict[Download, _Scrape] = {}
        crawler.signals.connect(self._item_scraped, signals.item_scraped)
        crawler.signals.connect(self._item_dropped, signals.item_dropped)
        crawler.signals.connect(self._failed, signals.item_error)
        crawler.signals.connect(self._failed, signals.spider_error)
        crawler.signals.connect(self._closing, close_requested)

    async def scrape(self, download: Download, convert: Convert) -> tuple[VisitResult, int]:
        """The visit's result, and how many of the store's rows must be durable before it counts."""
        rows_before = self._store.accepted_rows if self._store else 0
        scrape = await self._run(download, convert)
        while scrape.next_request and not (scrape.result and scrape.scraped):
            download.request = scrape.next_request
            await self._send(download)
            scrape = await self._run(download, convert)
        if isinstance(scrape.error, Requeue) and not scrape.scraped:
            raise Requeue
        result = scrape.result
        if result is None or (result.should_store and not self._was_stored(scrape, rows_before)):
            result = _result_of_loss(scrape)
        if result.outcome is Outcome.DROPPED:
            return failures.dropped(download.visit, result.detail), 0
        if self._store and result.tombstone:
            self._store.add(result.tombstone)
        return result, self._store.accepted_rows if self._store and result.rows else 0

    async def parse(self, response: Response) -> list[PageItem]:
        """The spider's callback."""
        download = download_of(response.request)
        if download is None or (scrape := self._scrapes.get(download)) is None:
            return []
        try:
            result = scrape.result = await scrape.convert(download)
        except Requeue as error:
            scrape.error = error
            return []
        return [result.page] if result.page and result.should_store else []

    def ask_again(self, request: Request) -> bool:
        """Take a copy of a visit's request that a component has scheduled. False if it is none."""
        download = download_of(request)
        if download is None or (scrape := self._scrapes.get(download)) is None:
            return False
        scrape.next_request = request
        return True

    async def _run(self, download: Download, convert: Convert) -> _Scrape:
        scrape = self._scrapes[download] = _Scrape(convert)
        request, scraper = download.request, self._crawler.engine.scraper
        try:
            if download.response is not None:
                await maybe_deferred_to_future(scraper.enqueue_scrape(download.response, request))
                return scrape
            if request.errback:
                failure = Failure(download.error)  # type: ignore[no-untyped-call]
                await maybe_deferred_to_future(scraper.enqueue_scrape(failure, request))
            if scrape.next_request is None:
                scrape.result = await convert(download)
            return scrape
        finally:
            del self._scrapes[download]

    def _was_stored(self, scrape: _Scrape, rows_before: int) -> bool:
        if self._store is None:
            return bool(scrape.scraped)  # the user has turned the store off, as for a feed alone
        assert scrape.result and scrape.result.page
        urls = [scrape.result.page.url, *map(url_of, scrape.scraped)]
        return any(self._store.row_number(url) > rows_before for url in urls if url)

    def _item_scraped(self, item: Any, response: Response | Failure | None) -> None:
        if scrape := self._scrape_of(response):
            scrape.scraped.append(item)

    def _item_dropped(self, response: Response | Failure | None, exception: Exception) -> None:
        if scrape := self._scrape_of(response):
            scrape.error = exception

    def _failed(self, response: Response | Failure | None, failure: Failure) -> None:
        if scrape := self._scrape_of(response):
            scrape.error = failure.value

    def _closing(self, response: Response) -> None:
        if scrape := self._scrape_of(response):
            scrape.error = Requeue()

    def _scrape_of(self, response: Response | Failure | None) -> _Scrape | None:
        download = download_of(getattr(response, "request", None))
        return self._scrapes.get(download) if download else None


def _result_of_loss(scrape: _Scrape) -> VisitResult:
    """The page didn't reach the store. Only if that was on purpose is its URL done."""
    if isinstance(scrape.error, DropItem):
        return VisitResult(Outcome.DROPPED, str(scrape.error))
    if scrape.error is not None:
        return VisitResult.of_bug(scrape.error)
    if scrape.scraped:
        return VisitResult.of_bug(
            TypeError("a pipeline returned no page: it needs a url and a text")
        )
    return VisitResult(Outcome.DROPPED, "a spider middleware left it out")
