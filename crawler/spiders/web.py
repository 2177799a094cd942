"""The spider of `scrapy crawl web`. Its URLs come from the frontier, by way of its worker."""

from collections.abc import AsyncIterator
from functools import cached_property
from typing import Any, Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings

from crawler.config.options import ARGUMENTS, Options
from crawler.sources.starting import record_command_line
from crawler.worker.status import RunStatus
from crawler.worker.worker import Worker
from indexlib.errors import UsageError
from indexlib.sources.loading import checked_import
from pipelines.items import PageItem
from pipelines.stages import converter_of

_FRONTIER_PARTS = {
    "SCHEDULER": "crawler.scheduler.FrontierScheduler",
    "DOWNLOADER": "crawler.downloader.FrontierDownloader",
}
# The components whose work the frontier and the worker do.
_REPLACED = {
    "DOWNLOADER_MIDDLEWARES_BASE": (".retry.", ".redirect."),
    "SPIDER_MIDDLEWARES_BASE": ("scrapy.spidermiddlewares.", ".LinkContextMiddleware"),
    "EXTENSIONS_BASE": (".AutoThrottle",),
}
_CLOSING = "crawler.middlewares.closing.CloseSpiderMiddleware"
_OFFSITE = "scrapy.downloadermiddlewares.offsite.OffsiteMiddleware"


class WebSpider(Spider):
    """A subclass may give seeds in `start_urls`, and takes `-a` for its own class attributes."""

    name = "web"
    yields_only_pages = True  # so feeds have a page's fields, unless FEED_EXPORT_FIELDS is set
    yields_valid_pages = True  # so the store need not check their fields' types
    sets_change_times = True  # so the store need not look them up in the corpus
    options: Options
    status: RunStatus

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        """Put the frontier in place of Scrapy's scheduler, slots, redirects and retries."""
        super().update_settings(settings)
        for name, path in _FRONTIER_PARTS.items():
            settings.set(name, path, "command")  # below all that a user sets
        if settings.get("REDIS_URL") and not settings.get("FRONTIER"):
            settings.set("SCHEDULER", "crawler.redis_scheduler.SharedScheduler", "command")
        for name, patterns in _REPLACED.items():
            kept = {
                path: order
                for path, order in settings.getdict(name).items()
                if not any(pattern in str(path) for pattern in patterns)
            }
            if not getattr(cls, "allowed_domains", None):
                kept.pop(_OFFSITE, None)  # it would cost each request a signal, for nothing
            settings.set(name, kept, "spider")
        settings["SPIDER_MIDDLEWARES_BASE"][_CLOSING] = 0

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **arguments: Any) -> Self:
        """Refuses wrong arguments and settings, before anything is opened."""
        own_names = set(dir(cls)) - set(dir(WebSpider)) - set(ARGUMENTS)
        own = {name: arguments.pop(name) for name in own_names & arguments.keys()}
        spider = super().from_crawler(crawler, *args, **own)
        if spider.start_urls:
            arguments.setdefault("seeds", ", ".join(spider.start_urls))
        spider.options = Options.read(arguments, crawler.settings)
        _check_frontier_parts(crawler.settings)
        spider.status = RunStatus(crawler)
        converter_of(crawler)
        record_command_line(spider.options, crawler.settings)
        return spider

    @classmethod
    def handles_request(cls, request: Request) -> bool:
        """False, so that `scrapy fetch` and `scrapy shell` never choose it and open a frontier."""
        return False

    @cached_property
    def worker(self) -> Worker:
        """Joins the crawl. The scheduler is the first to ask, when it opens."""
        return Worker(self.crawler, self.options, self.status)

    async def start(self) -> AsyncIterator[Any]:
        """Yields nothing: seeds go to the frontier, like every other URL."""
        for request in list[Request]():
            yield request

    async def parse(self, response: Response, **_: Any) -> list[PageItem]:
        """Gives the converted page, if it is new or has changed. Its links go to the frontier."""
        return await self.worker.scraping.parse(response)


def _check_frontier_parts(settings: BaseSettings) -> None:
    for name, path in _FRONTIER_PARTS.items():
        if checked_import(name, path) not in getattr(
            checked_import(name, settings[name]), "__mro__", ()
        ):
            raise UsageError(
                f"{name} must be a subclass of {path}, since this spider's URLs come from the "
                "frontier. Leave it out, or use it with a spider of your own."
            )
