"""mode=walk: a random surfer. Each page queues one of its links, seen before or not."""

import math
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from crawler.frontier.contract import Fate
from crawler.frontier.records import UrlMeta
from crawler.outcomes import Outcome
from crawler.policy.actions import links_to_follow
from crawler.policy.walk import Walker
from crawler.worker.discovery import Discovery
from crawler.worker.modes.discover import Discover
from crawler.worker.visit import Visit, VisitResult
from indexlib.sources.scope import roots_after_redirect

_MOST_MISSES_IN_A_ROW = 100


class Walk(Discover):
    """All of its work is in WalkDiscovery, on a temporary frontier."""

    def tick(self) -> float:
        return math.inf


@dataclass
class WalkDiscovery(Discovery):
    def __post_init__(self) -> None:
        super().__post_init__()
        self._steps_left = self.options.walk.steps
        self._random = random.Random(self.options.walk.random_seed)
        self._walker = Walker([], self.options.walk.restart_chance, self._random)
        self._misses = 0
        self._has_started = False

    def check_depths(self) -> None:
        """A walk has no depth."""

    def add_seeds(self, seeds: Iterable[str]) -> None:
        """The walk starts at one of them, and reaches the others by restarting."""
        chance = self.options.walk.restart_chance
        self._walker = Walker(self.definition.scope.seeds, chance, self._random)
        if self.definition.sources and not self._has_started:
            self._has_started = True
            self._go(self._walker.restart())

    def add_sitemaps(self, visit: Visit, named: Sequence[str]) -> None:
        """A walk reads no sitemaps."""

    def follow(self, visit: Visit, result: VisitResult) -> None:
        if result.fate is Fate.REQUEUED:
            return
        result.fate = Fate.FINISHED
        # The next visit needs the page's links again, so it must not get a 304.
        result.record = result.record and result.record._replace(etag=None, last_modified=None)
        page, redirect, seed = result.page, result.redirect, visit.meta.seed
        if redirect and seed:
            self._widen_scope(seed, roots_after_redirect(seed, redirect.target))
        if page and not redirect and result.outcome is not Outcome.SOFT_404:
            self._land(visit, page)
            self._misses = 0
            self._steps_left -= 1
            targets = dict.fromkeys(links_to_follow(page.links, has_credentials=visit.is_private))
            self._go(self._walker.step(visit.url, list(filter(self.admits, targets))))
            return
        self._misses += 1
        if redirect and self.admits(redirect.target):
            self._go(redirect.target, UrlMeta(1, seed=seed, via=(*visit.meta.via, visit.url)))
        else:
            self._go(self._walker.restart())

    def _go(self, url: str, meta: UrlMeta | None = None) -> None:
        if self._steps_left > 0 and self._misses < _MOST_MISSES_IN_A_ROW:
            self.acks.revisit((meta or UrlMeta(1)).task(url))
