"""Applies the scope, robots.txt and the crawl's limits to each page's request."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from crawler.spiders.web import WebSpider
from crawler.worker.visit import download_of


class FetchPolicyMiddleware:
    """The middlewares after this one see only the requests that the policy allows."""

    def __init__(self, spider: WebSpider) -> None:
        self._spider = spider

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not isinstance(crawler.spider, WebSpider):
            raise NotConfigured
        return cls(crawler.spider)

    async def process_request(self, request: Request) -> None:
        download = download_of(request)
        if download and not download.is_side_request:
            await self._spider.worker.policy.check(download.visit, request.url)
