"""Leases URLs from the frontier as fast as they can be fetched, and ends the crawl."""

import asyncio
import logging
import math
import time
from collections import deque
from datetime import datetime
from typing import Self

from scrapy import Request, Spider, signals
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider, DontCloseSpider
from scrapy.utils.defer import deferred_from_coro
from twisted.internet.defer import Deferred

from crawler import signals as cheap_signals
from crawler.frontier.contract import FrontierAwayError, Lease, Reply
from crawler.frontier.records import UrlMeta
from crawler.protocols.context import CONTEXT_KEY
from crawler.spiders.web import WebSpider
from crawler.worker.poison_urls import may_be_poison
from crawler.worker.visit import DOWNLOAD_KEY, Visit
from crawler.worker.worker import Worker
from indexlib.errors import FreshdexError
from indexlib.urls import canonical_url

logger = logging.getLogger(__name__)

_HEARTBEAT = 0.5
_POLL = 0.05  # while other workers may free a host or queue a URL at any moment
_RECONNECT = 0.5
# About as many turns of the event loop as a page takes from one step of the frontier to the next.
_QUIET_TURNS = 12
_LONGEST_GATHERING = 0.1
_BETWEEN_IDLE_FLUSHES = 1.0  # in mode=watch, which is idle after nearly every page
_BETWEEN_IDLE_SIGNALS = 0.5


