"""Cho and Garcia-Molina's model: pages change as Poisson processes, at rates that are known.

Rates, frequencies and intervals may be in any one unit of time.
"""

from collections.abc import Callable
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from indexlib.errors import UsageError

Floats = NDArray[np.float64]
Policy = Literal["freshness", "age", "uniform", "proportional"]
POLICIES: tuple[Policy, ...] = get_args(Policy)

# Below this many changes an interval, the closed forms lose their digits to cancellation.
_FEW_CHANGES = 1e-3


def checked_policy(name: str) -> Policy:
    if name not in POLICIES:
        raise UsageError(f"REVISIT_POLICY is {name!r}. Choose one of: {', '.join(POLICIES)}.")
    return name


def expected_freshness(rates: ArrayLike, frequencies: ArrayLike) -> Floats:
    """The share of the time that a copy is current, if it is revisited at even intervals."""
    changes = _changes_per_visit(rates, frequencies)
    return np.divide(-np.expm1(-changes), changes, out=np.ones_like(changes), where=changes > 0)


def expected_age(rates: ArrayLike, frequencies: ArrayLike) -> Floats:
    """The mean time since a copy went stale, counting 0 while it is current."""
    changes = _changes_per_visit(rates, frequencies)
    with np.errstate(divide="ignore", invalid="ignore"):
        exact = 0.5 - (1 - expected_freshness(rates, frequencies)) / changes
        share = np.where(changes < _FEW_CHANGES, changes / 6, exact)
        return np.where(changes > 0, share / np.asarray(frequencies), 0.0)


def urgency(policy: Policy, rates: ArrayLike, waited: ArrayLike) -> Floats:
    """What a visit is worth to a policy after this wait. It never falls as the wait grows.

    For the two optimal policies it is the gain from one more visit per unit of time, at a
    frequency of 1 / waited. A budget is spent best when that is the same for all pages.
    """
    rate, wait = np.broadcast_arrays(np.asarray(rates, float), np.asarray(waited, float))
    changes = rate * wait
    if policy == "uniform":
        return wait.copy()
    if policy == "proportional":
        return np.asarray(changes)
    with np.errstate(divide="ignore", invalid="ignore"):
        two_or_more = -np.expm1(-changes) - changes * np.exp(-changes)
        if policy == "freshness":
            exact, leading_term = two_or_more / rate, changes * wait / 2
        else:
            exact, leading_term = wait**2 / 2 - two_or_more / rate**2, changes * wait**2 / 3
    return np.asarray(np.where(changes < _FEW_CHANGES, leading_term, exact))


def allocate(
    rates: ArrayLike, budget: float, policy: str = "freshness", importance: ArrayLike = 1.0
) -> Floats:
    """Each page's visits per unit of time, when `budget` of them are shared by a policy."""
    chosen = checked_policy(policy)
    rate, weight = np.broadcast_arrays(np.asarray(rates, float), np.asarray(importance, float))
    if not (0 < budget < np.inf and np.isfinite(rate + weight).all()):
        raise UsageError("The budget must be above 0, and all numbers finite.")
    if (rate < 0).any() or (weight < 0).any():
        raise UsageError("A change rate or an importance can't be negative.")
    if not (rate * weight).any():
        return np.full(rate.shape, budget / max(rate.size, 1))
    if chosen in ("uniform", "proportional"):
        shares = weight * rate if chosen == "proportional" else weight
        return np.asarray(shares * budget / shares.sum())

    # Urgency is a function of the changes an interval, over a power of the rate: invert it once.
    changes = np.geomspace(1e-12, 30 if chosen == "freshness" else 1e12, 20_000)
    curve = np.log(urgency(chosen, 1.0, changes))
    with np.errstate(divide="ignore", invalid="ignore"):
        scale = np.nan_to_num(np.log(rate ** (1 if chosen == "freshness" else 2) / weight))

    def frequencies_at(threshold: float) -> Floats:
        log_changes = np.interp(np.log(threshold) + scale, curve, np.log(changes), right=np.inf)
        return np.asarray(rate * np.exp(-log_changes))

    return spend(budget, frequencies_at)


def spend(budget: float, frequencies_at: Callable[[float], Floats]) -> Floats:
    """Find the urgency at which visits add up to the budget, and give their frequencies."""
    low, high = -100.0, 100.0
    for _ in range(48):
        middle = (low + high) / 2
        if frequencies_at(np.exp(middle)).sum() > budget:
            low = middle
        else:
            high = middle
    # The total jumps where a page is given up, so the last step is shared out.
    more, fewer = frequencies_at(np.exp(low)), frequencies_at(np.exp(high))
    gap = float(more.sum() - fewer.sum())
    share = min(max((budget - float(fewer.sum())) / gap, 0.0), 1.0) if gap > 0 else 0.0
    return fewer + share * (more - fewer)


def _changes_per_visit(rates: ArrayLike, frequencies: ArrayLike) -> Floats:
    rate = np.asarray(rates, float)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(rate > 0, rate / np.asarray(frequencies, float), 0.0)
