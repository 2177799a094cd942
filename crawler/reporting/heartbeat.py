"""Keeps the crawl's report to the supervisor of `freshdex up` current."""

import asyncio
import os
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler

from crawler.frontier.contract import FrontierAwayError
from crawler.spiders.web import WebSpider
from crawler.supervisor.channel import report

_SECONDS = 0.2
_LOGIN_VARIABLES = "FRESHDEX_LOGIN_"


class Heartbeat:
    """Beats on the event loop, so the beats end if that is blocked or the crawl fails to close."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._timer: asyncio.TimerHandle | None = None
        self._rows_when_idle: int | None = None

    def __enter__(self) -> Self:
        self._crawler.signals.connect(self._start, signals.spider_opened)
        return self

    def __exit__(self, *_: object) -> None:
        if self._timer:
            self._timer.cancel()
        if isinstance(spider := self._crawler.spider, WebSpider):
            report.end_reason = "failed" if spider.status.error else spider.status.end_reason

    def _start(self) -> None:
        report.logins = {n: v for n, v in os.environ.items() if n.startswith(_LOGIN_VARIABLES)}
        self._beat()

    def _beat(self) -> None:
        spider = self._crawler.spider
        assert isinstance(spider, WebSpider)
        if spider.status.error:
            report.end_reason = "failed"
            return
        store = spider.worker.store
        accepted, durable = (store.accepted_rows, store.durable_rows) if store else (0, 0)
        if self._rows_when_idle is None and _has_nothing_new(spider):
            self._rows_when_idle = accepted
        report.has_caught_up = self._rows_when_idle is not None and durable >= self._rows_when_idle
        report.has_stored = durable > 0
        report.outages = len(spider.worker.outages.current) + len(spider.worker.logins.outages)
        report.queued = spider.status.stats.queued
        report.is_frontier_away = spider.worker.client.is_away
        report.beats += 1
        self._timer = asyncio.get_running_loop().call_later(_SECONDS, self._beat)


def _has_nothing_new(spider: WebSpider) -> bool:
    """Whether the queue is empty, or else revisits alone keep it from ever being so."""
    worker, stats = spider.worker, spider.status.stats
    if stats.revisits_in_a_row > stats.queued + len(worker.throttle):
        return True
    if spider.status.end_reason:  # the frontier is closed
        return False
    if stats.queued or worker.throttle or worker.client.has_pending or worker.client.is_away:
        return False
    try:
        frontier = worker.client.frontier.status(hosts=0)
    except FrontierAwayError:
        return False
    return not frontier.queued and frontier.leased <= len(worker.acks)
