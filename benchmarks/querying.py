"""Times queries, from the string in to the top ten out, with the subexpression cache off."""

import random
import re
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import mean, quantiles
from typing import Any, Protocol

import indexlib
from benchmarks.measuring import print_table
from benchmarks.peers import KINDS, spell
from benchmarks.peers.tantivy_peer import Searcher as Tantivy
from indexlib.corpus.reader import scan_corpus

QUERIES = 300
ROUNDS = 5
# A slow peer is timed for fewer rounds.
_SECONDS_FOR_ROUNDS = 3
_KINDS_OF_BM25S = ("term", "OR")

Queries = dict[str, list[str]]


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


def microseconds(work: Callable[[str], object], queries: list[str]) -> list[float]:
    """Each query's best time. A round runs every query, so none finds its own data still hot."""
    best = [float("inf")] * len(queries)
    ends_at = time.monotonic() + _SECONDS_FOR_ROUNDS
    for _ in range(ROUNDS):
        for place, query in enumerate(queries):
            started = time.perf_counter()
            work(query)
            best[place] = min(best[place], 1e6 * (time.perf_counter() - started))
        if time.monotonic() > ends_at:
            break
    return best


def compare_top_ten(
    title: str, data: Path, queries: Queries, peers: dict[str, Peer]
) -> dict[str, float]:
    """Returns, for each kind, how many times faster than tantivy we are."""
    rows, ratios = [], {}
    with indexlib.open_index(data, cache_bytes=0) as index:
        top = partial(index.top, k=10, match="all", ranking="bm25")
        for kind, strings in queries.items():
            ours = microseconds(top, strings)
            rows.append([kind, "Freshdex", *_summary(ours), None, None])
            our_ids = [{index.document(number).id for number, _ in top(q)} for q in strings]
            for name, peer in peers.items():
                if name == "bm25s" and kind not in _KINDS_OF_BM25S:
                    continue
                theirs = microseconds(peer.top, strings)
                pairs = zip(our_ids, map(peer.ids, strings), strict=True)
                shared = mean(len(a.intersection(b)) / len(b) for a, b in pairs if b)
                rows.append(
                    [kind, name, *_summary(theirs), mean(theirs) / mean(ours), f"{shared:.0%}"]
                )
                if name == "tantivy":
                    ratios[kind] = mean(theirs) / mean(ours)
    header = ["", "", "mean µs", "p99 µs", "times our mean", "its top ten in ours"]
    print_table(f"{title}: the top ten by plain BM25", header, rows)
    return ratios


def compare_other_work(title: str, data: Path, queries: Queries, tantivy: Peer) -> dict[str, float]:
    assert isinstance(tantivy, Tantivy)
    rows, ratios = [], {}
    with indexlib.open_index(data, cache_bytes=0) as index:
        counted = partial(index.top_and_total, k=10, match="all", ranking="bm25")
        works: dict[str, tuple[Callable[[str], object], Callable[[str], object]]] = {
            "with count": (counted, tantivy.count),
            "with snippets": (index.search, tantivy.results),
        }
        for work, both in works.items():
            for kind, strings in queries.items():
                ours, theirs = (microseconds(each, strings) for each in both)
                ratio = ratios[f"{kind} {work}"] = mean(theirs) / mean(ours)
                rows.append([f"{kind} {work}", *_summary(ours), *_summary(theirs), ratio])
        header = ["", "Freshdex mean µs", "p99", "tantivy mean µs", "p99", "times our mean"]
        print_table(f"{title}: an exact count; and the default ranking with snippets", header, rows)

        mixed = [query for strings in queries.values() for query in strings]
        threaded: dict[str, Callable[[str], object]] = {
            "Freshdex top": partial(index.top, k=10, match="all", ranking="bm25"),
            "Freshdex search": index.search,
            "tantivy top": tantivy.top,
        }
        rates = {name: [_rate(work, mixed, n) for n in (1, 2)] for name, work in threaded.items()}
        print_table(
            f"{title}: queries a second, all kinds mixed",
            ["", "one thread", "two threads", "gain"],
            ([name, one, two, two / one] for name, (one, two) in rates.items()),
        )
    return ratios


def _summary(times: list[float]) -> tuple[float, float]:
    return mean(times), quantiles(times, n=100)[98]


def _rate(work: Callable[[str], object], queries: list[str], threads: int) -> float:
    def run(seed: int) -> None:
        for query in random.Random(seed).sample(queries, len(queries)):
            work(query)

    def timed() -> float:
        started = time.perf_counter()
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(run, range(4)))
        return time.perf_counter() - started

    return 4 * len(queries) / min(timed(), timed())
