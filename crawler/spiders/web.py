"""The spider of `scrapy crawl web`. Its URLs come from the frontier, by way of its worker."""

from collections.abc import AsyncIterator
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings

from crawler.config.options import Options, add_default_handlers
from crawler.worker.status import RunStatus
from crawler.worker.worker import Worker
from pipelines.items import PageItem
from pipelines.stages import converter_of


class WebSpider(Spider):
    name = "web"
    options: Options
    status: RunStatus

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        if settings.get("REDIS_URL") and not settings.get("FRONTIER"):
            settings.set("SCHEDULER", "crawler.redis_scheduler.SharedScheduler", "spider")

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **arguments: Any) -> Self:
        """Refuses wrong arguments and settings, before anything is opened."""
        spider = super().from_crawler(crawler, *args)
        add_default_handlers(crawler.settings)
        # Not every shell expands the ~ in `-s DATA_DIR=~/search`.
        if (data := str(crawler.settings["DATA_DIR"])).startswith("~"):
            crawler.settings.set("DATA_DIR", str(Path(data).expanduser()), "cmdline")
        spider.options = Options.read(arguments, crawler.settings)
        spider.status = RunStatus(crawler)
        converter_of(crawler)
        return spider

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
