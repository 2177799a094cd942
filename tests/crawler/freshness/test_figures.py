import json
import math
import random
from dataclasses import asdict

import pytest
from pytest import approx

from crawler.policy.freshness import (
    DAY,
    POLICIES,
    History,
    Pages,
    RevisitSettings,
    expected_age,
    expected_freshness,
    outlook,
)
from tests.support.histories import START, observed, visited

RATE = 1 / 3
NOW = START + 1000 * DAY


def outlook_of(histories, **settings):
    pages = Pages.of([history.to_bytes() for history in histories])
    return outlook(pages, RevisitSettings(**settings), NOW)


@pytest.fixture(scope="module")
def last_seen_two_days_ago():
    rng = random.Random(4)
    return [observed(RATE, 40, rng)._replace(visited_at=NOW - 2 * DAY) for _ in range(300)]


def test_the_figures_agree_with_the_true_rate(last_seen_two_days_ago):
    figures = outlook_of(last_seen_two_days_ago, policy="uniform")
    assert figures.freshness == approx(math.exp(-2 * RATE), abs=0.03)
    assert figures.age / DAY == approx(2 + math.expm1(-2 * RATE) / RATE, rel=0.1)
    assert figures.half_life / DAY == approx(math.log(2) / RATE, rel=0.1)
    intervals = {bucket.label: bucket.pages for bucket in figures.change_intervals}
    assert sum(intervals.values()) == 300
    assert intervals["a day to a week"] > 280
    for forecast in figures.budgets:
        visits = forecast.budget / 300
        assert forecast.freshness == approx(expected_freshness(RATE, visits), abs=0.03)
        assert forecast.age / DAY == approx(expected_age(RATE, visits), rel=0.12)


@pytest.mark.parametrize("policy", POLICIES)
def test_more_budget_buys_more_freshness(last_seen_two_days_ago, policy):
    figures = outlook_of(last_seen_two_days_ago, policy=policy, budget=100)
    assert [forecast.budget for forecast in figures.budgets if forecast.is_current] == [100]
    freshness = [forecast.freshness for forecast in figures.budgets]
    assert freshness == sorted(set(freshness))
    assert json.loads(json.dumps(asdict(figures), allow_nan=False))["pages"] == 300


def test_nothing_is_estimated_before_a_revisit():
    for histories in ([], [History.first(START)]):
        figures = outlook_of(histories)
        assert (figures.pages, figures.freshness, figures.budgets) == (len(histories), None, ())


def test_lifespans_allow_for_pages_that_are_still_alive():
    gone = [History.first(START).gone(START + days * DAY) for days in (2, 3, 10)]
    young, old = visited([False], every=60), visited([False], every=200 * DAY)
    never_there = History.first(START).gone(START)
    figures = outlook_of([*gone, young, young, old, old, never_there])
    assert {span.label: (span.gone, span.alive) for span in figures.lifespans if span.gone} == {
        "a day to a week": (2, 0),
        "a week to a month": (1, 0),
    }
    assert sum(span.alive for span in figures.lifespans) == 4
    assert figures.median_lifespan == 10 * DAY
    assert outlook_of([gone[0], old, old]).median_lifespan is None
