"""Scrapy's `downloader/*` stats. Its own middleware renders each request just to measure it."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.statscollectors import StatsCollector
from scrapy.utils.python import global_object_name

_FIRST_LINE_BYTES = 19  # about, without the URL


class DownloaderStats:
    def __init__(self, stats: StatsCollector) -> None:
        self._add = stats.inc_value

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not crawler.settings.getbool("DOWNLOADER_STATS"):
            raise NotConfigured
        return cls(crawler.stats)

    def process_request(self, request: Request) -> None:
        self._add("downloader/request_count")
        self._add(f"downloader/request_method_count/{request.method}")
        self._add("downloader/request_bytes", len(request.url) + _size(request))

    def process_response(self, request: Request, response: Response) -> Response:
        self._add("downloader/response_count")
        self._add(f"downloader/response_status_count/{response.status}")
        self._add("downloader/response_bytes", _size(response))
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        self._add("downloader/exception_count")
        self._add(f"downloader/exception_type_count/{global_object_name(type(exception))}")


def _size(message: Request | Response) -> int:
    size = _FIRST_LINE_BYTES + len(message.body)
    for name, values in dict.items(message.headers):
        for value in values:
            size += len(name) + len(value) + 4
    return size
