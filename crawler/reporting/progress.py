"""The live line on a terminal. Elsewhere, as in a log file, a line now and then."""

import asyncio
import shutil
from collections import deque
from typing import Self, TextIO

from scrapy import signals
from scrapy.crawler import Crawler

from crawler.spiders.web import WebSpider
from crawler.worker.stats import ANSWERED, ERRORS, CrawlStats

_ON_A_TERMINAL, _ELSEWHERE = 0.25, 30.0
_RATE_OVER_LINES = 20
_CLEAR = "\r\x1b[K"


class ProgressLine:
    def __init__(self, crawler: Crawler, stream: TextIO) -> None:
        self._crawler = crawler
        self._stream = stream
        self._is_live = stream.isatty()
        self._samples: deque[tuple[float, int]] = deque([(0.0, 0)], _RATE_OVER_LINES)
        self._timer: asyncio.TimerHandle | None = None

    def __enter__(self) -> Self:
        if self._crawler.settings.get("CRAWL_PROGRESS") not in (False, "0", "False", "false"):
            self._crawler.signals.connect(self._start, signals.spider_opened)
        return self

    def __exit__(self, *_: object) -> None:
        if self._timer:
            self._timer.cancel()
            self._stream.write(_CLEAR if self._is_live else "")

    def _start(self) -> None:
        self._timer = asyncio.get_running_loop().call_later(_ON_A_TERMINAL, self._show, True)

    def _show(self, is_first: bool = False) -> None:
        assert isinstance(self._crawler.spider, WebSpider)
        status = self._crawler.spider.status
        line = self._line(status.stats)
        if not self._crawler.crawling and status.end_reason is None:
            line = f"Stopping (Ctrl-C again to stop at once): {line}"
        if self._is_live:
            # The cursor goes back to the start, so that a log message overwrites the line.
            self._stream.write(f"{_CLEAR}{line[: shutil.get_terminal_size().columns - 1]}\r")
        elif not is_first or status.stats.opens_in:
            self._stream.write(f"{line}\n")
        self._stream.flush()
        pause = _ON_A_TERMINAL if self._is_live else _ELSEWHERE
        self._timer = asyncio.get_running_loop().call_later(pause, self._show)

    def _line(self, stats: CrawlStats) -> str:
        pages = stats.total(ANSWERED)
        then, pages_then = self._samples[0]
        self._samples.append((stats.seconds, pages))
        rate = (pages - pages_then) / (stats.seconds - then)
        errors = stats.total(ERRORS)
        line = f"{pages:,} pages, {rate:,.1f}/s, {stats.queued:,} queued, {errors:,} errors"
        if stats.opens_in:
            hours, minutes = divmod(-(-stats.opens_in // 60), 60)
            return f"{line}; waiting {hours} h {minutes} min for CRAWL_HOURS"
        return line
