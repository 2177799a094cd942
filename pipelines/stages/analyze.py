"""The analyze stage."""

from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from pipelines.analyzers import Analyzers
from pipelines.items import PageItem


class AnalyzePipeline:
    """Shows each page to the analyzers that the ANALYZERS setting names."""

    def __init__(self, analyzers: Analyzers) -> None:
        self._analyzers = analyzers

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        names = crawler.settings.getlist("ANALYZERS")
        if not names:
            raise NotConfigured
        return cls(Analyzers(names))

    def process_item(self, item: Any) -> Any:
        if isinstance(item, PageItem) and not item.deleted:
            item.analysis |= self._analyzers.analyze(item)
        return item
