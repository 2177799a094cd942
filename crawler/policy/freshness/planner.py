"""Which pages to revisit next, and when.

Time is cut into rounds. Each round's share of the budget goes to the pages whose visit is worth
most, so the budget holds whatever the estimates are, and no due time is ever stored.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from crawler.policy.freshness.estimation import Estimator, Rows, WaitTable
from crawler.policy.freshness.model import Floats, checked_policy, urgency
from crawler.policy.freshness.pages import Pages
from indexlib.errors import UsageError

DAY = 86_400.0

_ROUNDS_PER_INTERVAL = 16
_SHORTEST_ROUND = 0.25
_LONGEST_IN_MEAN_INTERVALS = 16


@dataclass(frozen=True)
class RevisitSettings:
    policy: str = "freshness"
    budget: float | None = None  # fetches a day; None is one for each page
    longest_interval: float | None = None  # seconds; None is 16 mean intervals
    host_delay: float = 0.0  # the least seconds between two requests to a host

    def __post_init__(self) -> None:
        checked_policy(self.policy)
        for name, value, unit in [
            ("REVISIT_BUDGET", self.budget, "fetches a day"),
            ("REVISIT_MAX_INTERVAL", self.longest_interval, "seconds"),
        ]:
            if value is not None and not 0 < value < math.inf:
                raise UsageError(f"{name} is {value:g}. Give a number of {unit} above 0.")

    def daily_budget(self, pages: int) -> float:
        return self.budget or max(pages, 1)

    def mean_interval(self, pages: int) -> float:
        """The seconds between a page's visits if all pages were treated alike."""
        return max(pages, 1) * DAY / self.daily_budget(pages)

    def longest(self, pages: int) -> float:
        return self.longest_interval or _LONGEST_IN_MEAN_INTERVALS * self.mean_interval(pages)


@dataclass(frozen=True)
class Round:
    """Visit row `pages[i]` at time `due[i]`, and plan again at `ends_at`."""

    pages: Rows
    due: Floats
    ends_at: float


class Planner:
    def __init__(self, settings: RevisitSettings, longest_round: float = 3600.0) -> None:
        self._settings = settings
        self._longest_round = longest_round
        self._estimator = Estimator()
        self._urgency = WaitTable(partial(urgency, checked_policy(settings.policy)))

    def plan(self, pages: Pages, now: float) -> Round:
        """The round that starts now. Its visits are evenly spaced, at the budget's rate."""
        living = len(pages.living())
        spacing = DAY / self._settings.daily_budget(living)
        wanted = self._settings.mean_interval(living) / _ROUNDS_PER_INTERVAL
        visits = math.ceil(max(min(wanted, self._longest_round), _SHORTEST_ROUND) / spacing)
        length = visits * spacing

        ranked = self._ranked(pages, now + length / 2, length, visits)
        if self._settings.host_delay:
            most = math.ceil(length / self._settings.host_delay)
            ranked = _within_host_limit(pages, ranked, most)
        chosen = ranked[:visits]
        due = now + np.arange(len(chosen)) * (length / max(len(chosen), 1))
        return Round(chosen, due, now + length)

    def _ranked(self, pages: Pages, moment: float, length: float, visits: int) -> Rows:
        """The candidates, best first: the overdue, then the hinted, then all by urgency."""
        history, living = pages.history, pages.living()
        waited = moment - history["tried_at"]
        is_gone = history["gone_at"] > 0
        overdue = waited + length > self._longest_waits(pages, len(living))

        worth = np.zeros(len(pages))
        worth[living] = self._worth(pages.take(living), waited[living])
        hinted = np.flatnonzero(pages.hinted & ~pages.queued)
        # Hints get at most half of a round, so that one busy sitemap can't take the budget.
        hinted = hinted[np.argsort(-waited[hinted], kind="stable")[: (visits + 1) // 2]]

        tier = np.zeros(len(pages), np.int8)
        tier[hinted] = 1
        tier[overdue] = 2
        worth[overdue] = waited[overdue]
        candidates = np.flatnonzero(~pages.queued & (~is_gone | (tier > 0)))
        keys = (waited[candidates], worth[candidates], tier[candidates])
        return candidates[np.lexsort([-key for key in keys])]

    def _longest_waits(self, pages: Pages, living: int) -> Floats:
        history, longest = pages.history, self._settings.longest(living)
        waits = np.full(len(pages), longest)
        sources = history["is_source"]
        # Feeds change often, which would count against them, but new pages are found there.
        # They get the mean interval, or a longer one if that would take over half the budget.
        stretch = max(1.0, 2 * np.count_nonzero(sources) / max(living, 1))
        waits[sources] = min(longest, stretch * self._settings.mean_interval(living))
        # A page that is gone is checked at doubling intervals.
        gone = history["gone_at"] > 0
        waits[gone] = np.maximum(longest, (history["tried_at"] - history["gone_at"])[gone])
        return waits

    def _worth(self, pages: Pages, waited: Floats) -> Floats:
        if self._settings.policy == "uniform":
            return waited * pages.importance
        worth = np.empty(len(pages))
        interval = self._settings.mean_interval(len(pages))
        for rows, beliefs in self._estimator.beliefs(pages, interval):
            worth[rows] = self._urgency.expected(beliefs, waited[rows])
        return worth * pages.importance


def _within_host_limit(pages: Pages, ranked: Rows, most: int) -> Rows:
    """Drop what a host could not serve politely in the round, so that others get the budget."""
    hosts = pages.host[ranked]
    by_host = np.argsort(hosts, kind="stable")
    place = np.empty(len(ranked), np.int64)
    place[by_host] = np.arange(len(ranked)) - np.searchsorted(hosts[by_host], hosts[by_host])
    # What is queued already uses up the host's time, but for the one request under way.
    backlog = np.maximum(np.bincount(pages.host, pages.queued) - 1, 0)
    return ranked[place + backlog[hosts] < most]
