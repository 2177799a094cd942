import numpy as np
import pytest
from pytest import approx

from crawler.policy.freshness import allocate, expected_age, expected_freshness
from crawler.policy.freshness.simulator import typical_web
from indexlib.errors import UsageError


def test_five_pages():
    rates = [1, 2, 3, 4, 5]
    assert allocate(rates, 5, "freshness") == approx([1.15, 1.36, 1.35, 1.14, 0], abs=0.005)
    assert allocate(rates, 5, "age") == approx([0.83, 0.97, 1.03, 1.07, 1.09], abs=0.005)


def test_the_one_weekly_visit_goes_to_the_weekly_page_not_the_daily():
    assert allocate([7, 1], 1) == approx([0, 1])


@pytest.mark.parametrize(
    ("for_freshness", "for_age", "freshness", "age"),
    [
        ("proportional", "proportional", 0.13, approx(406, abs=0.5)),
        ("uniform", "uniform", 0.57, approx(5.6, abs=0.05)),
        ("freshness", "age", 0.62, approx(4.3, abs=0.05)),
    ],
)
def test_policy_table(for_freshness, for_age, freshness, age):
    rates, budget = typical_web(100, scatter=0), 100 / 30
    fresh = expected_freshness(rates, allocate(rates, budget, for_freshness))
    assert fresh.mean() == approx(freshness, abs=0.005)
    assert expected_age(rates, allocate(rates, budget, for_age)).mean() == age


@pytest.mark.parametrize("policy", ["freshness", "age"])
def test_no_transfer_of_visits_improves_an_optimal_allocation(policy):
    def merit(visits):
        if policy == "age":
            return -weights @ expected_age(rates, visits)
        return weights @ expected_freshness(rates, visits)

    random = np.random.default_rng(3)
    for budget in (0.5, 12, 3000):
        rates, weights = random.lognormal(0, 2, 12), random.lognormal(0, 1, 12)
        best = allocate(rates, budget, policy, weights)
        assert best.sum() == approx(budget)
        for giver, taker in np.ndindex(12, 12):
            other = best.copy()
            other[giver] -= best[giver] * 0.05
            other[taker] += best[giver] * 0.05
            assert merit(other) <= merit(best) + 1e-9


def test_pages_that_never_change_or_are_never_visited():
    assert list(expected_freshness([0, 0, 1], [0, 1, 0])) == [1, 1, 0]
    assert list(expected_age([0, 0, 1], [0, 1, 0])) == [0, 0, np.inf]
    assert allocate([0, 1, 1], 2, "age", importance=[1, 1, 0]) == approx([0, 2, 0])
    assert allocate([0, 0], 2) == approx([1, 1])


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (([1], 1, "fresh"), "freshness, age, uniform, proportional"),
        (([1], 0), "above 0"),
        (([np.nan], 1), "finite"),
        (([-1], 1), "negative"),
    ],
)
def test_bad_arguments(arguments, says):
    with pytest.raises(UsageError, match=says):
        allocate(*arguments)
