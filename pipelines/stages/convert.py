"""The convert stage, and the one converter that a crawl shares with it."""

from typing import Any, Self
from weakref import WeakKeyDictionary

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.http import Response

from pipelines.convert.converter import Converter
from pipelines.settings import PipelineSettings
from pipelines.stages.adapting import as_page

_converters: WeakKeyDictionary[Crawler, Converter] = WeakKeyDictionary()


def converter_of(crawler: Crawler) -> Converter:
    """The crawl's converter. Its worker processes end with the crawl."""
    if crawler not in _converters:
        _converters[crawler] = Converter(
            PipelineSettings.read(crawler.settings).conversion_options()
        )
        crawler.signals.connect(_converters[crawler].close, signals.engine_stopped)
    return _converters[crawler]


def response_headers(response: Response) -> dict[str, str]:
    """A response's headers, in the form of Source.headers."""
    return {
        name.decode("latin-1").lower(): _header_text(b"\n".join(values))
        for name, values in dict.items(response.headers)
    }


def _header_text(value: bytes) -> str:
    try:
        return value.decode()
    except UnicodeDecodeError:
        return value.decode("latin-1")


class ConvertPipeline:
    """Converts each page that its spider hasn't: a spider that follows links does it earlier."""

    def __init__(self, converter: Converter) -> None:
        self._converter = converter

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(converter_of(crawler))

    async def process_item(self, item: Any) -> Any:
        page = as_page(item)
        if page and page.body is not None and not (page.content_type or page.text):
            page.fill(await self._converter.convert_async(page.raw()))
            return page
        return item
