"""The steps by which the server gives way under load."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

from indexlib import Index
from indexlib.cli import main
from indexlib.query import deadline
from indexlib.server import admission, service
from indexlib.server.admission import Admission, Budget, OverloadedError, budget_after
from tests.support.serving import eventually, fetch, served_here


def test_expensive_queries_go_first_then_coverage_then_all():
    idle, busy, strained, swamped = (budget_after(wait, 10) for wait in (0, 2, 4, 8))
    assert idle == (10, 1, False)
    assert busy == (8, 1, True)
    assert 1 > strained.coverage > swamped.coverage == admission.LEAST_COVERAGE


def test_work_that_ignores_its_deadline_is_abandoned():
    gate, queue = threading.Event(), Admission(threads=1, deadline=0.05)
    started = []

    async def ask():
        asked = (queue.run(lambda _: started.append(1) or gate.wait()) for _ in range(8))
        return await asyncio.gather(*asked, return_exceptions=True)

    outcomes = asyncio.run(ask())
    gate.set()
    queue.close()
    assert all(isinstance(outcome, OverloadedError) for outcome in outcomes)
    assert queue.waiting == 0
    assert len(started) <= 1  # those that were refused never run


def test_a_full_queue_answers_503_and_recovers(own_data, monkeypatch):
    monkeypatch.setattr(admission, "MAX_QUEUE", 2)
    monkeypatch.setattr(service.os, "cpu_count", lambda: 2)
    with served_here(own_data) as (shared, url), ThreadPoolExecutor(4) as pool:
        with shared._opening:
            waiting = [pool.submit(fetch, url + "/api/search", q="kite") for _ in range(4)]
            eventually(lambda: shared.admission.waiting == 2)
            for path in ("/api/search", "/"):
                refused = fetch(url + path, q="kite")
                assert (refused.status, refused.headers["Retry-After"]) == (503, "1")
                assert "busy" in refused.text
        assert [asked.result().status for asked in waiting] == [200] * 4
        assert fetch(url + "/api/search", q="kite").json["coverage"] == 1
        assert 'freshdex_refusals_total{reason="full"} 2' in fetch(url + "/metrics").text


def test_slow_queries_leave_threads_for_the_others(own_data, monkeypatch):
    monkeypatch.setattr(service.os, "cpu_count", lambda: 2)
    search, gate, in_slow_lane = Index.search, threading.Event(), []

    def slow_for_meadows(index, query, deadline, **options):
        answer = search(index, query, **options)
        if query != "meadow":
            return answer
        if deadline <= 600 * service.QUICK_SHARE:
            return answer._replace(timed_out=True)
        in_slow_lane.append(query)
        gate.wait()
        return answer

    monkeypatch.setattr(Index, "search", slow_for_meadows)
    monkeypatch.setattr(admission, "MAX_QUEUE", 1)
    with served_here(own_data) as (shared, url), ThreadPoolExecutor(3) as pool:
        try:
            slow = []
            for ahead in range(3):
                slow.append(pool.submit(fetch, url + "/api/search", q="meadow"))
                eventually(lambda n=ahead: len(in_slow_lane) + shared._slow_lane.waiting > n)
            assert fetch(url + "/api/search", q="lighthouse").json["total"] == 1
            # The slow lane is full, so the first attempt's answer stands.
            assert fetch(url + "/api/search", q="meadow").json["timed_out"]
            assert "ran out of time" in fetch(url + "/", q="meadow").text
        finally:
            gate.set()
        assert not any("timed_out" in asked.result().json for asked in slow)


def test_the_deadline_binds_completions_stored_text_and_the_directory(world, monkeypatch):
    monkeypatch.setattr(deadline, "_ITEMS_BETWEEN_CHECKS", 1)
    with served_here(world.data) as (_, url):
        asked = [
            lambda: fetch(url + "/stored", id=world.birds + "0.html", mark="kite"),
            lambda: fetch(url + "/directory", find="bird"),
            lambda: fetch(url + "/api/directory"),
        ]
        assert [ask().status for ask in asked] == [200] * 3
        monkeypatch.setattr(admission, "budget_after", lambda *_: Budget(0.0, 1.0, False))
        assert [ask().status for ask in asked] == [503] * 3
        assert fetch(url + "/api/suggest", q="ki").json["timed_out"]
        assert fetch(url + "/api/search", q="kite", hide_site=range(1001)).status == 400


def test_under_strain_broad_queries_are_refused_and_answers_marked(own_data, monkeypatch):
    assert main(["build", "--full", "--shards", "4", "--data", str(own_data)]) == 0
    monkeypatch.setattr(service, "CHEAP_POSTINGS", 0)
    monkeypatch.setattr(admission, "budget_after", lambda _, d: budget_after(0.7 * d, d))
    with served_here(own_data) as (_, url):
        broad = fetch(url + "/api/search", q="kite OR meadow OR river OR valley")
        assert broad.status == 503 and "broad" in broad.json["error"]
        assert 0 < fetch(url + "/api/search", q="lighthouse").json["coverage"] < 1
        assert "This answer is partial" in fetch(url + "/", q="lighthouse").text
