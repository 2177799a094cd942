"""How the crawl holds up at ten times the pages, and over many slow hosts."""

import argparse
import resource
import sys
import tempfile
from pathlib import Path

from benchmarks.crawl import FULL_SPEED, run_crawl, stored_urls
from benchmarks.measuring import Usage, print_table
from tests.support.host_farm import HostFarm, tree

_LATENCY = 0.2


def measure(farm: HostFarm, pages: int, **settings: object) -> Usage:
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder, "data")
        usage = run_crawl(data, farm.urls, **settings)
        if (stored := len(stored_urls(data))) != pages:
            sys.exit(f"{stored:,} of {pages:,} pages were stored")
    return usage


def growth(sizes: list[int]) -> None:
    rows = []
    for pages in sizes:
        with HostFarm(tree(pages - 1, branches=10, words=400), hosts=1) as farm:
            usage = measure(farm, pages, **FULL_SPEED)
        rows.append((f"{pages:,}", *usage, pages / usage.wall_seconds, pages / usage.cpu_seconds))
    header = ["Pages", "Wall s", "CPU s", "Peak MB", "Pages per s", "Pages per CPU s"]
    print_table("One site, all of its pages under one pattern", header, rows)


def slow_hosts(hosts: int, pages_each: int) -> None:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(4 * hosts, most_files), most_files))
    with HostFarm(tree(pages_each - 1, branches=10), hosts, _LATENCY) as farm:
        usage = measure(farm, hosts * pages_each)
    rate = len(farm.log) / usage.wall_seconds
    row = (f"{hosts:,}", *usage, usage.cpu_seconds / usage.wall_seconds, rate, farm.shortest_gap())
    print_table(
        f"Hosts that take {_LATENCY * 1000:.0f} ms to answer, with the default settings",
        ["Hosts", "Wall s", "CPU s", "Peak MB", "CPU / wall", "Requests per s", "Least gap s"],
        [row],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, nargs="*", default=[10_000, 100_000])
    parser.add_argument("--hosts", type=int, default=1_000, help="0 leaves that part out")
    parser.add_argument("--pages-per-host", type=int, default=20)
    arguments = parser.parse_args()
    if arguments.pages:
        growth(arguments.pages)
    if arguments.hosts:
        slow_hosts(arguments.hosts, arguments.pages_per_host)


if __name__ == "__main__":
    main()
