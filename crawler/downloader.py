"""Scrapy's downloader, with the frontier's host clocks in place of its slots."""

import time
from typing import Any

from scrapy import Request, signals
from scrapy.core.downloader import Downloader
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.utils.defer import deferred_from_coro
from twisted.internet.defer import Deferred

from crawler import signals as cheap_signals
from crawler.protocols.context import CONTEXT_KEY
from crawler.protocols.errors import PrivateAddressError
from crawler.spiders.web import WebSpider
from crawler.worker.throttle import Throttle
from crawler.worker.visit import DOWNLOAD_KEY, Download, Requeue, download_of
from pipelines.batching import wait_for_batch


class FrontierDownloader(Downloader):
    """A request that belongs to no visit, such as an extension's own, goes through the slots."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        assert isinstance(crawler.spider, WebSpider)
        self._spider = crawler.spider
        self._most_replacements = crawler.settings.getint("REDIRECT_MAX_TIMES")

    def fetch(self, request: Request, spider: Any = None) -> Deferred[Response | Request]:
        self.active.add(request)
        return deferred_from_coro(self._fetch(request))

    async def _fetch(self, request: Request) -> Response | Request:
        download = download_of(request)
        try:
            if download is None:
                context = self._spider.worker.fetcher.context_for_own_request(request)
                request.meta.setdefault(CONTEXT_KEY, context)
            elif download.replacements > self._most_replacements:
                raise IgnoreRequest("middlewares kept replacing its request")
            result = await self.middleware.download_async(self._enqueue_request, request)
        finally:
            self.active.remove(request)
        if download and isinstance(result, Request):
            # A middleware's new request takes the place of the old one in the visit.
            for key in (DOWNLOAD_KEY, CONTEXT_KEY):
                result.meta[key] = request.meta[key]
            download.request = result
            download.replacements += 1
        return result

    async def _enqueue_request(self, request: Request) -> Response:
        download = download_of(request)
        if download is None:
            return await super()._enqueue_request(request)
        throttle, send = self._spider.worker.throttle, cheap_signals.send
        send(self.crawler, signals.request_reached_downloader, request=request)
        try:
            response = await self._send(request, download, throttle)
            send(self.crawler, signals.response_downloaded, response=response, request=request)
            return response
        finally:
            send(self.crawler, signals.request_left_downloader, request=request)

    async def _send(self, request: Request, download: Download, throttle: Throttle) -> Response:
        await wait_for_batch()
        await throttle.start_request(download)
        started = time.monotonic()
        try:
            response = await self.handlers.download_request_async(request)
        except (PrivateAddressError, Requeue):
            raise  # nothing was sent
        except Exception as error:
            download.seconds = time.monotonic() - started
            throttle.failed(download, error)
            raise
        finally:
            throttle.end_request(download)
        download.seconds = time.monotonic() - started
        latency = request.meta.get("download_latency", download.seconds)
        throttle.answered(download, response, latency)
        return response
