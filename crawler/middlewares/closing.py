"""Tells a visit that a spider middleware raised CloseSpider, for which Scrapy has no signal."""

from typing import Self

from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.http import Response

from crawler.worker.scraping import close_requested


class CloseSpiderMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self._signals = crawler.signals

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_spider_exception(self, response: Response, exception: Exception) -> None:
        if isinstance(exception, CloseSpider):
            self._signals.send_catch_log(close_requested, response=response)
