"""A synthetic web and a fake clock, to compare revisit policies on the real planner.

Rates are changes a day, budgets are fetches a day, and times are days.
"""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from crawler.policy.freshness.estimation import Rows
from crawler.policy.freshness.history import History
from crawler.policy.freshness.model import POLICIES, Floats
from crawler.policy.freshness.pages import Pages
from crawler.policy.freshness.planner import DAY, Planner, RevisitSettings
from indexlib.errors import UsageError

BASELINES = ("nutch", "fixed-order", "random-order", "purely-random")

_EPOCH = 1e9  # what the fake clock reads at the start, in seconds
_NUTCH_SHRINK, _NUTCH_GROW = 0.8, 1.4
_NUTCH_LONGEST = 365.0


@dataclass(frozen=True)
class Simulation:
    """Means over the pages, weighted by importance, and over the time after the warm-up."""

    freshness: float
    age: float
    fetches_per_day: float
    visits: Floats  # a day, for each page


def typical_web(pages: int, scatter: float = 0.3, seed: int = 0) -> Floats:
    """Rates where 23, 15, 16, 16 and 30% of pages change every 1, 7, 30, 120 and 365 days.

    Each rate is then scattered log-normally, with `scatter` as the deviation.
    """
    random = np.random.default_rng(seed)
    kinds = np.searchsorted(np.cumsum([0.23, 0.15, 0.16, 0.16]), (np.arange(pages) + 0.5) / pages)
    days = np.array([1.0, 7, 30, 120, 365])[random.permutation(kinds)]
    return np.asarray(random.lognormal(0, scatter, pages) / days)


def simulate(
    rates: ArrayLike,
    budget: float,
    policy: str = "freshness",
    *,
    days: float = 3 * 365,
    warm_up: float = 365,
    importance: ArrayLike | None = None,
    later_rates: ArrayLike | None = None,
    seed: int = 0,
) -> Simulation:
    """Run one of POLICIES or BASELINES, which is never told the rates.

    With `later_rates`, the pages switch to those when the warm-up ends.
    """
    if policy not in POLICIES + BASELINES:
        raise UsageError(f"No policy {policy!r}. Choose one of: {', '.join(POLICIES + BASELINES)}.")
    before = np.asarray(rates, float)
    after = before if later_rates is None else np.asarray(later_rates, float)
    weights = np.ones(before.shape) if importance is None else np.asarray(importance, float)
    if not (before.ndim == 1 and before.size and before.shape == after.shape == weights.shape):
        raise UsageError("Give a list of rates, and as many later rates or importances.")
    if not (0 < budget < np.inf and 0 <= warm_up < days and (np.minimum(before, after) >= 0).all()):
        raise UsageError("Give a budget above 0, no negative rate, and more days than warm-up.")

    random = np.random.default_rng(seed)
    web = _Web(before, after, warm_up, random)
    if policy in POLICIES:
        _run_planner(web, RevisitSettings(policy, budget), weights, days)
    elif policy == "nutch":
        web = _best_nutch(partial(_Web, before, after, warm_up, random), budget, days)
    else:
        for moment, page in zip(_slots(budget, days), _order(policy, web, random), strict=False):
            web.visit(page, moment)
    return web.score(days, weights)


class _Web:
    """Knows when each copy goes stale, and adds up staleness and age exactly."""

    def __init__(
        self, before: Floats, after: Floats, warm_up: float, random: np.random.Generator
    ) -> None:
        self.size = len(before)
        self._before: list[float] = before.tolist()
        self._after: list[float] = after.tolist()
        self._warm_up = warm_up
        self._draw: Callable[[], float] = random.standard_exponential
        self._stale_at = [self._next_change(page, 0.0) for page in range(self.size)]
        self._stale_time = [0.0] * self.size
        self._summed_age = [0.0] * self.size
        self._visits = [0] * self.size

    def visit(self, page: int, moment: float) -> bool:
        """Fetch a page, and say whether it had changed."""
        self._visits[page] += moment >= self._warm_up
        if self._stale_at[page] > moment:
            return False
        self._account(page, moment)
        self._stale_at[page] = self._next_change(page, moment)
        return True

    def fetches_per_day(self, end: float) -> float:
        return sum(self._visits) / (end - self._warm_up)

    def score(self, end: float, weights: Floats) -> Simulation:
        for page in range(self.size):
            self._account(page, end)
        days = end - self._warm_up
        return Simulation(
            freshness=1 - float(np.average(self._stale_time, weights=weights)) / days,
            age=float(np.average(self._summed_age, weights=weights)) / days,
            fetches_per_day=self.fetches_per_day(end),
            visits=np.array(self._visits) / days,
        )

    def _account(self, page: int, until: float) -> None:
        stale_at = self._stale_at[page]
        start = max(stale_at, self._warm_up)
        if start < until:
            self._stale_time[page] += until - start
            self._summed_age[page] += ((until - stale_at) ** 2 - (start - stale_at) ** 2) / 2

    def _next_change(self, page: int, moment: float) -> float:
        if moment < self._warm_up:
            change = moment + self._wait(self._before[page])
            if change < self._warm_up:
                return change
        return max(moment, self._warm_up) + self._wait(self._after[page])

    def _wait(self, rate: float) -> float:
        return self._draw() / rate if rate else np.inf


def _run_planner(web: _Web, settings: RevisitSettings, importance: Floats, days: float) -> None:
    # Rounds are kept short in a crawl so that it notices new pages. Here there are none.
    planner = Planner(settings, longest_round=np.inf)
    records = [History.first(_EPOCH).to_bytes()] * web.size
    now, end = _EPOCH, _EPOCH + days * DAY
    while now < end:
        planned = planner.plan(Pages.of(records, importance=importance), now)
        for page, due in zip(planned.pages.tolist(), planned.due.tolist(), strict=True):
            if due < end:
                changed = web.visit(page, (due - _EPOCH) / DAY)
                records[page] = History.from_bytes(records[page]).visited(due, changed).to_bytes()
        now = planned.ends_at


def _best_nutch(new_web: Callable[[], _Web], budget: float, days: float) -> _Web:
    """Nutch's rule has no budget, so find the shortest interval at which it spends this one."""
    web = new_web()
    shortest = web.size / budget
    for _ in range(6):
        web = new_web()
        _run_nutch(web, shortest, days)
        spent = web.fetches_per_day(days) / budget
        if abs(spent - 1) < 0.002:
            break
        shortest *= max(spent, 0.5) ** 1.3  # fetches fall more slowly than the interval grows
    return web


def _run_nutch(web: _Web, shortest: float, days: float) -> None:
    longest = max(shortest, _NUTCH_LONGEST)
    for page in range(web.size):
        interval, moment = shortest, shortest * (page + 1) / web.size
        while moment < days:
            interval *= _NUTCH_SHRINK if web.visit(page, moment) else _NUTCH_GROW
            interval = min(max(interval, shortest), longest)
            moment += interval


def _slots(budget: float, days: float) -> Iterator[float]:
    return (number / budget for number in range(int(days * budget)))


def _order(policy: str, web: _Web, random: np.random.Generator) -> Iterator[int]:
    sweeps: dict[str, Callable[[], Rows]] = {
        "fixed-order": lambda: np.arange(web.size),
        "random-order": lambda: random.permutation(web.size),
        "purely-random": lambda: random.integers(web.size, size=web.size),
    }
    return itertools.chain.from_iterable(sweeps[policy]().tolist() for _ in itertools.count())
