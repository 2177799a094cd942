"""Passes a visit's request and response through Scrapy's components, in the visit's own task.

These do what the engine's `download_async` and the scraper's `enqueue_scrape` do, with the same
middlewares, pipelines, signals and log lines. Those two make five tasks and a dozen Deferreds for
each page. Both here keep the engine's own counts, by which it waits for them before it closes.
"""

import logging
from collections.abc import AsyncIterator, Iterable
from inspect import iscoroutinefunction
from typing import Any, Protocol, cast

from scrapy import Request, signals
from scrapy.core.scraper import Scraper
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.defer import aiter_errback, maybe_deferred_to_future
from scrapy.utils.log import logformatter_adapter
from scrapy.utils.misc import arg_to_iter
from twisted.python.failure import Failure

from crawler import signals as cheap_signals
from pipelines.batching import wait_for_batch

logger = logging.getLogger("scrapy.core.engine")


class _Downloader(Protocol):
    async def fetch_in_task(self, request: Request) -> Response | Request: ...


async def download(crawler: Crawler, request: Request) -> Response:
    """Send the request, and any that a downloader middleware puts in its place."""
    slot, downloader = crawler.engine._slot, crawler.engine.downloader
    assert slot is not None
    assert crawler.spider is not None
    fetch = cast(_Downloader, downloader).fetch_in_task
    while True:
        slot.add_request(request)
        try:
            result = await fetch(request)
            if isinstance(result, Response):
                result.request = result.request or request
                if line := crawler.logformatter.crawled(result.request, result, crawler.spider):
                    logger.log(*logformatter_adapter(line), extra={"spider": crawler.spider})
                received = signals.response_received
                cheap_signals.send(crawler, received, response=result, request=result.request)
                return result
        finally:
            slot.nextcall.schedule()
            slot.remove_request(request)
        request = result


async def scrape(scraper: Scraper, response: Response, request: Request) -> None:
    """Run the spider middlewares and the spider, and handle its items and requests in turn."""
    if scraper.concurrent_items > 1:
        await maybe_deferred_to_future(scraper.enqueue_scrape(response, request))
        return
    slot = scraper.slot
    assert slot is not None
    slot.add_response_request(response, request)
    slot.next_response_request_deferred()
    try:
        await _scrape(scraper, response, request)
    finally:
        slot.finish_response(response, request)
        scraper._check_if_closing()


async def _scrape(scraper: Scraper, response: Response, request: Request) -> None:
    async def call_spider(
        result: Response | Failure, request: Request
    ) -> Iterable[Any] | AsyncIterator[Any]:
        assert scraper.crawler.spider is not None
        callback = request.callback or scraper.crawler.spider.parse
        if isinstance(result, Failure) or not iscoroutinefunction(callback):
            return await scraper.call_spider_async(result, request)
        await wait_for_batch()
        output: Iterable[Any] = arg_to_iter(await callback(result, **request.cb_kwargs))
        return output

    try:
        output = await scraper.spidermw.scrape_response_async(call_spider, response, request)
    except Exception:  # whatever a spider or its middlewares may raise
        scraper.handle_spider_error(Failure(), request, response)  # type: ignore[no-untyped-call]
        return
    async for each in aiter_errback(output, scraper.handle_spider_error, request, response):
        await scraper._process_spidermw_output_async(each, response)
