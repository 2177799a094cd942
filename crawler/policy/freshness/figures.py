"""What the visits so far say about a crawl: the figures of `freshdex report`."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from crawler.policy.freshness.estimation import (
    RATES,
    WAITS,
    Beliefs,
    Estimator,
    WaitTable,
    has_evidence,
    usual_interval,
)
from crawler.policy.freshness.model import (
    Floats,
    checked_policy,
    expected_age,
    expected_freshness,
    spend,
    urgency,
)
from crawler.policy.freshness.pages import Pages
from crawler.policy.freshness.planner import DAY, RevisitSettings

_SPANS = {
    "under a minute": 60.0,
    "a minute to an hour": 3600.0,
    "an hour to a day": DAY,
    "a day to a week": 7 * DAY,
    "a week to a month": 30 * DAY,
    "1 to 4 months": 120 * DAY,
    "over 4 months": math.inf,
}
_BUDGET_FACTORS = (0.25, 0.5, 1.0, 2.0, 4.0)
_FORECAST_SAMPLE = 2000


@dataclass(frozen=True)
class Bucket:
    label: str
    pages: int


@dataclass(frozen=True)
class Lifespan:
    """How many pages lived this long and went, and how many have lived this long so far."""

    label: str
    gone: int
    alive: int


@dataclass(frozen=True)
class Forecast:
    """The long-run freshness and age at a budget of fetches a day."""

    budget: float
    freshness: float
    age: float
    is_current: bool


@dataclass(frozen=True)
class Outlook:
    """Times are seconds. Estimates are None or empty until some page has been revisited."""

    pages: int
    revisited: int
    lifespans: tuple[Lifespan, ...]
    median_lifespan: float | None  # None until half the pages have gone
    freshness: float | None = None
    age: float | None = None
    half_life: float | None = None
    change_intervals: tuple[Bucket, ...] = ()
    budgets: tuple[Forecast, ...] = ()


def outlook(pages: Pages, settings: RevisitSettings, now: float) -> Outlook:
    living = pages.take(pages.living())
    revisited = int(has_evidence(living.history).sum())
    lifespans, median_lifespan = _lifespans(pages)
    if not revisited:
        return Outlook(len(living), 0, lifespans, median_lifespan)

    chance_current = WaitTable(lambda rates, waits: np.exp(-rates * waits))
    age_after = WaitTable(lambda rates, waits: waits * (1 - expected_freshness(rates, 1 / waits)))
    waited = now - living.history["visited_at"]
    step = len(living) // _FORECAST_SAMPLE + 1
    freshness, age, shares, sample, weights = 0.0, 0.0, np.zeros(len(RATES)), [], []
    for rows, beliefs in Estimator().beliefs(living, usual_interval(living)):
        freshness += float(chance_current.expected(beliefs, waited[rows]).sum()) / len(living)
        age += float(age_after.expected(beliefs, waited[rows]).sum()) / len(living)
        shares += beliefs.sum(axis=0, dtype=np.float64) / len(living)
        sample.append(beliefs[::step].copy())
        weights.append(living.importance[rows[::step]])
    return Outlook(
        len(living),
        revisited,
        lifespans,
        median_lifespan,
        min(freshness, 1.0),
        age,
        half_life=float(np.interp(0.5, 1 - chance_current.values @ shares, WAITS)),
        change_intervals=_change_intervals(shares, len(living)),
        budgets=_forecasts(np.concatenate(sample), np.concatenate(weights), settings, len(living)),
    )


def _span_counts(durations: Floats, weights: Floats | None = None) -> Floats:
    spans = np.searchsorted(list(_SPANS.values()), durations, side="right")
    return np.bincount(spans, weights, minlength=len(_SPANS)).astype(np.float64)


def _change_intervals(shares: Floats, pages: int) -> tuple[Bucket, ...]:
    # Rounding the running total keeps the sum equal to the number of pages.
    running = np.rint(np.cumsum(_span_counts(1 / RATES, shares / shares.sum())) * pages)
    counts = np.diff(running, prepend=0)
    return tuple(Bucket(label, int(count)) for label, count in zip(_SPANS, counts, strict=True))


def _lifespans(pages: Pages) -> tuple[tuple[Lifespan, ...], float | None]:
    """Lifespans from first sight, and their Kaplan-Meier median."""
    history = pages.history[pages.history["gone_at"] != pages.history["first_seen"]]
    gone = history["gone_at"] > 0
    lived = np.where(gone, history["gone_at"], history["visited_at"]) - history["first_seen"]
    counts = zip(_SPANS, _span_counts(lived[gone]), _span_counts(lived[~gone]), strict=True)
    spans = tuple(Lifespan(label, int(ended), int(alive)) for label, ended, alive in counts)
    order = np.lexsort((~gone, lived))
    surviving = np.cumprod(1 - gone[order] / np.arange(len(order), 0, -1))
    halved = np.flatnonzero(surviving <= 0.5 + 1e-9)
    return spans, float(lived[order[halved[0]]]) if len(halved) else None


def _forecasts(
    beliefs: Beliefs, importance: Floats, settings: RevisitSettings, pages: int
) -> tuple[Forecast, ...]:
    """For a sample of pages, visited as the planner would while it believes what it does now."""
    urgencies = WaitTable(partial(urgency, checked_policy(settings.policy))).values
    curves = (beliefs @ urgencies.T) * importance[:, None].astype(np.float32)
    forecasts = []
    for factor in _BUDGET_FACTORS:
        budget = factor * settings.daily_budget(pages)
        scaled = RevisitSettings(settings.policy, budget, settings.longest_interval)
        interval = scaled.mean_interval(pages)
        frequencies_at = partial(_frequencies, curves, max(scaled.longest(pages), interval))
        frequencies = spend(len(beliefs) / interval, frequencies_at)[:, None]
        freshness = (beliefs * expected_freshness(RATES, frequencies)).sum(axis=1).mean()
        age = (beliefs * expected_age(RATES, frequencies)).sum(axis=1).mean()
        forecasts.append(Forecast(budget, min(float(freshness), 1.0), float(age), factor == 1))
    return tuple(forecasts)


def _frequencies(curves: Beliefs, longest: float, threshold: float) -> Floats:
    """Each page is visited at the wait where its urgency reaches the threshold."""
    steps = np.zeros(len(curves), np.int64)
    rows, last = np.arange(len(curves)), len(WAITS) - 1
    for bit in reversed(range(last.bit_length())):
        further = np.minimum(steps + (1 << bit), last)
        steps = np.where(curves[rows, further] < np.float64(threshold), further, steps)
    return np.asarray(1 / np.minimum(WAITS[steps], longest))
