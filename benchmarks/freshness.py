"""Revisit policies on a simulated web, and the time to plan for a large crawl."""

import argparse
import random
import time

import numpy as np

from crawler.policy.freshness import (
    DAY,
    POLICIES,
    History,
    Pages,
    Planner,
    RevisitSettings,
    allocate,
    expected_age,
    expected_freshness,
    outlook,
)
from crawler.policy.freshness.simulator import BASELINES, simulate, typical_web

_TARGETS = {30: 0.585, 7: 0.745}  # days between visits -> freshness


def compare_policies(pages: int, days: int, seed: int) -> None:
    rates, budget = typical_web(pages, seed=seed), pages / days
    print(f"\n{pages:,} pages, a visit each every {days} days (target {_TARGETS[days]})")
    print(f"{'policy':<24}{'freshness':>10}{'age, days':>11}{'fetches a day':>15}")
    for policy in POLICIES + BASELINES:
        run = simulate(rates, budget, policy, seed=seed)
        print(f"{policy:<24}{run.freshness:>10.3f}{run.age:>11.2f}{run.fetches_per_day:>15.1f}")
    freshness = expected_freshness(rates, allocate(rates, budget, "freshness")).mean()
    age = expected_age(rates, allocate(rates, budget, "age")).mean()
    print(f"{'optimal, rates known':<24}{freshness:>10.3f}{age:>11.2f}{budget:>15.1f}")


def time_planning(pages: int) -> None:
    rng, now = random.Random(0), 1.7e9
    distinct = [_history(rate, now, rng).to_bytes() for rate in typical_web(10_000)]
    histories = rng.choices(distinct, k=pages)
    hosts = [f"host{number}.test" for number in np.arange(pages) % max(pages // 100, 1)]
    settings = RevisitSettings(budget=pages / 7)
    print(f"\n{pages:,} pages")
    for name, work in [
        (
            "plan a round",
            lambda: Planner(settings).plan(Pages.of(histories, hosts, host_delay=1), now),
        ),
        ("the report's figures", lambda: outlook(Pages.of(histories, hosts), settings, now)),
    ]:
        wall, cpu = time.perf_counter(), time.process_time()
        work()  # type: ignore[no-untyped-call]
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        print(f"{name:<24}{wall:>6.2f} s wall{cpu:>6.2f} s CPU")


def _history(changes_a_day: float, now: float, rng: random.Random) -> History:
    moments = sorted(now - rng.uniform(0, 90) * DAY for _ in range(13))
    history = History.first(moments[0])
    for moment in moments[1:]:
        changed = rng.expovariate(changes_a_day / DAY) < moment - history.visited_at
        history = history.visited(moment, changed)
    return history


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=3000, help="to simulate; 0 skips that")
    parser.add_argument("--planned-pages", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for days in _TARGETS if arguments.pages else ():
        compare_policies(arguments.pages, days, arguments.seed)
    time_planning(arguments.planned_pages)


if __name__ == "__main__":
    main()
