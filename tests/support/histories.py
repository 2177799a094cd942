"""Made-up visits to pages."""

import math
import random
from collections.abc import Iterable

from crawler.policy.freshness import DAY, History

START = 1.7e9


def visited(changes: Iterable[bool], every: float = DAY, history: History | None = None) -> History:
    history = history or History.first(START)
    for changed in changes:
        history = history.visited(history.visited_at + every, changed)
    return history


def observed(changes_a_day: float, visits: int, rng: random.Random) -> History:
    """A Poisson page, visited at irregular intervals of about a day."""
    history = History.first(START)
    for _ in range(visits):
        days = rng.lognormvariate(0, 0.7)
        changed = rng.random() > math.exp(-changes_a_day * days)
        history = history.visited(history.visited_at + days * DAY, changed)
    return history
