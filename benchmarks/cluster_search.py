"""Four shards on two Dask workers beside one machine: latency, failure, tiers and sizing.

    python -m benchmarks.cluster_search [latency] [failure] [tiers] [relevance] [sizing]

`relevance` also compares the top ten of every judged query with one machine's.
"""

import argparse
import os
import shutil
import signal
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import mean, median, quantiles
from typing import Any, NamedTuple

import indexlib
from benchmarks import corpora, relevance
from benchmarks.indexes import copy_of, text_megabytes
from benchmarks.measuring import bytes_in, print_table, run_python
from benchmarks.querying import sample_workloads
from indexlib.cluster import connect
from indexlib.interchange.query_files import read_queries
from indexlib.takedowns.log import Takedowns
from indexlib.versions.opening import open_version

SHARDS = 4
_TIMES = ["median ms", "mean ms", "p99 ms", "CPU ms"]


class Bench(NamedTuple):
    client: Any
    data: Path  # the Pages set
    queries: list[str]

    def open(self, data: Path | None = None, replicas: int = 1) -> indexlib.Index:
        address = self.client.scheduler.address
        return indexlib.open_index(
            data or self.data, cluster=address, replicas=replicas, cache_bytes=0
        )

    def cpu_seconds(self) -> float:
        """Of this process, which is also the scheduler, and of the workers."""
        return time.process_time() + float(sum(self.client.run(time.process_time).values()))

    def timed(self, search: Callable[[str], indexlib.Answer]) -> tuple[list[float], list[Any]]:
        """The figures of _TIMES, and the answers."""
        cpu = self.cpu_seconds()
        answers = [search(query) for query in self.queries]
        cpu = 1000 * (self.cpu_seconds() - cpu) / len(answers)
        times = [answer.took_ms for answer in answers]
        return [median(times), mean(times), quantiles(times, n=100)[98], cpu], answers

    def rate(self, index: indexlib.Index) -> float:
        started = time.perf_counter()
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(index.search, self.queries))
        return len(self.queries) / (time.perf_counter() - started)


def latency(bench: Bench) -> None:
    indexlib.build(bench.data, shards=SHARDS, tiers=False)
    rows = []
    with indexlib.open_index(bench.data, cache_bytes=0) as alone, bench.open() as together:
        for passes in ("first pass", "words known"):
            (ours, expected), (theirs, found) = (bench.timed(i.search) for i in (alone, together))
            assert [a.hits for a in found] == [a.hits for a in expected], "the answers differ"
            added = [cluster - one for one, cluster in zip(ours, theirs, strict=True)]
            rows += [
                [f"One machine, {passes}", *ours],
                [f"Cluster, {passes}", *theirs],
                ["Added", *added],
            ]
        print_table("The default ranking with snippets, on Pages", ["", *_TIMES], rows)
        rates = [[bench.rate(alone), bench.rate(together)]]
        print_table("Queries a second from eight threads", ["One machine", "Cluster"], rates)


def failure(bench: Bench) -> None:
    indexlib.build(bench.data, shards=SHARDS, tiers=False)
    rows = []
    for replicas in (2, 1):
        for fault, number in (("killed", signal.SIGKILL), ("frozen", signal.SIGSTOP)):
            bench.client.wait_for_workers(2)
            with bench.open(replicas=replicas) as index:
                rows.append([replicas, fault, *_through_fault(bench, index, number)])
    header = ["Replicas", "A worker is", "Queries", "Partial", "Slowest, ms", "Whole again, s"]
    print_table("Eight seconds of queries with a deadline of two", header, rows)
    bench.client.wait_for_workers(2)
    with bench.open(replicas=2) as index:
        best = index.search("index").hits[0].id
        Takedowns(bench.data).add(best)
        started = time.monotonic()
        while index.search("index").hits[0].id == best:
            pass
        print(f"\nA takedown held after {time.monotonic() - started:.3f} s.")
        Takedowns(bench.data).remove(best)


def _through_fault(bench: Bench, index: indexlib.Index, fault: int) -> list[float]:
    worker = min(bench.client.run(os.getpid).values())
    os.kill(worker, fault)
    started, times, partial_at = time.monotonic(), [], []
    try:
        for query in cycle(bench.queries):
            answer = index.search(query, deadline=2)
            times.append(answer.took_ms)
            if answer.coverage < 1:
                partial_at.append(time.monotonic() - started)
            if time.monotonic() > started + 8:
                break
    finally:
        if fault == signal.SIGSTOP:
            os.kill(worker, signal.SIGCONT)
    return [len(times), len(partial_at), max(times), max(partial_at, default=0.0)]


