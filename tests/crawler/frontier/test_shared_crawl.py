"""Real worker processes on a real Redis."""

import json
import shutil
import signal
from collections import Counter
from contextlib import ExitStack, closing

import pytest

from crawler.frontier.opening import open_frontier
from indexlib.takedowns.visible import read_corpus
from tests.support.crawling import Crawl, wait_until
from tests.support.host_farm import HostFarm, tree
from tests.support.redis_server import RedisServer


@pytest.fixture
def redis(tmp_path):
    with RedisServer(tmp_path / "redis") as server:
        yield server


@pytest.fixture
def data(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def start(data, redis):
    """Starts a worker."""
    with ExitStack() as stack:

        def start(*seeds, data=data, **given):
            return stack.enter_context(Crawl(data, *seeds, **{"REDIS_URL": redis.url} | given))

        yield start


@pytest.fixture
def status(tmp_path, redis):
    settings = {"DATA_DIR": tmp_path, "REDIS_URL": redis.url}
    with closing(open_frontier(settings, read_only=True)) as frontier:
        yield frontier.status


def stored(data):
    return sorted(read_corpus(data, ["url"])["url"].to_pylist())


def all_pages(hosts, pages):
    return sorted(f"{host}{name}" for host in hosts for name in ["", *range(pages)])


def fetches(farm):
    return Counter((each.host, each.path) for each in farm.log if each.status == 200)


class Chains:
    """Each page links only to the next, so one lost URL loses all the rest.

    They go on until `end` is called, so the crawl lasts however slow the machine is.
    """

    def __init__(self):
        self.pages, self.longest = 10**6, 0

    def __call__(self, host, request):
        if request.path[1:].isdecimal():
            self.longest = max(self.longest, int(request.path[1:]))
        return tree(self.pages, branches=1)(host, request)

    def end(self):
        self.pages = self.longest + 5


def test_a_kill_a_pause_and_a_restart_lose_no_page_and_break_no_delay(start, data, redis, status):
    def signal_mid_request(worker, agent, number):
        seen = len(farm.log)
        wait_until(lambda: any(each.agent == agent for each in farm.log[seen:]))
        worker.send(number)

    chains, delay = Chains(), 0.15
    settings = {"FRONTIER_LEASE_SECONDS": 1.5, "CONCURRENT_REQUESTS": 1, "DOWNLOAD_DELAY": delay}
    with HostFarm(chains, hosts=4, latency=0.1) as farm:
        killed, paused, steady = (
            start(*farm.urls, USER_AGENT=agent, **settings)
            for agent in ("killed", "paused", "steady")
        )
        wait_until(lambda: len(status().workers) == 3)
        signal_mid_request(killed, "killed", signal.SIGKILL)
        signal_mid_request(paused, "paused", signal.SIGSTOP)
        redis.kill()
        wait_until(lambda: "Waiting for it to come back" in steady.output)
        redis.start()
        wait_until(lambda: "frontier is back" in steady.output)
        wait_until(lambda: [worker.leases > 2 for worker in status().workers] == [True])
        paused.send(signal.SIGCONT)
        wait_until(lambda: len(status().workers) == 2)
        chains.end()
        paused.wait()
        steady.wait()
    assert stored(data) == all_pages(farm.urls, chains.pages)
    assert farm.shortest_gap() >= delay
    assert status()[1:3] == (0, 0)


def test_workers_join_with_the_address_alone_and_go_on_after_redis_loses_all(
    start, data, redis, status, tmp_path
):
    chains = Chains()
    with HostFarm(chains, hosts=4, latency=0.05) as farm:
        first = start(*farm.urls[:3], CONCURRENT_REQUESTS=1)
        wait_until(lambda: farm.log)
        joiner = start(data=tmp_path / "apart", DOWNLOAD_DELAY=None, AUTOTHROTTLE_ENABLED=None)
        redis.client().rpush("web:start_urls", json.dumps({"url": farm.urls[3]}))
        wait_until(lambda: (3, "/1") in fetches(farm))
        wait_until(lambda: sum(each.finished > 0 for each in status().workers) == 2)
        assert set(fetches(farm).values()) == {1}
        redis.kill()
        redis.lose_data()
        redis.start()
        chains.end()
        assert "Rebuilding it from the corpus" in first.wait().output + joiner.wait().output
    shutil.copytree(tmp_path / "apart" / "corpus", data / "corpus", dirs_exist_ok=True)
    assert stored(data) == all_pages(farm.urls, chains.pages)


def test_a_crawl_moves_from_one_machine_to_redis_and_fetches_nothing_twice(start, data, redis):
    with HostFarm(tree(60), hosts=1) as farm:
        alone = {"REDIS_URL": None, "CLOSESPIDER_PAGECOUNT": 20, "CONCURRENT_REQUESTS": 1}
        start(*farm.urls, deny="/59", **alone).wait()
        before = stored(data)
        start(SCHEDULER_PERSIST=0).wait()
    assert 10 < len(before) < 40
    assert stored(data) == all_pages(farm.urls, 59)
    assert {fetches(farm)[0, url.removeprefix(farm.urls[0][:-1])] for url in before} == {1}
    assert redis.client().keys() == []


def test_flushing_on_start_forgets_what_the_corpus_does_not_hold(start, tmp_path):
    with HostFarm(tree(3), hosts=2) as farm:
        start(farm.urls[0]).wait()
        again = start(farm.urls[1], data=tmp_path / "new", SCHEDULER_FLUSH_ON_START=1)
        assert again.wait().pages
        assert start(farm.urls[0], data=tmp_path / "third").wait().pages


def test_a_page_that_kills_workers_is_set_aside_and_its_neighbours_are_not(start, data):
    pipelines = json.dumps({"tests.support.fatal_page.DieOnPageFour": 500})
    settings = {"ITEM_PIPELINES": pipelines, "FRONTIER_LEASE_SECONDS": 0.5}
    with HostFarm(tree(8, branches=8), hosts=1) as farm:
        for _ in range(8):
            worker = start(*farm.urls, **settings)
            if worker.wait(status=None).process.exitcode != 9:
                break
    assert "set aside" in worker.wait().output
    assert stored(data) == [url for url in all_pages(farm.urls, 8) if url[-2:] != "/4"]
    assert worker.outcome(f"{farm.urls[0]}4") == "set aside"


def test_a_wrong_password_ends_the_crawl_without_showing_it(start, redis):
    url = redis.url.replace("//", "//nobody:hunter2@")
    output = start(REDIS_URL=url).wait(status=1).output
    assert "refused the user name or password" in output
    assert "hunter2" not in output
