"""PageRank from an edge list, beside igraph: by default a million pages and ten million links.

Both are timed from the same two arrays, building their own graph. Errors are summed over all
pages, against an iteration run to the limit of the arithmetic. Ours runs to igraph's error.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial

import igraph
import numpy as np
from scipy import sparse

from benchmarks.measuring import print_table
from indexlib.indexing.arrays import Numbers, Scores
from indexlib.indexing.graph.edges import Edges
from indexlib.indexing.graph.pagerank import DAMPING, pagerank
from indexlib.indexing.partitions import Partitions, Parts
from indexlib.indexing.runner import on_threads

PAGES_PER_SITE = 1000
_LEAST_TOLERANCE = 1e-15


def web_like_edges(pages: int, links: int, local_share: float) -> tuple[Numbers, Numbers]:
    """Skewed towards popular pages, with a tenth of the pages dangling."""
    rng = np.random.default_rng(0)
    linking = rng.permutation(pages)[: pages - pages // 10]
    sources = linking[rng.integers(len(linking), size=links)]
    skew = rng.random(links) ** 3
    anywhere = rng.permutation(pages)[(skew * pages).astype(np.int64)]
    nearby = sources - sources % PAGES_PER_SITE + (skew * PAGES_PER_SITE).astype(np.int64)
    targets = np.where(rng.random(links) < local_share, nearby % pages, anywhere)
    # As in a build, a page's links to one target count once.
    distinct = np.sort(np.unique(sources * pages + targets, return_index=True)[1])
    return sources[distinct].astype(np.int32), targets[distinct].astype(np.int32)


def ours(pages: int, sources: Numbers, targets: Numbers, tolerance: float) -> Scores:
    links = sparse.csr_array((np.ones(len(sources)), (targets, sources)), (pages, pages))
    keys = np.arange(pages, dtype=np.uint64)
    edges = Parts[Edges]([Edges(keys, keys, links.indptr, links.indices, links.data)])
    with on_threads(1) as runner:
        jumps = Parts[Scores]([np.full(pages, 1 / pages)])
        return pagerank(Partitions(runner), edges, jumps, tolerance).results()[0]


def theirs(pages: int, sources: Numbers, targets: Numbers) -> Scores:
    graph = igraph.Graph(pages, np.column_stack([sources, targets]), directed=True)
    return np.array(graph.pagerank(damping=DAMPING))


def measure(compute: Callable[[], Scores], exact: Scores) -> tuple[float, float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    ranks = compute()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    return wall, cpu, float(np.abs(ranks - exact).sum())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=1_000_000)
    pages = parser.parse_args().pages
    rows = []
    for name, local_share in (("links go anywhere", 0.0), ("90% stay in their site", 0.9)):
        graph = pages, *web_like_edges(pages, 10 * pages, local_share)
        exact = ours(*graph, tolerance=_LEAST_TOLERANCE)
        peer = measure(partial(theirs, *graph), exact)
        # The error is at most DAMPING / (1 - DAMPING) times the last step's change.
        tolerance = max(_LEAST_TOLERANCE, peer[2] * (1 - DAMPING) / DAMPING)
        own = measure(partial(ours, *graph, tolerance), exact)
        rows.append([name, "igraph", *peer, None])
        rows.append([name, "Freshdex", *own, f"{peer[0] / own[0]:.2f}x"])
    header = ["Graph", "Engine", "Wall, s", "CPU, s", "Error", "Speed against igraph"]
    print_table(f"PageRank of {pages:,} pages and about {10 * pages:,} links", header, rows)


if __name__ == "__main__":
    main()
