"""The Revisitor on real frontiers, with a fake clock and fake visits."""

import math
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest
from pytest import approx

import indexlib
from crawler.frontier.contract import Count, Settlement, Step, Table
from crawler.frontier.records import WITNESS_REQUESTS, PageRecord
from crawler.policy.freshness import DAY, History, Planner, RevisitSettings
from crawler.worker.modes import schedule, slices
from crawler.worker.modes.known_pages import Terms
from crawler.worker.modes.revisits import Revisitor, crawl_outlook
from tests.support.corpora import add, page
from tests.support.histories import START

URLS = [f"http://h{number}/" for number in range(20)]
TWO_A_SECOND = RevisitSettings(budget=2 * DAY)


def revisitor_of(*arguments, terms_of=lambda url, record: Terms("a", math.inf, 0)):
    return Revisitor(*arguments, terms_of=terms_of)


def know(frontier, urls=URLS, now=START):
    record = PageRecord(History.first(now), is_page=True).encode()
    frontier.step(Step("fetcher", known=[(url, record) for url in urls]))


def watch(frontier, revisitors, start, end, changes=lambda url: False):
    """The URLs visited, in order."""
    visits, now = [], start
    while now < end:
        wake_at = math.inf
        for revisitor in revisitors:
            tasks, again = revisitor.tick(now)
            wake_at = min(wake_at, again)
            for lease in frontier.step(Step("fetcher", revisits=tasks, take=100)).leases:
                record = PageRecord.decode(lease.record)
                history = record.history.visited(now, changes(lease.task.url))
                settled = Settlement(lease, record=record._replace(history=history).encode())
                frontier.step(Step("fetcher", settlements=[settled]))
                visits.append(lease.task.url)
        now = max(wake_at, now + 0.01)
    return visits


def test_workers_spend_one_budget_between_them_and_another_takes_over(frontier, tmp_path):
    know(frontier)
    first = revisitor_of(frontier, "a", TWO_A_SECOND, tmp_path)
    second = revisitor_of(frontier, "b", RevisitSettings(), tmp_path)
    assert len(watch(frontier, [first, second], START, START + 50)) == approx(99, abs=1)
    frontier.leave("a")
    assert len(watch(frontier, [second], START + 50, START + 100)) == approx(99, abs=2)


def test_the_budget_goes_to_pages_that_change_and_the_report_sees_them(frontier, tmp_path):
    def changes(url):
        seen[url] += 1
        return url in URLS[:5] and seen[url] % 3 == 0

    know(frontier)
    seen = Counter()
    watch(
        frontier, [revisitor_of(frontier, "a", TWO_A_SECOND, tmp_path)], START, START + 300, changes
    )
    assert min(seen[url] for url in URLS[:5]) > 1.5 * max(seen[url] for url in URLS[5:])
    figures = crawl_outlook(frontier, START + 300)
    assert (figures.pages, figures.revisited) == (20, 20)
    assert [forecast.budget for forecast in figures.budgets if forecast.is_current] == [2 * DAY]


def test_a_hint_from_any_worker_brings_a_page_forward_once(frontier, tmp_path):
    know(frontier, URLS[:-2], START - 20)
    know(frontier, URLS[-2:])
    settings = RevisitSettings(budget=DAY / 2)
    planner, other = (revisitor_of(frontier, name, settings, tmp_path) for name in "ab")
    watch(frontier, [planner, other], START, START + 1)
    other.hint(URLS[-1], START + DAY)  # the site's clock is ahead
    other.hint(URLS[-2], START - DAY)
    other.hint("http://unknown/", START + 1)
    visits = watch(frontier, [planner, other], START + 1, START + 15)
    assert visits.count(URLS[-1]) == 1
    assert URLS[-2] not in visits


def test_a_watch_that_starts_empty_takes_up_the_pages_that_come(frontier, tmp_path):
    revisitor = revisitor_of(frontier, "a", RevisitSettings(budget=DAY / 5), tmp_path, True)
    assert watch(frontier, [revisitor], START, START + 3) == []
    know(frontier, now=START + 3)
    assert len(watch(frontier, [revisitor], START + 3, START + 53)) == approx(10, abs=1)


def test_a_revisit_that_is_still_queued_is_not_paid_for_again(frontier, tmp_path):
    know(frontier)
    revisitor = revisitor_of(frontier, "a", TWO_A_SECOND, tmp_path)
    sent = [task.url for tenth in range(90) for task in revisitor.tick(START + tenth / 10)[0]]
    assert len(sent) == len(set(sent)) > 15


def test_pagerank_weights_the_visits(frontier, tmp_path):
    add(tmp_path, *(page(url, links=URLS[:1]) for url in URLS))
    indexlib.build(tmp_path)
    know(frontier)
    revisitor = revisitor_of(frontier, "a", RevisitSettings("uniform", 2 * DAY), tmp_path, True)
    (favourite, most), (_, next_most) = Counter(
        watch(frontier, [revisitor], START, START + 30)
    ).most_common(2)
    assert favourite == URLS[0]
    assert most > 3 * next_most


