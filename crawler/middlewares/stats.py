"""Scrapy's `downloader/*` stats. Its own middleware renders each request just to measure it."""

from collections.abc import Callable
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.statscollectors import MemoryStatsCollector, StatsCollector
from scrapy.utils.python import global_object_name

_FIRST_LINE_BYTES = 19  # about, without the URL


class DownloaderStats:
    def __init__(self, stats: StatsCollector) -> None:
        # `inc_value` is slow, so Scrapy's default collector is written to directly.
        self._values = stats.get_stats()
        is_default = type(stats) is MemoryStatsCollector
        self._add: Callable[..., None] = self._add_directly if is_default else stats.inc_value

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

    def _add_directly(self, key: str, count: int = 1) -> None:
        self._values[key] = self._values.get(key, 0) + count


def _size(message: Request | Response) -> int:
    size = _FIRST_LINE_BYTES + len(message.body)
    for name, values in dict.items(message.headers):
        for value in values:
            size += len(name) + len(value) + 4
    return size
