"""Decides whether a URL that the frontier has handed out may be requested."""

from crawler.config.options import Options
from crawler.frontier.definition import Definition
from crawler.outcomes import Outcome
from crawler.policy.actions import action_of_url
from crawler.policy.traps import Patterns, endless_shape
from crawler.worker.content import barren_runs
from crawler.worker.frontier_client import FrontierClient
from crawler.worker.poison_urls import MOST_TRIES_ALONE, tries_alone
from crawler.worker.robots_cache import Origin, RobotsCache
from crawler.worker.throttle import Throttle
from crawler.worker.visit import Skip, Visit
from indexlib.sources.scope import origin_of
from indexlib.urls import canonical_url


class FetchPolicy:
    def __init__(
        self,
        options: Options,
        definition: Definition,
        client: FrontierClient,
        throttle: Throttle,
        robots: RobotsCache,
    ) -> None:
        self._options = options
        self._definition = definition
        self._client = client
        self._throttle = throttle
        self._robots = robots

    async def check(self, visit: Visit, address: str) -> None:
        """Raise Skip unless the visit may request `address`, which middlewares can change."""
        self._check_scope(visit)
        if reason := self._throttle.reason_to_postpone(visit):
            raise Skip(Outcome.POSTPONED, reason)
        if visit.is_alone:
            await self._count_try_alone(visit)
        origin = await self._robots.up_to_date(visit, visit.url)
        _check_robots(origin, visit.url)
        self._throttle.set_crawl_delay(visit, origin.robots.crawl_delay if origin.robots else 0.0)
        if address != visit.url:
            url = canonical_url(address) or address
            is_same_origin = origin_of(url) == origin.url
            _check_robots(
                origin if is_same_origin else await self._robots.up_to_date(visit, url), address
            )
        if visit.record is None and not visit.meta.seed and self._options.mode != "walk":
            self._check_limits(visit, origin)
            if visit.meta.after_barren:
                await self._check_trap(visit)

    def _check_scope(self, visit: Visit) -> None:
        """The rules may have changed since the URL was queued."""
        if visit.url not in self._definition.scope.seeds and (effect := action_of_url(visit.url)):
            raise Skip(Outcome.OUT_OF_SCOPE, f"it {effect}")
        is_from_seed = visit.meta.seed in self._definition.scope.seeds
        if not is_from_seed and (refusal := self._definition.refusal(visit.url, visit.meta)):
            raise Skip(Outcome.OUT_OF_SCOPE, refusal)

    async def _count_try_alone(self, visit: Visit) -> None:
        """Counted before the request, since a worker that dies of it can't count afterwards."""
        reply = await self._client.ask(counts=[tries_alone(visit, 1)])
        if reply.counts[0] > MOST_TRIES_ALONE:
            raise Skip(Outcome.SET_ASIDE, f"{visit.lease.deaths} workers died on it")

    def _check_limits(self, visit: Visit, origin: Origin) -> None:
        if 0 < self._options.max_depth < visit.meta.depth:
            raise Skip(Outcome.LIMIT, "it is deeper than DEPTH_LIMIT")
        if 0 < self._options.max_pages_per_host <= origin.pages:
            raise Skip(Outcome.LIMIT, "its host has MAX_PAGES_PER_HOST pages")
        pattern = endless_shape(visit.url, after_barren=visit.meta.after_barren)
        if pattern and self._options.trap_barren_pages:
            raise Skip(Outcome.TRAP, pattern)

    async def _check_trap(self, visit: Visit) -> None:
        if limit := self._options.trap_barren_pages:
            patterns = Patterns.of(visit.url)
            reply = await self._client.ask(counts=barren_runs(patterns))
            if pattern := patterns.exhausted(reply.counts, limit):
                raise Skip(Outcome.TRAP, pattern)


def _check_robots(origin: Origin, url: str) -> None:
    if origin.is_private:
        raise Skip(Outcome.PRIVATE, origin.trouble)
    if origin.robots is None:
        is_answer = origin.trouble.startswith("HTTP")
        reason = f"its robots.txt can't be read ({origin.trouble})" if is_answer else origin.trouble
        raise Skip(Outcome.POSTPONED, reason)
    if not origin.robots.allows(url):
        raise Skip(Outcome.FORBIDDEN, f"{origin.url}/robots.txt forbids it")
