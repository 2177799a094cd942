import random

import numpy as np
import pytest
from pytest import approx

from crawler.policy.freshness import DAY, History, Pages, estimate_rates
from indexlib.errors import DamagedError, TooNewError
from tests.support.histories import START, observed, visited


def daily_rates(histories, hosts=None):
    return estimate_rates(Pages.of([history.to_bytes() for history in histories], hosts)) * DAY


def test_irregular_visits_give_the_true_rate_where_counting_changes_does_not():
    rng, rates = random.Random(1), np.repeat([0.1, 0.5, 2.0], 150)
    histories = [observed(rate, 60, rng) for rate in rates]
    assert np.median(daily_rates(histories).reshape(3, -1), axis=1) == approx(
        [0.1, 0.5, 2], rel=0.2
    )
    counted = [h.changes * DAY / (h.visited_at - h.first_seen) for h in histories[300:]]
    assert np.median(counted) < 0.8


def test_a_page_that_always_or_never_changed_gets_a_finite_rate():
    always, never = daily_rates([visited([True] * 10), visited([False] * 10)])
    assert 2 < always < 1000
    assert 0 < never < 0.1


def test_a_new_page_is_taken_to_be_like_its_host_and_a_new_host_like_the_crawl():
    rng = random.Random(2)
    known = [observed(rate, 20, rng) for rate in [1.0] * 60 + [0.02] * 60]
    hosts = ["news"] * 60 + ["archive"] * 60 + ["news", "archive", "new"]
    news, archive, new = daily_rates(known + [History.first(START)] * 3, hosts)[-3:]
    assert news > 3 * new > 9 * archive
    assert daily_rates([*known[:60], History.first(START)], [*hosts[:60], "new"])[-1] > 3 * new


@pytest.mark.parametrize("was_changing", [False, True])
def test_old_evidence_fades(was_changing):
    years = visited([was_changing] * 1000)
    (rate,) = daily_rates([visited([not was_changing] * 40, history=years)])
    assert rate < 0.3 if was_changing else rate > 1


def test_an_outage_is_timed_from_its_first_failure_and_teaches_nothing():
    history = visited([False])
    now = history.visited_at
    assert history.failing_for(now + 5) == 0
    failing = history.failed(now + 10).failed(now + 25)
    assert failing.failing_for(now + 30) == 20
    assert failing.visited(now + 40, True) == history.visited(now + 40, True)


def test_a_record_survives_storage_and_a_bad_one_is_named():
    history = visited([True, False, True]).gone(START + 9 * DAY)
    record = history.to_bytes()
    assert History.from_bytes(record) == approx(history, rel=1e-6)
    assert Pages.of([record]).history["gone_at"] == [START + 9 * DAY]
    with pytest.raises(TooNewError):
        Pages.of([record, b"\x02" + record[1:]])
    with pytest.raises(DamagedError):
        Pages.of([record, record[:-1]])


def test_a_clock_that_steps_back_does_no_harm():
    history = History.first(START).visited(START - 5, True).visited(START - 5, False)
    assert np.isfinite(daily_rates([history])).all()
