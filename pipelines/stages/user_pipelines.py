"""The item pipelines that a user adds, and running them outside a crawl."""

import asyncio
from typing import Any, Self

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem
from scrapy.pipelines import ItemPipelineManager
from scrapy.settings import BaseSettings, Settings
from scrapy.statscollectors import MemoryStatsCollector

from indexlib.errors import UsageError
from pipelines.items import PageItem
from pipelines.stages.adapting import as_page

_ANALYZE_ORDER = 800
_STORE_ORDER = 900


def user_pipeline_paths(settings: BaseSettings) -> list[str]:
    """The import paths of the user's pipelines that can edit a page before it is stored."""
    return [_path(pipeline) for pipeline, order in _configured(settings) if order is not None]


class UserPipelines:
    """Passes pages through the user's pipelines and the analyzers, as a crawl would."""

    def __init__(self, settings: Settings) -> None:
        try:
            configured = _configured(settings)
        except (TypeError, ValueError) as error:
            raise UsageError(
                f"ITEM_PIPELINES can't be read ({error}). Give an order for each pipeline, "
                'such as {"mine.Redact": 500}.'
            ) from error
        self.paths = user_pipeline_paths(settings)
        self.named = {_path(pipeline) for pipeline, _ in configured}
        """Also those that are turned off with null, which shows that the user wants none."""
        self._settings = settings.copy()
        chain = {"pipelines.stages.AnalyzePipeline": _ANALYZE_ORDER, **dict(configured)}
        for name, value in (("ITEM_PIPELINES_BASE", chain), ("ITEM_PIPELINES", {})):
            self._settings.pop(name, None)
            self._settings.set(name, value)
        self._runner = asyncio.Runner()

    def __enter__(self) -> Self:
        try:
            self._runner.run(self._open())
        except BaseException:
            self._runner.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        with self._runner:
            self._runner.run(self._manager.close_spider_async())

    def process(self, item: PageItem) -> PageItem:
        """The page as the pipelines leave it. Raises what they raise, such as DropItem."""
        page = as_page(self._runner.run(self._manager.process_item_async(item)))
        if page is None:
            raise DropItem("the pipelines returned no page")
        return page

    async def _open(self) -> None:
        crawler = Crawler(Spider, self._settings)
        crawler.stats = MemoryStatsCollector(crawler)
        crawler.spider = Spider.from_crawler(crawler, "web")
        try:
            self._manager = ItemPipelineManager.from_crawler(crawler)
        except UsageError:
            raise
        except (ImportError, NameError, ValueError) as error:
            raise UsageError(
                f"One of ITEM_PIPELINES can't be loaded ({error}). "
                "Give a class as package.module.Name, in a folder on PYTHONPATH."
            ) from error
        await self._manager.open_spider_async()


def _configured(settings: BaseSettings) -> list[tuple[Any, float | None]]:
    return [
        (pipeline, order)
        for pipeline, order in settings.getdict("ITEM_PIPELINES").items()
        if not _path(pipeline).startswith("pipelines.stages.")
        and (order is None or order <= _STORE_ORDER)
    ]


def _path(pipeline: Any) -> str:
    if isinstance(pipeline, str):
        return pipeline
    return f"{pipeline.__module__}.{pipeline.__qualname__}"
