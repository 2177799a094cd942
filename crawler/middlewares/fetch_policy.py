"""Applies the scope, robots.txt and the crawl's limits to each request."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler

from crawler.middlewares.robots import RobotsCheck
from crawler.spiders.web import WebSpider
from crawler.worker.visit import download_of


class FetchPolicyMiddleware:
    """The middlewares after this one see only the requests that the policy allows.

    A request that belongs to no visit, such as another spider's, is checked by robots.txt alone.
    """

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._robots = RobotsCheck(crawler)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_request(self, request: Request) -> None:
        download = download_of(request)
        if download is None:
            await self._robots.check(request)
        elif not download.is_side_request:
            assert isinstance(self._crawler.spider, WebSpider)
            await self._crawler.spider.worker.policy.check(download.visit, request.url)
