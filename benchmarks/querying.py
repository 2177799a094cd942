"""Times queries as users run them: with the default options, on a searcher that hasn't seen them.

A pass opens a fresh searcher, warms it with other queries, and times each new query once. The
engines take their passes in turn, and each one's best pass counts.
"""

import random
import re
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from statistics import mean, median, quantiles
from typing import Any, NamedTuple

import indexlib
from benchmarks.measuring import print_table
from benchmarks.peers import KINDS, spell
from indexlib.takedowns.visible import scan_corpus

QUERIES = 300
PASSES = 7
# A slow engine takes no further pass once it has used this long.
_SECONDS_FOR_PASSES = 10
_KINDS_OF_BM25S = ("term", "OR")
_PLAIN_BM25: dict[str, Any] = {"match": "all", "ranking": "bm25"}

Search = Callable[[str], object]
# Opens a fresh searcher, and gives the function to time.
Engine = Callable[[], AbstractContextManager[Search]]


class Workload(NamedTuple):
    """No query is in both lists, or twice in one."""

    warm_up: list[str]
    timed: list[str]


Workloads = dict[str, Workload]


def sample_workloads(data: Path) -> Workloads:
    """For each kind of query: seeded headings of two to four words, or single words of headings."""
    headings = {
        heading.lower()
        for table in scan_corpus(data, ["headings"])
        for heading in table["headings"].combine_chunks().flatten().to_pylist()
        if re.fullmatch("[A-Za-z]+( [A-Za-z]+){1,3}", heading)
    } or {
        " ".join(words[5 : 7 + len(words) % 3])
        for table in scan_corpus(data, ["text"])
        for text in table["text"].to_pylist()
        if len(words := re.findall("[a-z]+", text.lower())) > 10
    }
    rng = random.Random(1)
    shuffled = [heading.split() for heading in rng.sample(sorted(headings), len(headings))]
    queries = {"term": list(dict.fromkeys(map(rng.choice, shuffled)))}
    queries |= {kind: [spell(w, kind) for w in shuffled[: 2 * QUERIES]] for kind in KINDS[1:]}
    return {
        kind: Workload(strings[QUERIES : 2 * QUERIES], strings[:QUERIES])
        for kind, strings in queries.items()
    }


def compare_default_search(
    title: str, data: Path, workloads: Workloads, tantivy: Path
) -> dict[str, float]:
    """Print the headline table. Returns how many times as fast as tantivy each kind is."""
    engines = [partial(_ours, data, "search"), partial(_peer, "tantivy", tantivy, "results")]
    title = f"{title}: the default `Index.search`, beside tantivy with documents and snippets"
    return _compare_two(title, engines, workloads, "search")


def compare_counting(
    title: str, data: Path, workloads: Workloads, tantivy: Path
) -> dict[str, float]:
    """Like `compare_default_search`, for the top ten by plain BM25 with an exact count."""
    ours = partial(_ours, data, "top_and_total", **_PLAIN_BM25)
    engines = [ours, partial(_peer, "tantivy", tantivy, "count")]
    return _compare_two(f"{title}: the top ten and an exact count", engines, workloads, "count")


def compare_top_ten(
    title: str, data: Path, workloads: Workloads, peers: dict[str, Path]
) -> dict[str, float]:
    """Like `compare_default_search`, for the top ten by plain BM25, beside each of `peers`."""
    rows, ratios = [], {}
    for kind, workload in workloads.items():
        names = [name for name in peers if name != "bm25s" or kind in _KINDS_OF_BM25S]
        engines = [partial(_ours, data, "top", **_PLAIN_BM25)]
        engines += [partial(_peer, name, peers[name], "top") for name in names]
        ours, *others = best_passes(engines, workload)
        rows.append([kind, "Freshdex", *_summary(ours), None, None])
        for name, theirs in zip(names, others, strict=True):
            ratio = mean(theirs) / mean(ours)
            shared = _agreement(data, _open_peer(name, peers[name]), workload.timed)
            rows.append([kind, name, *_summary(theirs), ratio, f"{shared:.0%}"])
            if name == "tantivy":
                ratios[f"{kind}, top ten"] = ratio
    header = ["", "", "mean µs", "p99 µs", "times our mean", "its top ten in ours"]
    print_table(f"{title}: the top ten by plain BM25", header, rows)
    return ratios


