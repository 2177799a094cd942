"""The store stage. Chunks are written on a thread, so that a slow disk never delays a fetch."""

import asyncio
from collections.abc import Callable
from typing import Any, Self

import pyarrow as pa
from cachetools import FIFOCache
from scrapy.crawler import Crawler

from indexlib.corpus.schema import PAGES
from indexlib.corpus.writer import PageWriter
from indexlib.errors import FreshdexError
from pipelines.items import PageItem
from pipelines.settings import PipelineSettings
from pipelines.stages.adapting import as_page, update_structure
from pipelines.stages.user_pipelines import user_pipeline_paths

rows_durable = object()
"""The signal that a chunk is on disk. `count` is how many rows have been accepted and written."""
store_failed = object()
"""The signal that nothing more will be stored. Its argument is `error`, a FreshdexError."""

# The first chunks close early, so that a new crawl can be searched within seconds.
_FIRST_CHUNK_SECONDS = 1.0
_TICK_SECONDS = 0.2
_RECENT_ROWS = 20_000
_MOST_WAITING_BYTES = 16 * 1024 * 1024


class StorePipeline:
    """Appends each page to the corpus. An item that is no page is passed on untouched."""

    def __init__(self, crawler: Crawler) -> None:
        settings = PipelineSettings.read(crawler.settings)
        self._signals = crawler.signals
        self._longest_seconds = settings.CHUNK_MAX_SECONDS
        self._writer = PageWriter(
            settings.data_folder,
            max_bytes=settings.CHUNK_MAX_BYTES,
            max_seconds=min(_FIRST_CHUNK_SECONDS, self._longest_seconds),
            on_durable=self._note_durable,
        )
        spider = crawler.spidercls
        self._writer.finds_change_times = not getattr(spider, "sets_change_times", False)
        self._user_pipelines = user_pipeline_paths(crawler.settings)
        self._has_user_code = bool(
            self._user_pipelines
            or crawler.settings.getdict("SPIDER_MIDDLEWARES")
            or not vars(spider).get("yields_valid_pages")  # which a subclass doesn't inherit
        )
        self._waiting: list[dict[str, Any]] = []
        self._waiting_bytes = 0
        self._row_numbers: FIFOCache[str, int] = FIFOCache(_RECENT_ROWS)
        self.accepted_rows = self.durable_rows = 0
        self._writing = asyncio.Lock()
        self._closing = asyncio.Event()
        self._ticker: asyncio.Task[None] | None = None
        self._has_failed = False

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def open_spider(self) -> None:
        self._ticker = asyncio.create_task(self._tick())

    async def close_spider(self) -> None:
        self._closing.set()
        if self._ticker:
            await self._ticker
        await self._write(then=PageWriter.close)

    async def process_item(self, item: Any) -> Any:
        if page := as_page(item):
            self.add(page)
            if page is not item:
                update_structure(page, item)
            if self._waiting_bytes > _MOST_WAITING_BYTES:
                await self._write(then=PageWriter.flush_if_due)
        return item

    def add(self, item: PageItem) -> None:
        """Add a page or a tombstone that doesn't pass through the other pipelines."""
        row = item.row()
        if self._has_user_code:
            _check_types(row)
        self._waiting.append(row | {"pipelines": self._user_pipelines})
        self._waiting_bytes += len(item.body or b"") + len(item.text)
        self.accepted_rows += 1
        self._row_numbers[item.url or ""] = self.accepted_rows

    def row_number(self, url: str) -> int:
        """What `accepted_rows` was once the URL's latest row was added. 0 if none is recent."""
        return self._row_numbers.get(url, 0)

    async def flush(self) -> None:
        """Close the chunk now."""
        await self._write(then=PageWriter.flush)

    async def _tick(self) -> None:
        while not self._closing.is_set():
            try:
                await asyncio.wait_for(self._closing.wait(), _TICK_SECONDS)
            except TimeoutError:
                await self._write(then=PageWriter.flush_if_due)

    async def _write(self, then: Callable[[PageWriter], None]) -> None:
        async with self._writing:
            rows, self._waiting, self._waiting_bytes = self._waiting, [], 0
            if self._has_failed:
                return
            durable_before = self.durable_rows
            error = await asyncio.to_thread(self._write_rows, rows, then)
            if self.durable_rows > durable_before:
                self._signals.send_catch_log(rows_durable, count=self.durable_rows)
            if error:
                self._has_failed = True
                self._signals.send_catch_log(store_failed, error=error)

    def _write_rows(
        self, rows: list[dict[str, Any]], then: Callable[[PageWriter], None]
    ) -> FreshdexError | None:
        try:
            for row in rows:
                self._writer.add(row, row["id"])
            then(self._writer)
        except FreshdexError as error:
            return error
        except OSError as error:
            return FreshdexError(f"Can't write the corpus: {error}. Mend that, then run again.")
        except (pa.ArrowException, ValueError, TypeError) as error:
            return FreshdexError(f"A page can't be stored: {error}. Check your ITEM_PIPELINES.")
        return None

    def _note_durable(self, urls: list[str]) -> None:
        self.durable_rows += len(urls)
        self._writer.max_seconds = min(2 * self._writer.max_seconds, self._longest_seconds)


def _check_types(row: dict[str, Any]) -> None:
    """Raise TypeError for a field that the corpus can't hold, before it spoils a whole chunk."""
    for name, value in row.items():
        try:
            pa.scalar(value, PAGES.field(name).type)
        except (pa.ArrowException, ValueError, TypeError, OverflowError) as error:
            raise TypeError(f"the page's {name} can't be stored: {error}") from error