def tiers(bench: Bench) -> None:
    rows = []
    whole: list[set[str]] = []
    for has_tiers in (False, True):
        indexlib.build(bench.data, shards=SHARDS, tiers=has_tiers)
        with bench.open() as index:
            bench.timed(index.search)
            times, answers = bench.timed(index.search)
        tops = [{hit.id for hit in answer.hits} for answer in answers]
        whole = whole or tops
        kept = mean(
            len(top & full) / len(full) for top, full in zip(tops, whole, strict=True) if full
        )
        shares = mean(a.coverage < 1 for a in answers), mean(a.coverage for a in answers), kept
        rows.append(["Tiers" if has_tiers else "None", *times, *(f"{x:.0%}" for x in shares)])
    header = ["", *_TIMES, "best tier alone", "mean coverage", "top ten kept"]
    print_table("Tiers on Pages", header, rows)


def judged(bench: Bench) -> None:
    rows = []
    for name in [*relevance.SITES, *relevance.COLLECTIONS]:
        each = relevance.prepare(name, bench.data.parent)
        queries = [query for _, query in read_queries(str(each.judgments / "queries.tsv"))]
        with indexlib.open_index(each.data) as index:
            alone = _top_tens(index, queries, each.match)[0]
        runs = []
        for has_tiers in (False, True):
            indexlib.build(each.data, shards=SHARDS, tiers=has_tiers)
            with bench.open(each.data) as index:
                runs.append(_top_tens(index, queries, each.match))
        (sharded, _), (tiered, coverage) = runs
        same = sum(sharded[query] == alone[query] for query in queries)
        scores = [f"{each.ndcg(tops.__getitem__):.3f}" for tops in (sharded, tiered)]
        rows.append([name, f"{same} of {len(queries)}", *scores, f"{coverage:.0%}"])
    header = ["", "as one machine", "nDCG@10", "with tiers", "their mean coverage"]
    print_table("Judged queries on the cluster", header, rows)


def _top_tens(
    index: indexlib.Index, queries: list[str], match: str
) -> tuple[dict[str, list[str]], float]:
    """Each query's ids, and the mean coverage."""
    tops: dict[str, list[str]] = {}
    coverages = []
    for query in queries:
        try:
            answer = index.search(query, match=match)
        except indexlib.QueryError:
            tops[query] = []
        else:
            tops[query] = [hit.id for hit in answer.hits]
            coverages.append(answer.coverage)
    return tops, mean(coverages)


def sizing(bench: Bench) -> None:
    data = bench.data
    shutil.rmtree(data / "index", ignore_errors=True)
    build = run_python("-m", "indexlib", "build", "--data", data)
    with open_version(data) as version:
        pages = version.manifest.live
        segments = version.manifest.segments
        served = sum(f.length for c in segments for f in (c.data, c.anchors, c.signals))
    # What a query costs whatever the size drops out of the difference between two sizes.
    tenth = copy_of(data, data.with_name("tenth"), pages // 10)
    few = indexlib.build(tenth).documents
    slope = (_query_seconds(data, bench) - _query_seconds(tenth, bench)) / (pages - few)
    rows = [
        ["Text, bytes", 1e6 * text_megabytes(data) / pages],
        ["Corpus without the raw pages, bytes", bytes_in((data / "corpus").rglob("*")) / pages],
        ["Index, bytes", bytes_in((data / "index").rglob("*")) / pages],
        ["What of it a replica holds, bytes", served / pages],
        ["Build, CPU µs", 1e6 * build.cpu_seconds / pages],
        ["A query, CPU ns", 1e9 * slope],
    ]
    print_table(f"For each of {pages:,} pages", ["", ""], rows)


def _query_seconds(data: Path, bench: Bench) -> float:
    with indexlib.open_index(data, cache_bytes=0) as index:
        # Not `search`: a smaller index lacks more words, and would spend its time correcting them.
        search = partial(index.top, match="all")
        times = []
        for _ in range(3):
            started = time.thread_time()
            for query in bench.queries:
                search(query)
            times.append(time.thread_time() - started)
    return min(times) / len(bench.queries)


def main() -> None:
    parts = {each.__name__: each for each in (latency, failure, tiers, sizing)}
    parts["relevance"] = judged
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)}")
    names = parser.parse_args().parts or parts
    if unknown := {*names} - parts.keys():
        parser.error(f"no part {min(unknown)!r}; choose from {', '.join(parts)}")
    with tempfile.TemporaryDirectory() as folder, connect("local:2") as client:
        data = Path(folder, "pages")
        shutil.copytree(corpora.pages() / "corpus", data / "corpus")
        queries = [query for each in sample_workloads(data).values() for query in each.timed]
        for name in names:
            parts[name](Bench(client, data, queries))


if __name__ == "__main__":
    main()
