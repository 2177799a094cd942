"""Change rates from visits: a posterior for each page, under priors learnt from the others.

A belief is a distribution over RATES. The crawl's prior is fitted to all pages by
expectation-maximisation, and each host's prior is the crawl's, moved towards its own pages.
"""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from crawler.policy.freshness.model import Floats
from crawler.policy.freshness.pages import Pages

Beliefs = NDArray[np.float32]
Rows = NDArray[np.int64]

# Changes a second, from one in 48 years to two a second, in steps of the square root of two.
RATES = 2.0 ** np.linspace(-30.5, 1, 64)

_WAIT_STEP = 1 / 64
WAITS = np.exp(np.arange(-7, 22, _WAIT_STEP))  # seconds: from a millisecond to a century

_BLOCK = 8192  # pages at a time, which bounds the memory
_CRAWL_PRIOR_PAGES = 8.0  # what the crawl's prior weighs in a host's
_VAGUE_PRIOR_PAGES = 4.0  # what the vague prior weighs in the crawl's
_VAGUE_SPREAD = 2.5  # in natural logarithms
_COLD_ITERATIONS, _WARM_ITERATIONS, _HOST_ITERATIONS = 40, 2, 2


class WaitTable:
    """A function of rate and wait, tabulated so that a page costs one look-up."""

    def __init__(self, function: Callable[[Floats, Floats], Floats]) -> None:
        self.values: Beliefs = function(RATES[None, :], WAITS[:, None]).astype(np.float32)

    def at_log(self, log_waits: NDArray[np.floating]) -> Beliefs:
        steps = np.rint((log_waits - np.log(WAITS[0])) / _WAIT_STEP).astype(np.int64)
        return np.asarray(self.values.take(steps, axis=0, mode="clip"))

    def expected(self, beliefs: Beliefs, waits: Floats) -> Floats:
        """The function's mean under each page's belief, after each page's wait."""
        values = self.at_log(np.log(np.maximum(waits, WAITS[0])))
        return np.asarray(np.einsum("ij,ij->i", beliefs, values), np.float64)


_LOG_CHANCE_OF_CHANGE = WaitTable(lambda rates, waits: np.log(-np.expm1(-rates * waits)))


class Estimator:
    """Keeps the crawl's prior between calls, so that fitting it again takes few steps."""

    def __init__(self) -> None:
        self._prior: Beliefs | None = None

    def beliefs(self, pages: Pages, usual_interval: float) -> Iterator[tuple[Rows, Beliefs]]:
        """Blocks of row numbers with their posteriors.

        With nothing to go on, pages are taken to change about once a `usual_interval`.
        """
        prior = self._fit_prior(pages.history, usual_interval)
        by_host = np.argsort(pages.host, kind="stable")
        for start in range(0, len(pages), _BLOCK):
            rows = by_host[start : start + _BLOCK]
            yield rows, _posteriors(pages.history.take(rows), pages.host[rows], prior)

    def _fit_prior(self, history: NDArray[np.void], usual_interval: float) -> Beliefs:
        vague = _vague_prior(usual_interval)
        revisited = np.flatnonzero(has_evidence(history))
        if not len(revisited):
            return vague
        likelihoods = _likelihoods(history.take(revisited[:: len(revisited) // _BLOCK + 1]))
        prior = vague if self._prior is None else self._prior
        for _ in range(_COLD_ITERATIONS if self._prior is None else _WARM_ITERATIONS):
            counts = prior * (np.reciprocal(likelihoods @ prior) @ likelihoods)
            prior = _normalised(_smoothed(counts) + _VAGUE_PRIOR_PAGES * vague)
        self._prior = prior
        return prior


def estimate_rates(pages: Pages) -> Floats:
    """Each page's changes a second: the geometric mean of its posterior."""
    rates = np.empty(len(pages))
    for rows, beliefs in Estimator().beliefs(pages, usual_interval(pages)):
        rates[rows] = np.exp(beliefs @ np.log(RATES))
    return rates


def has_evidence(history: NDArray[np.void]) -> NDArray[np.bool_]:
    return np.asarray((history["quiet_time"] > 0) | (history["change_weight"] > 0))


def usual_interval(pages: Pages) -> float:
    """The median page's mean time between visits so far; a day if there is none."""
    history = pages.history[has_evidence(pages.history)]
    if not len(history):
        return 86_400.0
    intervals = (history["visited_at"] - history["first_seen"]) / (history["visits"] - 1)
    return max(float(np.median(intervals)), float(WAITS[0]))


def _posteriors(history: NDArray[np.void], hosts: Rows, crawl_prior: Beliefs) -> Beliefs:
    """For pages sorted by host."""
    likelihoods = _likelihoods(history)
    starts = np.flatnonzero(np.diff(hosts, prepend=-1))
    sizes = np.diff(starts, append=len(hosts))
    informative = has_evidence(history).astype(np.float32)[:, None]
    beliefs = _normalised(likelihoods * crawl_prior)
    for _ in range(_HOST_ITERATIONS):
        votes = beliefs * informative
        # A page's own visits are left out of its prior, or they would count twice.
        others = np.repeat(np.add.reduceat(votes, starts), sizes, axis=0) - votes
        beliefs = _normalised(likelihoods * (others + _CRAWL_PRIOR_PAGES * crawl_prior))
    return beliefs


def _likelihoods(history: NDArray[np.void]) -> Beliefs:
    """Scaled to a peak of one. Intervals with a change stand at their mean, ± a deviation."""
    mean, deviation = history["log_interval_mean"], np.sqrt(history["log_interval_variance"])
    logs = _LOG_CHANCE_OF_CHANGE.at_log(mean - deviation)
    logs += _LOG_CHANCE_OF_CHANGE.at_log(mean + deviation)
    logs *= history["change_weight"][:, None] / 2
    logs -= np.outer(history["quiet_time"], RATES.astype(np.float32))
    logs -= logs.max(axis=1, keepdims=True)
    # The floor keeps products clear of subnormal numbers, which are very slow.
    return np.asarray(np.exp(np.maximum(logs, -40, out=logs), out=logs))


def _vague_prior(interval: float) -> Beliefs:
    """Heavy-tailed, so that no rate is ruled out."""
    distance = np.log(RATES * interval) / _VAGUE_SPREAD
    return _normalised(((1 + distance**2 / 4) ** -2.5).astype(np.float32))


def _smoothed(counts: Beliefs) -> Beliefs:
    """Unsmoothed, the fit collapses onto a few spikes."""
    return np.convolve(counts, np.array([0.02, 0.96, 0.02], np.float32), mode="same")


def _normalised(weights: Beliefs) -> Beliefs:
    weights /= weights.sum(axis=-1, keepdims=True)
    return weights
