"""Takes URLs from the frontier as fast as they can be fetched, and knows when the crawl is over."""

import asyncio
import logging
import math
import time
from collections import deque
from datetime import datetime
from typing import Self

from scrapy import Request, Spider
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler

from crawler.frontier.contract import FrontierAwayError, Lease, Reply
from crawler.records import Note
from crawler.spiders.web import spider_of
from crawler.worker import joining
from crawler.worker.suspects import is_suspect
from crawler.worker.visit import Visit, trip_of
from indexlib.errors import FreshdexError
from indexlib.urls import canonical_url

logger = logging.getLogger(__name__)

_HEARTBEAT = 0.5
_POLL = 0.05  # while other workers may free a host or queue a URL at any moment
_RECONNECT = 0.5
# About as many turns of the event loop as Scrapy takes to pass a page from one stage to the next.
_QUIET_TURNS = 12
_LONGEST_GATHERING = 0.1
_BETWEEN_IDLE_FLUSHES = 1.0  # in mode=watch, which is idle after nearly every page


class FrontierScheduler(BaseScheduler):
    """No error leaves this class: out of a scheduler, one can hang Scrapy's engine."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._spider = spider_of(crawler)
        self._crawl = self._spider.crawl
        self._ready: deque[Request] = deque()
        self._suspect: Visit | None = None
        self._next_step: asyncio.Handle | None = None
        self._is_hurried = self._is_closed = False
        self._quiet_turns = 0
        self._flush: asyncio.Task[None] | None = None
        self._flushed_at = -math.inf

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def open(self, spider: Spider) -> None:
        try:
            self._join()
        except FreshdexError as error:
            self._crawl.error = error

    def close(self, reason: str) -> None:
        """The pipelines have closed by now, so what they stored can be acknowledged."""
        crawl = self._crawl
        self._is_closed = True
        crawl.end_reason = reason
        if self._next_step:
            self._next_step.cancel()
        try:
            if crawl.is_open:
                self._say_goodbye(reason)
        except FrontierAwayError as error:
            logger.warning("%s The last pages will be fetched again.", error)
        except FreshdexError as error:
            crawl.error = crawl.error or error
        finally:
            crawl.close()

    def has_pending_requests(self) -> bool:
        """Only a step can tell, and it ends the crawl itself."""
        return True

    def enqueue_request(self, request: Request) -> bool:
        """Of a request that isn't ours, only the URL is kept."""
        if trip_of(request):
            self._ready.append(request)
        elif url := canonical_url(request.url):
            self._crawl.session.pending.adds.append(Note(depth=1).task(url))
        else:
            return False
        return True

    def next_request(self) -> Request | None:
        if not self._crawl.is_open:
            self._crawl.end("failed")
        elif self._next_step is None:
            self._hurry()  # the engine has started
        return self._ready.popleft() if self._ready else None

    def _join(self) -> None:
        self._crawl.open()
        self._crawl.session.hurry = self._hurry

    def _hurry(self) -> None:
        """Step once the pages that are under way have caught up, so that one step serves many.

        They then pass each stage together, while its code is in the processor's caches.
        """
        self._quiet_turns = 0
        if self._is_hurried or self._is_closed or (self._next_step and self._crawl.session.is_away):
            return
        self._is_hurried = True
        if self._next_step:
            self._next_step.cancel()
        self._step_when_quiet(time.monotonic() + _LONGEST_GATHERING)

    def _step_when_quiet(self, deadline: float) -> None:
        self._quiet_turns += 1
        loop = asyncio.get_running_loop()
        if self._quiet_turns < _QUIET_TURNS and time.monotonic() < deadline:
            self._next_step = loop.call_soon(self._step_when_quiet, deadline)
        else:
            self._next_step = loop.call_soon(self._step_safely)

    def _step_safely(self) -> None:
        crawl, session = self._crawl, self._crawl.session
        self._is_hurried = False
        was_away = session.is_away
        try:
            pause = self._step()
        except FrontierAwayError as error:
            session.note_outage()
            if not was_away:
                logger.warning("%s Waiting for it to come back.", error)
            if crawl.is_stopping():
                session.stop_answering()
            pause = _RECONNECT
        except Exception as error:  # reported when the crawl has ended
            crawl.fail(error)
            return
        if not self._is_hurried:
            self._next_step = asyncio.get_running_loop().call_later(pause, self._step_safely)

    def _step(self) -> float:
        """Say how long the next step can wait."""
        crawl, session = self._crawl, self._crawl.session
        if crawl.error:
            return math.inf
        if not self._crawler.crawling:
            crawl.end("shutdown")
        if session.is_away:
            session.step(holding=crawl.tokens)
            crawl.discovery.forget()
            logger.warning("The frontier is back.")
        pause = min(crawl.tick(), _HEARTBEAT, session.lease_seconds / 4)
        wanted = self._room()
        reply = session.step(wanted)
        crawl.tally.queued = reply.queued
        crawl.discovery.add_pushed_seeds(reply.seeds)
        if session.is_definition_outdated:
            joining.catch_up(crawl)
        for lease in reply.leases:
            self._start(lease)
        self._try_suspect_alone()
        if not crawl.hosts and not reply.queued:
            self._when_idle(reply)
        if session.has_news:
            return 0.0
        if len(reply.leases) >= wanted:
            return pause
        has_company = reply.leased > len(crawl.hosts) + len(crawl.ledger) or not crawl.run.is_ours
        return min(pause, _POLL if has_company else math.inf, _or_never(reply.next_in))

    def _room(self) -> int:
        crawl, hours = self._crawl, self._crawl.options.hours
        crawl.tally.opens_in = hours.opens_in(datetime.now()) if hours else 0
        if self._suspect or crawl.tally.opens_in or self._crawler.engine.needs_backout():
            return 0
        return max(crawl.options.concurrency - len(crawl.hosts), 0)

    def _start(self, lease: Lease) -> None:
        visit = self._crawl.begin(lease)
        if not is_suspect(visit):
            self._crawler.engine.crawl(self._spider.request_for(visit))
        elif self._suspect is None:
            self._suspect = visit
        else:
            self._crawl.hand_back(visit)

    def _try_suspect_alone(self) -> None:
        suspect, hosts = self._suspect, self._crawl.hosts
        if suspect and suspect not in hosts:
            self._suspect = None
            self._hurry()
        elif suspect and not suspect.is_alone and len(hosts) == 1:
            suspect.is_alone = True
            self._crawler.engine.crawl(self._spider.request_for(suspect))

    def _when_idle(self, reply: Reply) -> None:
        """With nothing to fetch, close the chunk. Once no lease is out anywhere, end."""
        crawl = self._crawl
        if crawl.ledger:
            is_due = crawl.mode.ends or time.monotonic() > self._flushed_at + _BETWEEN_IDLE_FLUSHES
            if is_due and (self._flush is None or self._flush.done()):
                self._flushed_at = time.monotonic()
                self._flush = asyncio.create_task(self._spider.store_now())
        elif not reply.leased and not crawl.session.has_news:
            if crawl.discovery.queue_cut_links():
                self._hurry()
            elif crawl.mode.ends:
                crawl.end("finished")

    def _say_goodbye(self, reason: str) -> None:
        crawl = self._crawl
        for visit in crawl.hosts.visits:
            crawl.hand_back(visit)
        self._spider.acknowledge_buffered_rows()
        crawl.ledger.close()
        if reason == "finished":
            crawl.mode.finish()
        crawl.tally.queued = crawl.session.step(holding=crawl.tokens).queued


def _or_never(seconds: float | None) -> float:
    # Timers are rounded to milliseconds, and one that fires early would cost another step.
    return math.inf if seconds is None else seconds + 0.001
