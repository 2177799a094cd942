"""The system's clock is set back or forward. No wait becomes longer or shorter."""

import time
from contextlib import closing

import msgpack
import pytest

from crawler.frontier.contract import FrontierOptions, Release, Step
from crawler.frontier.local import LocalFrontier
from crawler.frontier.shared import SharedFrontier
from crawler.policy.politeness import retry_after
from tests.support.crawling import crawl
from tests.support.frontier_contract import take, tasks
from tests.support.redis_server import RedisServer
from tests.support.web import InTurn, Site, page, status, tree

HOURS = pytest.mark.parametrize("step", [-3600, 3600])


def set_clock(monkeypatch, step):
    real = time.time
    monkeypatch.setattr(time, "time", lambda: real() + step)


def check_waits_hold(frontier, step_the_clock):
    leases = take(frontier, adds=tasks("a", 2) + tasks("b", 2) + tasks("c", 1))
    a, b, _ = sorted(leases, key=lambda lease: lease.task)
    waits = {"http://a/0": 600, "http://b/0": 0}
    frontier.step(Step("w", releases=[Release(each, waits[each.task.url]) for each in (a, b)]))
    before = frontier.now()
    step_the_clock()
    frontier.step(Step("other"))
    assert [lease.task.url for lease in take(frontier, "other")] == ["http://b/1"]
    assert frontier.status().leased == 4
    assert 500 < frontier.status().hosts[0].ready_in <= 600
    assert abs(frontier.now() - before) < 100


@HOURS
def test_the_embedded_frontier(tmp_path, monkeypatch, step):
    with closing(LocalFrontier(FrontierOptions(tmp_path))) as frontier:
        check_waits_hold(frontier, lambda: set_clock(monkeypatch, step))
    with closing(LocalFrontier(FrontierOptions(tmp_path))) as next_run:
        assert 500 < max(host.ready_in for host in next_run.status().hosts) <= 600


@HOURS
def test_the_shared_frontier(tmp_path, step):
    def step_the_clock():
        """To the scripts, a changed offset is the same as a changed clock."""
        totals = msgpack.unpackb(client.hget("freshdex:web:meta", "totals"))
        totals["clock_offset"] += step * 10**6
        client.hset("freshdex:web:meta", "totals", msgpack.packb(totals))

    with RedisServer(tmp_path) as server, server.client() as client:
        frontier = SharedFrontier.open(FrontierOptions(tmp_path), {"REDIS_URL": server.url})
        with closing(frontier):
            check_waits_hold(frontier, step_the_clock)


@HOURS
def test_a_crawl_goes_on_at_its_pace_while_the_clock_keeps_jumping(tmp_path, step):
    pages = tree(4)
    pages["/page/1"] = InTurn(status(429, Retry_After=1), page("later"))
    jumping = {
        "DOWNLOADER_MIDDLEWARES": '{"tests.support.stepping_clock.SteppingClock": 1}',
        "environment": {"CLOCK_STEP": str(step)},
    }
    with Site(pages) as site:
        done = crawl(tmp_path / "data", site, DOWNLOAD_DELAY=0.1, **jumping)
    assert done.paths(site) == pages.keys()
    assert min(site.gaps) >= 0.1
    assert max(site.gaps) >= 1
    assert len(site.asked("/robots.txt")) == 1


def test_a_retry_after_date_is_counted_on_the_servers_clock():
    date, until = "Tue, 01 Jan 2030 10:00:00 GMT", "Tue, 01 Jan 2030 10:00:20 GMT"
    assert retry_after(until, now=0, date_header=date) == 20
