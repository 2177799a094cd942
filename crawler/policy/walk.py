"""The random surfer. In the long run, its share of visits to each page is that page's PageRank."""

import random
from collections.abc import Iterable, Sequence


class Walker:
    def __init__(self, seeds: Iterable[str], restart_chance: float, rng: random.Random) -> None:
        self._restart_chance = restart_chance
        self._rng = rng
        self._pages = list(seeds)
        self._known = set(self._pages)

    def step(self, page: str, links: Sequence[str]) -> str:
        """Where to go from a page with these distinct links."""
        if page not in self._known:
            self._known.add(page)
            self._pages.append(page)
        if links and self._rng.random() >= self._restart_chance:
            return self._rng.choice(links)
        return self.restart()

    def restart(self) -> str:
        """Any page visited so far, each as likely as the next."""
        return self._rng.choice(self._pages)
