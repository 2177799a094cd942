"""Decides when the crawl is started, and whether its end was a failure."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from crawler.supervisor.channel import ChildState
from crawler.supervisor.task import Ending, SupervisedTask
from crawler.worker.requests import requested_refreshes
from indexlib.sources.model import Source
from indexlib.storage.store import Store

# A restarted crawl counts as working once it has stored a page, caught up, or run for this long.
PROBATION_SECONDS = 30.0
# After so long, its next failure is retried as quickly as a first one.
STEADY_SECONDS = 300.0

# Scrapy's reasons for an end that the crawl and its user's limits didn't choose.
_INTERRUPTED = (None, "shutdown", "failed", "memusage_exceeded")
_FRONTIER_AWAY = "its frontier can't be reached"


class CrawlPlan(NamedTuple):
    first: Sequence[str]  # the words after `scrapy`
    # Without the seeds and rules that the first crawl has saved, or it would undo later edits.
    later: Sequence[str]
    watches: bool
    starts_now: bool  # otherwise once there is a source with seeds


class Crawling:
    def __init__(
        self, task: SupervisedTask, plan: CrawlPlan, store: Store, sources: Sequence[Source]
    ) -> None:
        self.task = task
        self._is_wanted = plan.starts_now or any(source.seeds for source in sources)
        self.has_caught_up = not self._is_wanted
        """Whether the first crawl has stored all that it will for now."""
        self.is_misused = False
        """Whether the first crawl has refused its arguments."""
        self.queued = self.outages = 0
        self._plan = plan
        self._store = store
        self._words = plan.first
        self._has_joined = True
        self._sources = sources  # those that the latest crawl started with
        self._requests: set[str] = set()  # those that a crawl was started for

    def poll(self) -> None:
        ending = self.task.poll()
        if ending:
            self._note(ending.report)
            self._conclude(ending)
        elif child := self.task.child:
            self._note(child.report)
            self._judge(child.report, time.monotonic() - child.started_at)

    def follow(self, sources: Sequence[Source]) -> None:
        """Want another crawl if the sources have changed since the latest one read them."""
        if not self._has_joined:  # until then, it saves its own seeds in the file
            self._sources = sources
            self._has_joined = self.task.child is None or self.task.child.report.beats > 0
        elif self.task.child is None and sources != self._sources:
            self._sources = sources
            self._is_wanted |= any(source.seeds for source in sources)

    def follow_requests(self) -> None:
        """Want another crawl if none runs, and someone has asked for a source's refresh."""
        requests = requested_refreshes(self._store)
        self._requests &= requests
        if self.task.child is None and requests != self._requests:
            self._requests, self._is_wanted = requests, True

    def start_if_due(self, corpus_bytes: int) -> None:
        if self._is_wanted and self.task.can_start:
            self._has_joined = False
            self.task.start("scrapy", self._words, corpus_bytes)

    def _note(self, report: ChildState) -> None:
        if report.beats:
            self._words, self.queued = self._plan.later, report.queued
            self.outages = report.outages
            self.task.environment |= report.logins
        self.has_caught_up |= report.has_caught_up and self._plan.watches

    def _judge(self, report: ChildState, seconds: float) -> None:
        if report.is_frontier_away:
            self.task.status.failure = _FRONTIER_AWAY  # the crawl itself waits for it
        elif report.end_reason or not report.beats:
            return
        elif report.has_stored or report.has_caught_up or seconds >= PROBATION_SECONDS:
            self.task.succeed()
            if seconds >= STEADY_SECONDS:
                self.task.reset_backoff()

    def _conclude(self, ending: Ending) -> None:
        report = ending.report
        is_first = self._plan.starts_now and not (self.has_caught_up or self.task.status.failures)
        if is_first and ending.status == 2 and not (self._plan.watches and report.beats):
            self.is_misused = True
        elif report.end_reason in _INTERRUPTED or ending.status < 0:
            self.task.fail(ending.cause, report.error, is_told=True)
            self.has_caught_up |= ending.status > 0 and not self._plan.watches
        else:  # A site that is down makes the status 1, but the crawl has done its work.
            self.task.succeed()
            self.task.reset_backoff()
            self.has_caught_up, self._is_wanted = True, False
