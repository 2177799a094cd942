"""mode=walk: of all that a page leads to, one URL is queued, whether or not it was seen before."""

import random
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from crawler.frontier.contract import Fate
from crawler.outcomes import Outcome
from crawler.policy.scope import roots_after_redirect
from crawler.policy.walk import Walker
from crawler.records import Note
from crawler.seeds import Seed
from crawler.worker.discovery import Discovery
from crawler.worker.visit import Verdict, Visit

if TYPE_CHECKING:
    from crawler.worker.crawl import Crawl

_MOST_MISSES_IN_A_ROW = 100


class WalkDiscovery(Discovery):
    def __init__(self, crawl: "Crawl") -> None:
        super().__init__(crawl)
        settings = crawl.crawler.settings
        self._steps_left = settings.getint("WALK_STEPS")
        self._restart_chance = settings.getfloat("WALK_RESTART")
        self._random = random.Random(settings.get("WALK_RANDOM_SEED"))
        self._walker = Walker([], self._restart_chance, self._random)
        self._misses = 0
        self._has_started = False

    def add_seeds(self, seeds: Iterable[Seed]) -> None:
        """The walk starts at one of them, and reaches the others by restarting."""
        step = self._session.pending
        adds, revisits = step.adds[:], step.revisits[:]
        super().add_seeds(seeds)
        step.adds, step.revisits = adds, revisits
        self._walker = Walker(self._crawl.definition.seeds, self._restart_chance, self._random)
        if not self._has_started:
            self._has_started = True
            self._go(self._walker.restart())

    def add_sitemaps(self, visit: Visit, named: Sequence[str]) -> None:
        """A surfer reads no sitemaps."""

    def follow(self, visit: Visit, verdict: Verdict) -> None:
        if verdict.fate is Fate.REQUEUED:
            return
        verdict.fate = Fate.FINISHED
        page, redirect = verdict.page, verdict.redirect
        if redirect and visit.note.seed:
            self._widen_scope(
                visit.note.seed, roots_after_redirect(visit.note.seed, redirect.target)
            )
        if page and not redirect and verdict.outcome is not Outcome.SOFT_404:
            self._land(visit, page)
            self._misses = 0
            self._steps_left -= 1
            targets = dict.fromkeys(link.target for link in page.links if not link.nofollow)
            self._go(self._walker.step(visit.url, list(filter(self.admits, targets))))
            return
        self._misses += 1
        if redirect and self.admits(redirect.target):
            via = (*visit.note.via, visit.url)
            self._go(redirect.target, Note(1, seed=visit.note.seed, via=via))
        else:
            self._go(self._walker.restart())

    def _go(self, url: str, note: Note | None = None) -> None:
        if self._steps_left > 0 and self._misses < _MOST_MISSES_IN_A_ROW:
            self._session.pending.revisits.append((note or Note(1)).task(url))
