"""Whether this run is still going, and why it ended."""

import asyncio

from scrapy.crawler import Crawler

from crawler.worker.stats import CrawlStats


class RunStatus:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._closing: asyncio.Task[None] | None = None
        self.stats = CrawlStats()
        self.error: Exception | None = None
        self.end_reason: str | None = None  # Scrapy's, once the spider has closed

    def is_stopping(self) -> bool:
        has_ended = self._closing is not None or self.end_reason is not None
        return has_ended or not self._crawler.crawling

    def stop(self, reason: str) -> None:
        if self._closing is None and self.end_reason is None:
            closing = self._crawler.engine.close_spider_async(reason=reason)
            self._closing = asyncio.create_task(closing)

    def fail(self, error: Exception) -> None:
        """Stop. The first error is reported once the crawl has ended."""
        self.error = self.error or error
        self.stop("failed")