def test_a_large_crawl_is_read_in_slices_and_planned_whole(frontier, tmp_path, monkeypatch):
    monkeypatch.setattr("crawler.worker.modes.known_pages._RECORDS_PER_SLICE", 100)
    know(frontier)
    revisitor = revisitor_of(frontier, "a", RevisitSettings("uniform", 2 * DAY), tmp_path)
    assert sorted(watch(frontier, [revisitor], START, START + 10.2)) == sorted(URLS)


def test_revisits_keep_their_pace_while_the_next_round_is_planned(frontier, tmp_path, monkeypatch):
    """Reading the frontier takes two seconds of the fake clock: longer than a round would last."""
    monkeypatch.setattr("crawler.worker.modes.known_pages._RECORDS_PER_SLICE", 1)
    know(frontier, [f"http://h{number}/" for number in range(200)], START - 100)
    revisitor = revisitor_of(frontier, "a", RevisitSettings("uniform", 10 * DAY), tmp_path)
    tick, times = revisitor.tick, []

    def timed_tick(now):
        tasks, again = tick(now)
        times.extend([now] * len(tasks))
        return tasks, again

    monkeypatch.setattr(revisitor, "tick", timed_tick)
    visits = watch(frontier, [revisitor], START, START + 20)
    assert max(later - earlier for earlier, later in pairwise([*times, START + 20])) < 0.12
    assert len(visits) == len(set(visits)) == approx(190, abs=2)


def test_a_plan_that_takes_long_holds_up_no_revisit(frontier, tmp_path, monkeypatch):
    def held(*arguments):
        has_begun.set()
        assert may_end.wait(60)
        return plan(*arguments)

    know(frontier, [f"http://h{number}/" for number in range(400)], START - 100)
    revisitor = revisitor_of(frontier, "a", RevisitSettings("uniform", 2 * DAY), tmp_path)
    visits = watch(frontier, [revisitor], START, START + 0.5)
    plan, has_begun, may_end = Planner.plan, threading.Event(), threading.Event()
    monkeypatch.setattr(Planner, "plan", held)
    monkeypatch.setattr(schedule, "_MOST_PAGES_WITHOUT_THREAD", 0)
    monkeypatch.setattr(slices, "_THREADS", ThreadPoolExecutor(1))
    meanwhile = watch(frontier, [revisitor], START + 0.5, START + 10.5)
    assert has_begun.wait(60)
    assert len(meanwhile) == approx(20, abs=1)
    may_end.set()
    slices._THREADS.submit(int).result()
    monkeypatch.undo()
    visits += meanwhile + watch(frontier, [revisitor], START + 10.5, START + 30)
    assert len(visits) == len(set(visits)) == approx(62, abs=1)


def test_many_hints_are_read_in_slices(frontier, tmp_path):
    hints = [(Table.HINTS, f"http://unknown/{number}", b"1") for number in range(4_500)]
    frontier.step(Step("fetcher", puts=hints))
    revisitor = revisitor_of(frontier, "a", TWO_A_SECOND, tmp_path)
    revisitor.tick(START)
    assert len(frontier.table(Table.HINTS)) == 3_500
    watch(frontier, [revisitor], START, START + 0.1)
    assert not frontier.table(Table.HINTS)


def test_revisits_go_on_when_the_clock_is_set_back(frontier, tmp_path):
    know(frontier)
    revisitor = revisitor_of(frontier, "a", TWO_A_SECOND, tmp_path)
    watch(frontier, [revisitor], START, START + 20)
    visits = watch(frontier, [revisitor], START - 3600, START - 3600 + 40)
    assert len(visits) == approx(80, abs=2)
    assert set(visits) == set(URLS)


def test_witnesses_are_paid_for_out_of_the_budget(frontier, tmp_path):
    know(frontier)
    revisitor = revisitor_of(frontier, "a", TWO_A_SECOND, tmp_path)
    watch(frontier, [revisitor], START, START + 20)
    frontier.step(Step("fetcher", counts=[Count(WITNESS_REQUESTS, 30)]))
    assert len(watch(frontier, [revisitor], START + 20, START + 60)) == approx(50, abs=2)


def test_a_sources_revisit_is_met_beside_the_default_budget(frontier, tmp_path, caplog):
    def terms_of(url, record):
        if url not in URLS[10:]:  # which the rules leave out
            return Terms("news", 10, 0) if url in URLS[:5] else Terms("rest", math.inf, 0)
        return None

    know(frontier)
    revisitor = revisitor_of(frontier, "a", RevisitSettings(), tmp_path, terms_of=terms_of)
    for start in range(0, 60, 10):
        visits = Counter(watch(frontier, [revisitor], START + start, START + start + 10))
        assert set(visits) == set(URLS[:5])
        assert max(visits.values()) <= 2
    assert not caplog.text


@pytest.mark.parametrize(
    ("budget", "delay", "remedy"), [(None, 20, "Lower `delay`"), (DAY / 5, 0, "REVISIT_BUDGET")]
)
def test_a_revisit_that_cannot_be_met_is_said_once(
    frontier, tmp_path, caplog, budget, delay, remedy
):
    know(frontier)
    settings, terms = RevisitSettings(budget=budget), Terms("news", 10, delay)
    revisitor = revisitor_of(frontier, "a", settings, tmp_path, terms_of=lambda *_: terms)
    visits = watch(frontier, [revisitor], START, START + 50)
    (warning,) = caplog.messages
    assert "source news" in warning and remedy in warning
    assert not budget or len(visits) <= 11