class FrontierScheduler(BaseScheduler):
    """Starts a visit for each lease. Scrapy's engine gets only the requests of users' components.

    No error leaves this class: out of a scheduler, one can hang the engine.
    """

    def __init__(self, crawler: Crawler) -> None:
        assert isinstance(crawler.spider, WebSpider)
        self._crawler = crawler
        self._spider = crawler.spider
        self._status = self._spider.status
        self._worker: Worker | None = None
        self._own_requests: deque[Request] = deque()
        self._own_fingerprints: set[bytes] = set()
        self._poison: Visit | None = None  # the suspect that waits to be tried alone
        self._next_step: asyncio.Handle | None = None
        self._is_gathering = False
        self._quiet_turns = 0
        self._store_flush: asyncio.Task[None] | None = None
        self._flushed_at = self._idle_signal_at = -math.inf

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def open(self, spider: Spider) -> None:
        try:
            self._join()
        except FreshdexError as error:
            self._status.error = error

    def close(self, reason: str) -> Deferred[None]:
        """The pipelines have closed by now, so what they stored can be acknowledged."""
        self._status.end_reason = reason
        if self._next_step:
            self._next_step.cancel()
        return deferred_from_coro(self._leave(reason))

    def has_pending_requests(self) -> bool:
        """Always True, so Scrapy never closes the spider as idle. `_when_idle` closes it once the
        frontier is empty."""
        return True

    def enqueue_request(self, request: Request) -> bool:
        """Take a request from a user's component.

        A plain one joins the frontier, as a link would. One with a callback of its own is kept in
        memory, and is dropped if it repeats another.
        """
        if self._worker is None:
            return False
        if self._worker.scraping.ask_again(request):
            return True
        is_for_us = request.callback in (None, self._spider.parse) and request.method == "GET"
        if is_for_us and (url := canonical_url(request.url)):
            self._worker.client.pending.adds.append(UrlMeta(depth=1).task(url))
            self._step_soon()
            return True
        fingerprint = self._crawler.request_fingerprinter.fingerprint(request)
        if is_for_us or (fingerprint in self._own_fingerprints and not request.dont_filter):
            return False
        self._own_fingerprints.add(fingerprint)
        for key in (DOWNLOAD_KEY, CONTEXT_KEY):  # copied from a visit's request
            request.meta.pop(key, None)
        self._own_requests.append(request)
        return True

    def next_request(self) -> Request | None:
        if self._worker is None:
            self._status.stop("failed")
        elif self._next_step is None:
            self._step_soon()  # the engine has started
        return self._own_requests.popleft() if self._own_requests else None

    def _join(self) -> None:
        self._worker = self._spider.worker
        self._worker.client.flush = self._step_soon

    async def _leave(self, reason: str) -> None:
        if (worker := self._worker) is None:
            return
        try:
            worker.client.stop_answering()
            if worker.lifecycle.tasks:
                await asyncio.wait(worker.lifecycle.tasks)
            self._release_leases(worker, reason)
        except FrontierAwayError as error:
            logger.warning("%s The last pages will be fetched again.", error)
        except FreshdexError as error:
            self._status.error = self._status.error or error
        finally:
            await worker.renderer.close()
            worker.close()

    def _release_leases(self, worker: Worker, reason: str) -> None:
        if self._poison:
            worker.lifecycle.requeue(self._poison)
        if self._status.error is None:
            worker.acks.close()
        if reason == "finished":
            worker.mode.finish()
        self._status.stats.queued = worker.client.step(holding=worker.acks.tokens).queued

    def _step_soon(self) -> None:
        """Step once the pages that are under way have caught up, so that one step serves many.

        They then pass each stage together, while its code is in the processor's caches.
        """
        self._quiet_turns = 0
        if self._worker is None or self._is_gathering or self._status.end_reason:
            return
        if self._next_step and self._worker.client.is_away:
            return
        self._is_gathering = True
        if self._next_step:
            self._next_step.cancel()
        self._step_when_quiet(self._worker, time.monotonic() + _LONGEST_GATHERING)

    def _step_when_quiet(self, worker: Worker, deadline: float) -> None:
        self._quiet_turns += 1
        loop = asyncio.get_running_loop()
        if self._quiet_turns < _QUIET_TURNS and time.monotonic() < deadline:
            self._next_step = loop.call_soon(self._step_when_quiet, worker, deadline)
        else:
            self._next_step = loop.call_soon(self._step_safely, worker)

    def _step_safely(self, worker: Worker) -> None:
        self._is_gathering = False
        was_away = worker.client.is_away
        try:
            pause = self._step(worker)
        except FrontierAwayError as error:
            worker.client.note_disconnection()
            if not was_away:
                logger.warning("%s Waiting for it to come back.", error)
            if self._status.is_stopping():
                worker.client.stop_answering()
            pause = _RECONNECT
        except Exception as error:  # reported when the crawl has ended
            worker.fail(error)
            return
        if not self._is_gathering:
            loop = asyncio.get_running_loop()
            self._next_step = loop.call_later(pause, self._step_safely, worker)

    def _step(self, worker: Worker) -> float:
        """Send all that is pending to the frontier. Returns how long the next step can wait."""
        client = worker.client
        if self._status.error:
            return math.inf
        if not self._crawler.crawling:
            self._status.stop("shutdown")
        if client.is_away:
            client.step(holding=worker.acks.tokens)
            worker.discovery.forget()
            logger.warning("The frontier is back.")
        worker.acks.flush_if_due()
        worker.logins.tick()
        worker.rendering.tick()
        pause = min(worker.mode.tick(), _HEARTBEAT, client.lease_seconds / 4)
        wanted = self._room(worker)
        reply = client.step(wanted)
        self._status.stats.queued = reply.queued
        worker.follow_sources(reply.seeds)
        if worker.startup.has_links_to_queue:
            self._flush_store(worker)
        for lease in reply.leases:
            self._start(worker, lease)
        self._try_poison_alone(worker)
        if not worker.throttle and not reply.queued:
            self._when_idle(worker, reply)
        if client.has_pending:
            return 0.0
        if len(reply.leases) >= wanted:
            return pause
        has_other_workers = reply.leased > len(worker.acks) or not worker.run.is_ours
        return min(pause, _POLL if has_other_workers else math.inf, _or_never(reply.next_in))

    def _room(self, worker: Worker) -> int:
        """How many more visits can start."""
        options, engine = self._spider.options, self._crawler.engine
        opens_in = options.hours.opens_in(datetime.now()) if options.hours else 0
        self._status.stats.opens_in = opens_in
        if self._poison or opens_in or engine.paused or engine.needs_backout():
            return 0
        return max(options.concurrency - len(worker.throttle), 0)

    def _start(self, worker: Worker, lease: Lease) -> None:
        visit = worker.lifecycle.lease(lease, worker.client.epoch)
        if not may_be_poison(visit):
            worker.lifecycle.start(visit)
        elif self._poison is None:
            self._poison = visit
        else:
            worker.lifecycle.requeue(visit)

    def _try_poison_alone(self, worker: Worker) -> None:
        visit = self._poison
        if visit and visit not in worker.throttle:
            self._poison = None
            self._step_soon()
        elif visit and not visit.is_alone and len(worker.throttle) == 1:
            visit.is_alone = True
            worker.lifecycle.start(visit)

    def _when_idle(self, worker: Worker, reply: Reply) -> None:
        """With nothing to fetch, close the store's chunk. Once no lease is out anywhere, end."""
        if worker.acks:
            if worker.mode.ends or time.monotonic() > self._flushed_at + _BETWEEN_IDLE_FLUSHES:
                self._flush_store(worker)
        elif not (reply.leased or worker.client.has_pending or worker.startup.has_links_to_queue):
            if worker.discovery.queue_cut_links(is_last_chance=worker.mode.ends):
                self._step_soon()
            elif worker.mode.ends:
                self._close_if_idle(worker)

    def _flush_store(self, worker: Worker) -> None:
        if self._store_flush is None or self._store_flush.done():
            self._flushed_at = time.monotonic()
            self._store_flush = asyncio.create_task(worker.flush_store())

    def _close_if_idle(self, worker: Worker) -> None:
        """As in Scrapy, a receiver of `spider_idle` can keep the spider open, or give a reason."""
        if self._is_engine_busy() or time.monotonic() < self._idle_signal_at:
            return
        raised = cheap_signals.send(
            self._crawler, signals.spider_idle, (DontCloseSpider, CloseSpider)
        )
        if any(isinstance(each, DontCloseSpider) for each in raised):
            self._idle_signal_at = time.monotonic() + _BETWEEN_IDLE_SIGNALS
        elif not (worker.client.has_pending or self._is_engine_busy()):
            reasons = [each.reason for each in raised if isinstance(each, CloseSpider)]
            self._status.stop(reasons[0] if reasons else "finished")

    def _is_engine_busy(self) -> bool:
        engine = self._crawler.engine
        is_scraping = engine.scraper.slot is not None and not engine.scraper.slot.is_idle()
        return bool(self._own_requests or engine.downloader.active or is_scraping)


def _or_never(seconds: float | None) -> float:
    # Timers are rounded to milliseconds, and one that fires early would cost another step.
    return math.inf if seconds is None else seconds + 0.001
