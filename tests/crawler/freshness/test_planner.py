import numpy as np
import pytest
from pytest import approx

from crawler.policy.freshness import DAY, POLICIES, History, Pages, Planner, RevisitSettings
from crawler.policy.freshness.hints import HintJudge
from tests.support.histories import START, visited

ALWAYS = visited([True] * 30)
SOMETIMES = visited([True, False, False] * 10)
NEVER = visited([False] * 30)
SOON = NEVER.visited_at + 300
TOMORROW = NEVER.visited_at + DAY


def plan(histories, settings=None, now=TOMORROW, **columns):
    pages = Pages.of([history.to_bytes() for history in histories], **columns)
    return Planner(settings or RevisitSettings()).plan(pages, now)


@pytest.mark.parametrize(
    ("policy", "first"), [("freshness", 1), ("age", 2), ("proportional", 2), ("uniform", 0)]
)
def test_each_policy_has_its_favourite(policy, first):
    histories = [NEVER._replace(tried_at=NEVER.tried_at - 1), SOMETIMES, ALWAYS]
    assert list(plan(histories, RevisitSettings(policy), TOMORROW + 2 * DAY).pages) == [first]


@pytest.mark.parametrize("policy", POLICIES)
def test_visits_are_evenly_spaced_at_the_rate_of_the_budget(policy):
    planned = plan([SOMETIMES] * 1000, RevisitSettings(policy, budget=DAY / 10))
    assert np.diff([*planned.due, planned.ends_at]) == approx(10)
    assert len(set(planned.pages)) == len(planned.pages) > 1


@pytest.mark.parametrize("policy", POLICIES)
def test_an_important_page_goes_first(policy):
    assert list(plan([SOMETIMES] * 3, RevisitSettings(policy), importance=[1, 9, 0]).pages) == [1]


def test_no_page_waits_past_the_longest_interval():
    histories = [SOMETIMES, NEVER._replace(tried_at=TOMORROW - 3 * DAY)]
    assert list(plan(histories).pages) == [0]
    assert list(plan(histories, RevisitSettings(longest_interval=3 * DAY)).pages) == [1]


def test_a_feed_is_not_given_up_for_changing_often():
    assert list(plan([SOMETIMES, NEVER, ALWAYS._replace(is_source=True)]).pages) == [2]


@pytest.mark.parametrize("days_gone", [0, 30])
def test_a_page_that_was_removed_is_looked_for_within_a_mean_interval(days_gone):
    removed = NEVER.gone(SOON).gone(SOON + days_gone * DAY)
    others = [ALWAYS._replace(tried_at=removed.tried_at)] * 15
    assert 0 not in plan([removed, *others], now=removed.tried_at + DAY / 2).pages
    assert 0 in plan([removed, *others], now=removed.tried_at + DAY).pages


def test_a_site_that_was_removed_whole_keeps_its_share_of_the_budget():
    assert len(plan([NEVER.gone(SOON)] * 48, now=SOON + DAY).pages) == 2


def test_a_url_that_never_had_a_page_is_checked_ever_more_rarely():
    settings = RevisitSettings(budget=24, longest_interval=DAY)
    gone = History.first(START).gone(START).gone(START + 10 * DAY)
    assert len(plan([gone], settings, START + 19 * DAY).pages) == 0
    assert len(plan([gone], settings, START + 21 * DAY).pages) == 1


def test_queued_pages_are_passed_over():
    assert list(plan([SOMETIMES, NEVER], queued=[True, False]).pages) == [1]
    assert len(plan([]).pages) == 0


def test_what_one_host_cannot_serve_politely_goes_to_others():
    settings = RevisitSettings(budget=DAY)
    hosts = ["busy"] * 160 + ["dull"] * 160
    planned = plan([SOMETIMES] * 160 + [NEVER] * 160, settings, SOON, hosts=hosts, host_delay=2)
    assert [hosts[row] for row in planned.pages] == ["busy"] * 10 + ["dull"] * 10
    queued = np.arange(320) < 7
    planned = plan(
        [SOMETIMES] * 160 + [NEVER] * 160, settings, SOON, hosts=hosts, host_delay=2, queued=queued
    )
    assert [hosts[row] for row in planned.pages].count("busy") == 4


def test_hints_go_first_but_get_half_of_a_round_at_most():
    hinted = np.arange(320) >= 160
    settings = RevisitSettings(budget=DAY)
    planned = plan([SOMETIMES] * 160 + [NEVER] * 160, settings, SOON, hinted=hinted)
    assert list(hinted[planned.pages]) == [True] * 10 + [False] * 10


def test_hints_that_keep_proving_false_are_ignored_until_the_page_changes():
    judge, history, believed = HintJudge(), NEVER, []
    assert not judge.believes("u", history.tried_at - 1, history)
    for changed in [False, False, False, True, True, True, True]:
        believed.append(judge.believes("u", history.tried_at + 1, history))
        assert judge.believes("u", history.tried_at + 1, history) == believed[-1]
        history = visited([changed], history=history)
    assert believed == [True, True, False, False, True, True, True]
