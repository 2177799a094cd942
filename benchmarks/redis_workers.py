"""Whole crawls on Redis: one worker beside the embedded frontier, and four beside one."""

import argparse
import resource
import statistics
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from benchmarks.corpora import SITES, served, site_root
from benchmarks.measuring import print_table
from indexlib.takedowns.visible import read_corpus
from tests.support.host_farm import HostFarm, tree
from tests.support.redis_server import RedisServer
from tests.support.workers import FULL_SPEED, Workers

_SLOW_HOSTS, _SLOW_PAGES, _SLOW_SECONDS = 128, 8, 1.0
_SLOW_CONCURRENCY = 8


class Run(NamedTuple):
    pages: int
    wall: float
    cpu: float  # of the workers and of Redis


def crawl(seeds: list[str], *, on_redis: bool, workers: int = 1, **settings: object) -> Run:
    """From starting the first process to the end of the last."""
    with tempfile.TemporaryDirectory() as folder:
        cpu = _children_cpu()
        with ExitStack() as stack:
            url = stack.enter_context(RedisServer(Path(folder, "redis"))).url if on_redis else None
            team = stack.enter_context(Workers(Path(folder), REDIS_URL=url, **settings))
            started = time.perf_counter()
            for worker in [team.start(seeds=seeds) for _ in range(workers)]:
                worker.finish(timeout=3600)
            wall = time.perf_counter() - started
        return Run(len(read_corpus(team.data, ["url"])), wall, _children_cpu() - cpu)


def compare_frontiers(name: str, seeds: list[str], repeats: int) -> None:
    pairs = [
        [crawl(seeds, on_redis=on_redis, workers=1, **FULL_SPEED) for on_redis in (False, True)]
        for _ in range(repeats)
    ]
    embedded, shared = (_median(runs) for runs in zip(*pairs, strict=True))
    _report(f"One worker on {name} (target 0.8)", {"embedded": embedded, "Redis": shared})


def compare_workers() -> None:
    runs, spans = {}, []
    for label, workers in [("one worker", 1), ("four workers", 4)]:
        with HostFarm(tree(_SLOW_PAGES, branches=4), _SLOW_HOSTS, _SLOW_SECONDS) as farm:
            runs[label] = crawl(
                farm.urls, on_redis=True, workers=workers, CONCURRENT_REQUESTS=_SLOW_CONCURRENCY
            )
        spans.append(farm.log[-1].at - farm.log[0].at + _SLOW_SECONDS)
    title = (
        f"{_SLOW_HOSTS} hosts that answer in {_SLOW_SECONDS} s, at the default delay, "
        f"{_SLOW_CONCURRENCY} requests at a time for each worker (target 3.5)"
    )
    _report(title, runs)
    one, four = spans
    print(f"\nFrom first request to last answer: {one:.1f} s, {four:.1f} s, {one / four:.2f} times")


def _report(title: str, runs: dict[str, Run]) -> None:
    first = next(iter(runs.values()))
    if any(run.pages != first.pages for run in runs.values()):
        raise SystemExit(f"The crawls stored different numbers of pages: {runs}")
    header = ["", "Pages", "Wall s", "CPU s", "Speed, by wall", "Speed, by CPU"]
    rows = [(name, *run, first.wall / run.wall, first.cpu / run.cpu) for name, run in runs.items()]
    print_table(title, header, rows)


def _median(runs: tuple[Run, ...]) -> Run:
    pages, walls, cpus = zip(*runs, strict=True)
    return Run(min(pages), statistics.median(walls), statistics.median(cpus))


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["sites", "small", "slow"])
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    if arguments.only in (None, "sites"):
        with ExitStack() as stack:
            seeds = [stack.enter_context(served(site_root(package))) for package in SITES]
            compare_frontiers("the Sites set", seeds, arguments.repeats)
    if arguments.only in (None, "small"):
        with HostFarm(tree(500, branches=10), hosts=10) as farm:
            compare_frontiers("small pages", farm.urls, arguments.repeats)
    if arguments.only in (None, "slow"):
        compare_workers()


if __name__ == "__main__":
    main()
