"""How building, opening and `get` change from one size to ten times that size.

    python -m benchmarks.growth [--passages 300000]

The Passages set is smaller than the larger size, so it is used several times under new ids.
"""

import argparse
import random
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import pyarrow as pa

import indexlib
from benchmarks import corpora
from benchmarks.indexes import build_ours, text_megabytes
from benchmarks.measuring import print_table
from indexlib.corpus.reader import latest_record
from indexlib.corpus.writer import PageWriter

_RUN = 10_000  # passages that stay together, as those of one site do
_TRIES = 21


def write_passages(data: Path, count: int) -> None:
    """Runs of passages from all over the set, so that both sizes have the same mix of text."""
    texts = indexlib.read_corpus(corpora.passages(), ["text"])["text"]
    runs = -(-count // _RUN)
    with PageWriter(data, max_seconds=float("inf")) as writer:
        for run in range(runs):
            first, size = run * _RUN, min(_RUN, count - run * _RUN)
            ids = [f"p{number}" for number in range(first, first + size)]
            text = texts.slice(int(run * 0.618034 % 1 * (len(texts) - size)), size)
            writer.add_table(pa.table({"id": ids, "text": text, "has_own_id": [True] * size}))


def milliseconds(work: Callable[[], object]) -> float:
    def once() -> float:
        started = time.perf_counter()
        work()
        return 1000 * (time.perf_counter() - started)

    return median(once() for _ in range(_TRIES))


def measure(count: int) -> dict[str, float]:
    rng = random.Random(1)
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder)
        write_passages(data, count)
        usage = build_ours(data).usage

        def first_answer() -> None:
            with indexlib.open_index(data) as index:
                index.search("vacuum")

        return {
            "text, MB": text_megabytes(data),
            "build, wall s": usage.wall_seconds,
            "build, CPU s": usage.cpu_seconds,
            "build, peak MB": usage.peak_megabytes,
            "open the index, ms": milliseconds(lambda: indexlib.open_index(data).close()),
            "open and search once, ms": milliseconds(first_answer),
            "get, ms": milliseconds(lambda: latest_record(data, f"p{rng.randrange(count)}")),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--passages", type=int, default=300_000, help="the smaller size")
    count = parser.parse_args().passages
    small, large = measure(count), measure(10 * count)
    print_table(
        "Growth",
        ["", f"{count:,} passages", f"{10 * count:,}", "ratio"],
        ([name, small[name], large[name], large[name] / small[name]] for name in small),
    )


if __name__ == "__main__":
    main()
