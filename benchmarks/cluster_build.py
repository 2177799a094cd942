"""A full build of the Pages set on one Dask worker and on two, beside one machine's threads.

Each cluster is started and warmed before the clock starts, as a real one would be.
"""

import argparse
import shutil
import tempfile
import time
from pathlib import Path
from typing import Any

import indexlib
from benchmarks import corpora
from benchmarks.measuring import print_table
from indexlib.cluster import connect


def timed_build(data: Path, rounds: int, client: Any = None, **options: Any) -> tuple[float, float]:
    """The least wall time, and its CPU time in this process and the workers together."""

    def clocks() -> tuple[float, float]:
        workers = client.run(time.process_time).values() if client else ()
        return time.perf_counter(), time.process_time() + sum(workers)

    timings = []
    for _ in range(rounds + 1):
        wall, cpu = clocks()
        indexlib.build(data, full=True, keep=1, **options)
        wall_after, cpu_after = clocks()
        timings.append((wall_after - wall, cpu_after - cpu))
    return min(timings[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=2, help="the best of so many is shown")
    rounds = parser.parse_args().rounds
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder)
        shutil.copytree(corpora.pages() / "corpus", data / "corpus")
        on_workers = []
        for workers in (1, 2):
            with connect(f"local:{workers}") as client:
                address = client.scheduler.address
                on_workers.append(timed_build(data, rounds, client, cluster=address))
        on_threads = [timed_build(data, rounds, threads=threads) for threads in (1, 2)]
    for name, timings in (("Dask workers", on_workers), ("Threads", on_threads)):
        for count, (wall, cpu) in enumerate(timings, 1):
            rows.append([name, count, wall, cpu, f"{timings[0][0] / wall:.2f}x"])
    print_table("A full build of Pages", ["On", "How many", "Wall, s", "CPU, s", "Speed-up"], rows)


if __name__ == "__main__":
    main()
