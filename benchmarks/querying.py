"""Times queries, from the string in to the top ten out, with the subexpression cache off."""

import random
import re
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from math import inf
from pathlib import Path
from statistics import mean, median, quantiles
from typing import Any, Protocol, TypeVar

import indexlib
from benchmarks.measuring import print_table
from benchmarks.peers import KINDS, spell
from benchmarks.peers.tantivy_peer import Searcher as Tantivy
from indexlib.takedowns.visible import scan_corpus

QUERIES = 300
ROUNDS = 7
# A slow peer is timed for fewer rounds.
_SECONDS_FOR_ROUNDS = 3
_SECONDS_FOR_A_RATE = 1
_KINDS_OF_BM25S = ("term", "OR")

Queries = dict[str, list[str]]
T = TypeVar("T")
Work = Callable[[str], object]


class Peer(Protocol):
    def top(self, query: str) -> Any: ...
    def ids(self, query: str) -> list[str]: ...


def sample_queries(data: Path) -> Queries:
    """Seeded headings of two to four plain words, and single words of such headings."""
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
    chosen = [heading.split() for heading in rng.sample(sorted(headings), 2 * QUERIES)]
    queries = {"term": [rng.choice(words) for words in chosen[QUERIES:]]}
    return queries | {kind: [spell(w, kind) for w in chosen[:QUERIES]] for kind in KINDS[1:]}


def microseconds(works: list[Work], queries: list[str]) -> list[list[float]]:
    """For each work, each query's best time.

    A round runs every query, so none finds its own data still hot. The works take their rounds in
    turn, so a machine whose speed drifts treats them alike.
    """
    best = [[inf] * len(queries) for _ in works]
    spent = [0.0] * len(works)
    for _ in range(ROUNDS):
        for number, work in enumerate(works):
            if spent[number] < _SECONDS_FOR_ROUNDS:
                times = _round(work, queries)
                best[number] = list(map(min, best[number], times))
                spent[number] += sum(times) / 1e6
    return best


def compare_top_ten(
    title: str, data: Path, queries: Queries, peers: dict[str, Peer]
) -> dict[str, float]:
    """Returns, for each kind, how many times faster than tantivy we are."""
    rows, ratios = [], {}
    with indexlib.open_index(data, cache_bytes=0) as index:
        top = _plain(index.top)
        for kind, strings in queries.items():
            names = [name for name in peers if name != "bm25s" or kind in _KINDS_OF_BM25S]
            ours, *others = microseconds([top, *(peers[name].top for name in names)], strings)
            rows.append([kind, "Freshdex", *_summary(ours), None, None])
            our_ids = [{index.document(number).id for number, _ in top(q)} for q in strings]
            for name, theirs in zip(names, others, strict=True):
                pairs = zip(our_ids, map(peers[name].ids, strings), strict=True)
                shared = mean(len(a.intersection(b)) / len(b) for a, b in pairs if b)
                rows.append(
                    [kind, name, *_summary(theirs), mean(theirs) / mean(ours), f"{shared:.0%}"]
                )
                if name == "tantivy":
                    ratios[kind] = mean(theirs) / mean(ours)
    header = ["", "", "mean µs", "p99 µs", "times our mean", "its top ten in ours"]
    print_table(f"{title}: the top ten by plain BM25", header, rows)
    return ratios


def compare_first_use(title: str, data: Path, queries: Queries, peer_folder: Path) -> None:
    """One round on indexes that were just opened, so few of its words were looked up before."""
    rows = []
    for kind, strings in queries.items():
        rounds = []
        for _ in range(ROUNDS):
            with indexlib.open_index(data, cache_bytes=0) as index:
                index.load()
                works: list[Work] = [_plain(index.top), Tantivy(peer_folder).top]
                rounds.append([mean(_round(work, strings)) for work in works])
        ours, theirs = map(min, zip(*rounds, strict=True))
        rows.append([kind, ours, theirs, theirs / ours])
    header = ["", "Freshdex mean µs", "tantivy mean µs", "times our mean"]
    print_table(f"{title}: the top ten, on an index that was just opened", header, rows)


def compare_other_work(title: str, data: Path, queries: Queries, tantivy: Peer) -> dict[str, float]:
    assert isinstance(tantivy, Tantivy)
    rows, ratios = [], {}
    with indexlib.open_index(data, cache_bytes=0) as index:
        works: dict[str, list[Work]] = {
            "with count": [_plain(index.top_and_total), tantivy.count],
            "with snippets": [index.search, tantivy.results],
        }
        for work, both in works.items():
            for kind, strings in queries.items():
                ours, theirs = microseconds(both, strings)
                ratio = ratios[f"{kind} {work}"] = mean(theirs) / mean(ours)
                rows.append([f"{kind} {work}", *_summary(ours), *_summary(theirs), ratio])
        header = ["", "Freshdex mean µs", "p99", "tantivy mean µs", "p99", "times our mean"]
        print_table(f"{title}: an exact count; and the default ranking with snippets", header, rows)

        mixed = [query for strings in queries.values() for query in strings]
        threaded: dict[str, Work] = {
            "Freshdex top": _plain(index.top),
            "Freshdex search": index.search,
            "tantivy top": tantivy.top,
        }
        rates = {name: _rates(work, mixed) for name, work in threaded.items()}
        print_table(
            f"{title}: queries a second, all kinds mixed",
            ["", "one thread", "two threads", "gain"],
            ([name, *figures] for name, figures in rates.items()),
        )
    return ratios


def _summary(times: list[float]) -> tuple[float, float]:
    return mean(times), quantiles(times, n=100)[98]


def _plain(top: Callable[..., T]) -> Callable[[str], T]:
    return partial(top, k=10, match="all", ranking="bm25")


def _round(work: Work, queries: list[str]) -> list[float]:
    times = []
    for query in queries:
        started = time.perf_counter()
        work(query)
        times.append(1e6 * (time.perf_counter() - started))
    return times


def _rates(work: Work, queries: list[str]) -> list[float]:
    """Queries a second on one thread and on two, and the gain: medians of some rounds in turn.

    The best rounds would mislead, since two shared cores are less often both at their best.
    """

    rng = random.Random(1)

    def run(order: list[str], ends_at: float) -> int:
        done = 0
        while time.perf_counter() < ends_at:
            work(order[done % len(order)])
            done += 1
        return done

    def rate(threads: int) -> float:
        orders = [rng.sample(queries, len(queries)) for _ in range(threads)]
        started = time.perf_counter()
        with ThreadPoolExecutor(threads) as pool:
            done = sum(pool.map(partial(run, ends_at=started + _SECONDS_FOR_A_RATE), orders))
        return done / (time.perf_counter() - started)

    rounds = [(rate(1), rate(2)) for _ in range(ROUNDS)]
    return [*map(median, zip(*rounds, strict=True)), median(two / one for one, two in rounds)]
