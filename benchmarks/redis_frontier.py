"""The Redis frontier alone: its memory for each URL, and how its steps slow as it grows."""

import argparse
import logging
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from scrapy import Request
from scrapy_redis.dupefilter import RFPDupeFilter

from crawler.frontier.contract import Frontier, Lease, Release, Settlement, Step, Task
from crawler.frontier.opening import open_frontier
from crawler.frontier.records import PageRecord, UrlMeta
from crawler.policy.freshness import History
from indexlib.urls import document_key
from tests.support.redis_server import RedisServer

_URLS_PER_HOST = 100
_BATCH = 1000
_LINKS_PER_PAGE = 10
_TASK = UrlMeta(depth=3).task("")
_ROUNDS, _STEPS_PER_ROUND = 9, 500


class Crawl:
    """A frontier in a server of its own, with made-up URLs spread over its hosts."""

    def __init__(self, server: RedisServer, frontier: Frontier, size: int) -> None:
        self.client = server.client()
        self.frontier = frontier
        self.size = size
        self._added = 0
        self._leases: list[Lease] = []
        self._random = random.Random(0)

    def task(self, number: int) -> Task:
        hosts = max(self.size // _URLS_PER_HOST, 1)
        # The first URLs come host by host, which fills faster. Later ones are scattered.
        host = (number // _URLS_PER_HOST if number < self.size else number * 7919) % hosts
        return Task(f"https://www.host{host}.test/docs/section/page-{number}.html", *_TASK[1:])

    def fill(self) -> None:
        for start in range(0, self.size, _BATCH):
            self._added = min(start + _BATCH, self.size)
            self.frontier.step(Step("w", adds=[self.task(n) for n in range(start, self._added)]))
            if self._added % 1_000_000 == 0:
                print(f"queued {self._added:,}", file=sys.stderr)

    def finish_all(self) -> None:
        while leases := self.frontier.step(Step("w", take=_BATCH)).leases:
            self.frontier.step(self._finishing(leases))

    def turn_over_one_page(self) -> None:
        """Finish a page with one new link and nine known ones, and take the next."""
        step = self._finishing(self._leases)
        known = [self._random.randrange(self._added) for _ in range(_LINKS_PER_PAGE - 1)]
        step.adds = [self.task(number) for number in [self._added, *known]]
        step.take = 1
        self._added += 1
        self._leases = self.frontier.step(step).leases

    def memory(self) -> int:
        info = self.client.info("memory")
        return int(info["used_memory"] - info["mem_clients_normal"])

    def server_cpu(self) -> float:
        info = self.client.info("cpu")
        return float(info["used_cpu_user"] + info["used_cpu_sys"])

    def _finishing(self, leases: list[Lease]) -> Step:
        record = PageRecord(History.first(time.time()), 3, content=2**63, etag='"5f3a9c1e-2b4d"')
        keys = [document_key(lease.task.url) for lease in leases]
        return Step(
            "w",
            releases=[Release(lease, connections=1, delay=0.0) for lease in leases],
            settlements=[Settlement(lease, record=record.encode()) for lease in leases],
            claims=[(key ^ 1, key) for key in keys],
        )


@contextmanager
def empty_crawl(size: int) -> Iterator[Crawl]:
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        server = stack.enter_context(RedisServer(Path(folder), persistent=False))
        frontier = open_frontier({"DATA_DIR": folder, "REDIS_URL": server.url})
        yield Crawl(server, stack.enter_context(closing(frontier)), size)


def measure_memory(size: int) -> None:
    with empty_crawl(size) as crawl:
        crawl.frontier.step(Step("w"))
        empty = crawl.memory()
        crawl.fill()
        queued = crawl.memory()
        crawl.finish_all()
        finished = crawl.memory()
        crawl.client.delete("freshdex:web:records")
        without_records = crawl.memory()
        crawl.client.delete("freshdex:web:claims")
        without_claims = crawl.memory()
        peer = RFPDupeFilter(crawl.client, "dupefilter")
        for number in range(size):
            peer.request_seen(Request(crawl.task(number).url))
        rows = {
            "seen URL, with host state": without_claims - empty,
            "  and a content fingerprint (target 32)": without_records - empty,
            "scrapy-redis's seen URL": crawl.memory() - without_claims,
            "revisit state": finished - without_records,
            "URL while it is queued": queued - empty,
        }
    print(f"Bytes of Redis memory for each of {size:,} URLs")
    for name, used in rows.items():
        print(f"{name:<42}{used / size:>7.1f}")


def measure_growth(small: int, large: int) -> None:
    with empty_crawl(small) as one, empty_crawl(large) as other:
        one.fill()
        other.fill()
        rounds = [(_time_steps(one), _time_steps(other)) for _ in range(_ROUNDS)]
    print(f"\nMicroseconds a step, median{small:>15,} URLs{large:>15,} URLs   ratio (target 2)")
    for column, name in enumerate(["wall", "Redis CPU"]):
        few, many = (statistics.median(pair[side][column] for pair in rounds) for side in (0, 1))
        print(f"{name:<27}{few:>20.0f}{many:>20.0f}{many / few:>8.2f}")


def _time_steps(crawl: Crawl) -> tuple[float, float]:
    cpu, wall = crawl.server_cpu(), time.perf_counter()
    for _ in range(_STEPS_PER_ROUND):
        crawl.turn_over_one_page()
    wall, cpu = time.perf_counter() - wall, crawl.server_cpu() - cpu
    return wall * 1e6 / _STEPS_PER_ROUND, cpu * 1e6 / _STEPS_PER_ROUND


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", type=int, default=100_000)
    parser.add_argument("--large", type=int, default=10_000_000, help="10 million take 3 GB")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)  # that these servers keep nothing on disk
    measure_memory(arguments.small)
    measure_growth(arguments.small, arguments.large)


if __name__ == "__main__":
    main()
