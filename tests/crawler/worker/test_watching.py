"""mode=watch on a live site.

Where the visits go depends on the machine's speed here, so test_revisiting tests that on a fake
clock, and benchmarks.watch measures it live.
"""

import math
import signal
import time
from collections import Counter
from contextlib import ExitStack, closing

import pytest

from crawler.frontier.opening import open_frontier
from crawler.policy.freshness import DAY
from crawler.worker.modes.revisits import crawl_outlook
from tests.support.changing_site import ChangingSite
from tests.support.crawling import Crawl, wait_until
from tests.support.host_farm import HostFarm
from tests.support.redis_server import RedisServer

PER_SECOND = 30
CHANGING, STILL = range(6), range(6, 24)


@pytest.mark.parametrize("on_redis", [False, True])
def test_the_budget_is_kept_and_only_changes_are_stored(tmp_path, on_redis):
    def workers():
        with closing(open_frontier(shared, read_only=True)) as frontier:
            return frontier.status().workers

    def page_visits():
        return [each for each in farm.log if each.path[1:].isdecimal()]

    site = ChangingSite([0.5] * len(CHANGING) + [math.inf] * len(STILL))
    with RedisServer(tmp_path / "redis") as redis, HostFarm(site, hosts=1) as farm:
        shared = {"DATA_DIR": tmp_path / "data", "REDIS_URL": redis.url if on_redis else None}
        given = {"mode": "watch", "REVISIT_BUDGET": PER_SECOND * DAY, **shared}
        with ExitStack() as stack:
            crawls = [
                stack.enter_context(Crawl(tmp_path / "data", *farm.urls, **given))
                for _ in range(1 + on_redis)
            ]
            wait_until(lambda: len(page_visits()) > 150 and len(workers()) == len(crawls))
            for crawl in crawls:
                crawl.send(signal.SIGINT).wait()
        with closing(open_frontier(shared, read_only=True)) as frontier:
            figures = crawl_outlook(frontier, time.time())

    visits = Counter(int(each.path[1:]) for each in page_visits())
    seconds = farm.log[-1].at - farm.log[0].at
    assert visits.total() - len(visits) <= PER_SECOND * (seconds + 1)
    assert any(each.status == 304 for each in farm.log)
    rows = Counter(row["url"] for row in crawls[0].rows)
    assert {rows[f"{farm.urls[0]}{page}"] for page in STILL} == {1}
    assert sum(rows[f"{farm.urls[0]}{page}"] for page in CHANGING) > len(CHANGING)
    assert figures.pages == 25
    assert 0 < figures.freshness < 1
