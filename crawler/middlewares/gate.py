"""The last word on whether a URL that the frontier handed out is requested."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler

from crawler.outcomes import Outcome
from crawler.policy.traps import Patterns, endless_shape
from crawler.records import Kind
from crawler.spiders.web import crawl_of
from crawler.worker.content import barren_runs
from crawler.worker.crawl import Crawl
from crawler.worker.origins import Origin
from crawler.worker.suspects import MOST_TRIES_ALONE, tries_alone
from crawler.worker.visit import Excluded, Visit, trip_of


class Gate:
    """Raises Excluded for a URL that must not be fetched. Nothing passes before robots.txt."""

    def __init__(self, crawl: Crawl) -> None:
        self._crawl = crawl
        self._options = crawl.options

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawl_of(crawler))

    async def process_request(self, request: Request) -> None:
        trip = trip_of(request)
        if trip is None or trip.is_errand:
            return
        visit = trip.visit
        self._check_scope(visit)
        self._check_host(visit)
        if visit.is_alone:
            await self._count_try_alone(visit)
        origin = await self._crawl.origins.up_to_date(visit)
        self._check_robots(visit, origin, request.url)
        if visit.record is None and not visit.note.seed and not self._crawl.is_walk:
            self._check_limits(visit, origin)
            if visit.note.after_barren:
                await self._check_yield(visit)

    def _check_scope(self, visit: Visit) -> None:
        """The rules may have changed since the URL was queued."""
        if not visit.note.seed:
            is_listing = visit.note.kind != Kind.PAGE
            if refusal := self._crawl.definition.scope.refusal(visit.url, is_listing=is_listing):
                raise Excluded(Outcome.OUT_OF_SCOPE, refusal)

    def _check_host(self, visit: Visit) -> None:
        if reason := self._crawl.reason_to_postpone(visit):
            raise Excluded(Outcome.POSTPONED, reason)

    async def _count_try_alone(self, visit: Visit) -> None:
        """Counted before the request, since a worker that dies of it can't count afterwards."""
        reply = await self._crawl.session.ask(counts=[tries_alone(visit, 1)])
        if reply.counts[0] > MOST_TRIES_ALONE:
            raise Excluded(Outcome.SET_ASIDE, f"{visit.lease.deaths} workers died on it")

    def _check_robots(self, visit: Visit, origin: Origin, address: str) -> None:
        if origin.is_private:
            raise Excluded(Outcome.PRIVATE, origin.trouble)
        if origin.robots is None:
            is_answer = origin.trouble.startswith("HTTP")
            reason = (
                f"its robots.txt can't be read ({origin.trouble})" if is_answer else origin.trouble
            )
            raise Excluded(Outcome.POSTPONED, reason)
        self._crawl.hosts.set_crawl_delay(visit, origin.robots.crawl_delay)
        if not all(map(origin.robots.allows, {visit.url, address})):
            raise Excluded(Outcome.FORBIDDEN, f"{origin.url}/robots.txt forbids it")

    def _check_limits(self, visit: Visit, origin: Origin) -> None:
        if 0 < self._options.max_depth < visit.note.depth:
            raise Excluded(Outcome.LIMIT, "it is deeper than DEPTH_LIMIT")
        if 0 < self._options.max_pages_per_host <= origin.pages:
            raise Excluded(Outcome.LIMIT, "its host has MAX_PAGES_PER_HOST pages")
        pattern = endless_shape(visit.url, after_barren=visit.note.after_barren)
        if pattern and self._options.trap_barren_pages:
            raise Excluded(Outcome.TRAP, pattern)

    async def _check_yield(self, visit: Visit) -> None:
        if limit := self._options.trap_barren_pages:
            patterns = Patterns.of(visit.url)
            reply = await self._crawl.session.ask(counts=barren_runs(patterns))
            if pattern := patterns.exhausted(reply.counts, limit):
                raise Excluded(Outcome.TRAP, pattern)
