import math

import numpy as np
import pytest
from pytest import approx

from crawler.policy.freshness import expected_age, expected_freshness
from crawler.policy.freshness.simulator import simulate, typical_web
from indexlib.errors import UsageError


@pytest.mark.parametrize(("pages", "days", "target"), [(3000, 30, 0.585), (600, 7, 0.745)])
def test_the_planner_beats_uniform_and_nutch_without_knowing_the_rates(pages, days, target):
    rates, budget = typical_web(pages), pages / days
    runs = [simulate(rates, budget, policy) for policy in ("freshness", "fixed-order", "nutch")]
    assert [run.fetches_per_day for run in runs] == approx([budget] * 3, rel=0.005)
    ours, uniform, nutch = (run.freshness for run in runs)
    assert ours >= target > uniform > nutch


def test_each_policy_is_best_at_its_own_aim():
    rates = typical_web(200)
    runs = {
        p: simulate(rates, 200 / 30, p) for p in ("freshness", "age", "uniform", "proportional")
    }
    assert max(runs, key=lambda policy: runs[policy].freshness) == "freshness"
    assert min(runs, key=lambda policy: runs[policy].age) == "age"
    assert runs["proportional"].freshness < runs["uniform"].freshness - 0.1
    assert runs["uniform"].freshness == approx(expected_freshness(rates, 1 / 30).mean(), abs=0.015)


def test_the_three_orders_match_their_formulas():
    fixed, shuffled, chance = (
        simulate(np.ones(300), 300, order, days=110, warm_up=10)
        for order in ("fixed-order", "random-order", "purely-random")
    )
    assert fixed.freshness == approx(1 - math.exp(-1), abs=0.007)
    assert shuffled.freshness == approx(1 - (1 - math.exp(-1)) ** 2, abs=0.007)
    assert chance.freshness == approx(1 / 2, abs=0.007)
    assert fixed.age == approx(expected_age(1, 1), rel=0.03)
    assert fixed.age < shuffled.age < chance.age


def test_visits_follow_pages_that_change_their_habits():
    before = np.repeat([0.001, 0.5], 30)
    run = simulate(before, 60, days=160, warm_up=50, later_rates=before[::-1])
    assert run.visits[:30].mean() > 1.3 * run.visits[30:].mean()


def test_importance_buys_visits():
    run = simulate(np.full(40, 0.2), 40, days=30, warm_up=5, importance=np.repeat([9, 1], 20))
    assert run.visits[:20].mean() > 2.5 * run.visits[20:].mean()


def test_bad_arguments():
    for arguments in [([1], 1, "best"), ([], 1), ([1], 0), ([-1], 1)]:
        with pytest.raises(UsageError):
            simulate(*arguments)
