"""mode=watch on a live site whose pages change at rates from seconds to never.

Each policy crawls its own copy of the site, with the same changes, at the same time. Freshness and
the budget spent are read from the site's log.
"""

import argparse
import math
import signal
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from benchmarks.measuring import print_table
from crawler.policy.freshness import DAY, allocate, expected_freshness
from tests.support.changing_site import ChangingSite
from tests.support.host_farm import HostFarm
from tests.support.redis_server import RedisServer
from tests.support.workers import FULL_SPEED, Workers

# Seconds between changes, for twelve pages each.
_INTERVALS = [seconds for seconds in (1, 3, 10, 30, 300, math.inf, math.inf) for _ in range(12)]
_PER_SECOND = 10
_POLICIES = ("freshness", "uniform")


def watch(on_redis: bool, warm_up: float, seconds: float) -> list[tuple[object, ...]]:
    """On Redis, two workers share each budget."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        url = stack.enter_context(RedisServer(folder / "redis")).url if on_redis else None
        settings = {"REDIS_URL": url, "REVISIT_BUDGET": _PER_SECOND * DAY, **FULL_SPEED}
        team = stack.enter_context(Workers(folder, **settings))
        site = ChangingSite(_INTERVALS)
        farms = {policy: stack.enter_context(HostFarm(site, hosts=1)) for policy in _POLICIES}
        workers = [
            team.start(
                seeds=farm.urls,
                mode="watch",
                REVISIT_POLICY=policy,
                CRAWL_NAME=policy,
                DATA_DIR=folder / policy,
            )
            for policy, farm in farms.items()
            for _ in range(1 + on_redis)
        ]
        team.wait_until(lambda: all(farm.log for farm in farms.values()))
        start = time.monotonic() + warm_up
        end = start + seconds
        time.sleep(warm_up + seconds)
        for worker in workers:
            worker.send_signal(signal.SIGINT)
            worker.finish()
    return [
        (
            "Redis" if on_redis else "embedded",
            policy,
            sum(start <= arrival.at < end for arrival in farm.log) / seconds,
            site.freshness(farm.log, start, end),
            _in_theory(policy),
        )
        for policy, farm in farms.items()
    ]


def _in_theory(policy: str) -> float:
    rates = [1 / interval for interval in _INTERVALS]
    return float(expected_freshness(rates, allocate(rates, _PER_SECOND, policy)).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--warm-up", type=float, default=40, help="seconds that aren't scored")
    parser.add_argument("--seconds", type=float, default=80, help="seconds that are")
    arguments = parser.parse_args()
    rows = [
        row
        for on_redis in (False, True)
        for row in watch(on_redis, arguments.warm_up, arguments.seconds)
    ]
    title = f"{len(_INTERVALS)} pages, and a budget of {_PER_SECOND} fetches a second"
    header = ["Frontier", "Policy", "Requests a second", "Freshness", "With rates known"]
    print_table(title, header, rows)


if __name__ == "__main__":
    main()