def compare_threads(title: str, data: Path, workloads: Workloads, tantivy: Path) -> None:
    """Print queries a second on one thread and on two.

    These are medians, since two shared cores are seldom both at their best.
    """
    mixed = Workload(
        [query for workload in workloads.values() for query in workload.warm_up],
        [query for workload in workloads.values() for query in workload.timed],
    )
    engines = {
        "Freshdex search": partial(_ours, data, "search"),
        "Freshdex top": partial(_ours, data, "top", **_PLAIN_BM25),
        "tantivy top": partial(_peer, "tantivy", tantivy, "top"),
    }
    rows = []
    for name, engine in engines.items():
        rates = [(_rate(engine, mixed, 1), _rate(engine, mixed, 2)) for _ in range(PASSES)]
        gain = median(two / one for one, two in rates)
        rows.append([name, *map(median, zip(*rates, strict=True)), gain])
    header = ["", "one thread", "two threads", "gain"]
    print_table(f"{title}: queries a second, all kinds mixed", header, rows)


def best_passes(engines: Sequence[Engine], workload: Workload) -> list[list[float]]:
    """For each engine, the microseconds that each query took in its quickest pass."""
    passes: list[list[list[float]]] = [[] for _ in engines]
    for _ in range(PASSES):
        for engine, taken in zip(engines, passes, strict=True):
            if sum(map(sum, taken)) < _SECONDS_FOR_PASSES * 1e6:
                with engine() as search:
                    _time_each(search, workload.warm_up)
                    taken.append(_time_each(search, workload.timed))
    return [min(taken, key=sum) for taken in passes]


@contextmanager
def _ours(data: Path, method: str, **options: Any) -> Iterator[Search]:
    with indexlib.open_index(data) as index:
        yield partial(getattr(index, method), **options)


@contextmanager
def _peer(name: str, folder: Path, method: str) -> Iterator[Search]:
    yield getattr(_open_peer(name, folder), method)


def _open_peer(name: str, folder: Path) -> Any:
    return import_module(f"benchmarks.peers.{name.lower()}_peer").Searcher(folder)


def _compare_two(
    title: str, engines: Sequence[Engine], workloads: Workloads, work: str
) -> dict[str, float]:
    rows, ratios = [], {}
    for kind, workload in workloads.items():
        ours, theirs = best_passes(engines, workload)
        ratio = ratios[f"{kind}, {work}"] = mean(theirs) / mean(ours)
        rows.append([kind, *_summary(ours), *_summary(theirs), ratio])
    header = ["", "Freshdex mean µs", "p99", "tantivy mean µs", "p99", "times our mean"]
    print_table(title, header, rows)
    return ratios


def _agreement(data: Path, peer: Any, queries: list[str]) -> float:
    """The mean share of the peer's top ten that is in ours."""
    shares = []
    with indexlib.open_index(data) as index:
        for query in queries:
            if theirs := peer.ids(query):
                ours = {index.document(number).id for number, _ in index.top(query, **_PLAIN_BM25)}
                shares.append(len(ours.intersection(theirs)) / len(theirs))
    return mean(shares)


def _summary(times: list[float]) -> tuple[float, float]:
    return mean(times), quantiles(times, n=100)[98]


def _time_each(search: Search, queries: list[str]) -> list[float]:
    times = []
    for query in queries:
        started = time.perf_counter()
        search(query)
        times.append(1e6 * (time.perf_counter() - started))
    return times


def _rate(engine: Engine, workload: Workload, threads: int) -> float:
    """Queries a second in one pass, which the threads share."""
    queries = random.Random(1).sample(workload.timed, len(workload.timed))
    shares = [queries[thread::threads] for thread in range(threads)]
    with engine() as search, ThreadPoolExecutor(threads) as pool:
        _time_each(search, workload.warm_up)
        started = time.perf_counter()
        list(pool.map(partial(_time_each, search), shares))
        return len(queries) / (time.perf_counter() - started)
