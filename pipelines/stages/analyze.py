"""The analyze stage."""

from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from pipelines.analyzers import Analyzers
from pipelines.stages.adapting import as_page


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
        if (page := as_page(item)) and not page.deleted:
            page.analysis |= self._analyzers.analyze(page)
            if isinstance(item, dict):
                item["analysis"] = page.analysis
        return item
