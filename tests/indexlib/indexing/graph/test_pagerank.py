import random

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from indexlib.indexing.build import build
from indexlib.indexing.graph.edges import Edges
from indexlib.indexing.graph.pagerank import pagerank
from indexlib.indexing.graph.ranks import load_graph, load_ranks
from indexlib.indexing.partitions import Partitions, Parts
from indexlib.indexing.runner import on_threads
from indexlib.versions.opening import open_version
from tests.support.corpora import add, page, tombstone


def expected(graph, **options):
    ranks = nx.pagerank(graph, tol=1e-14, max_iter=1000, **options)
    return pytest.approx([ranks[node] for node in graph], abs=1e-8)


def random_graph(seed, pages):
    graph = nx.gnm_random_graph(pages, 2 * pages, seed, directed=True)
    assert any(degree == 0 for _, degree in graph.out_degree), "no dangling page"
    return graph


def ranks_of(links, jumps):
    """`links` is a square matrix whose entry (i, j) weighs the link from i to j."""
    rows, keys = sparse.csr_array(links.T, dtype=float), np.arange(len(jumps), dtype=np.uint64)
    edges = Edges(keys, keys, rows.indptr, rows.indices, rows.data)
    with on_threads(1) as runner:
        shares = np.divide(jumps, sum(jumps))
        return pagerank(Partitions(runner), Parts([edges]), Parts([shares])).results()[0]


@pytest.mark.parametrize("seed", range(3))
def test_teleporting_agrees_with_networkx(seed):
    graph, rng = random_graph(seed, 200), random.Random(seed)
    teleport = [rng.choice([0, 1, 5]) for _ in graph]
    ranks = ranks_of(nx.to_scipy_sparse_array(graph), teleport)
    assert ranks == expected(graph, personalization=dict(enumerate(teleport)))
    assert ranks.sum() == pytest.approx(1, abs=1e-12)


def test_graphs_without_links_or_pages():
    assert ranks_of(sparse.csr_array((4, 4)), [1] * 4) == pytest.approx([0.25] * 4)
    assert len(ranks_of(sparse.csr_array((0, 0)), [])) == 0


def test_a_build_agrees_with_networkx_and_ignores_links_that_do_not_count(tmp_path):
    graph = nx.relabel_nodes(random_graph(7, 60), lambda node: f"http://a.test/{node}")
    ignored = [("http://a.test/0", "ad", True), "http://elsewhere.test/"]
    rows = [page(url, links=[*graph[url], *graph[url], url, *ignored]) for url in graph]
    add(tmp_path, *rows[:30], page("http://a.test/40", links=["http://a.test/1"]))
    add(tmp_path, *({**row, "depth": int(n >= 2)} for n, row in enumerate(rows[30:])))
    build(tmp_path)
    assert load_ranks(tmp_path).pagerank([*graph]) == expected(graph)
    with open_version(tmp_path) as version:
        stored = load_graph(version)
    assert stored.links.nnz == graph.number_of_edges()
    assert ranks_of(stored.links, [1] * 60) == pytest.approx(stored.pagerank, abs=1e-8)
    assert sorted(stored.documents) == [*range(60)]

    build(tmp_path, seed_bias=0.5)
    seeds = {row["url"] for row in rows[30:32]}
    jumps = {url: 0.5 / 60 + 0.25 * (url in seeds) for url in graph}
    assert load_ranks(tmp_path).pagerank([*graph]) == expected(graph, personalization=jumps)


def test_urls_not_yet_fetched_get_an_estimate(tmp_path):
    popular, obscure, moved = (f"http://a.test/{name}" for name in ("popular", "obscure", "moved"))
    rows = [page(f"http://a.test/{n}", links=[popular, *[obscure] * (n == 0)]) for n in range(3)]
    add(tmp_path, *rows, tombstone(moved, redirect_to="http://a.test/0"))
    assert load_ranks(tmp_path) is None
    build(tmp_path)
    ranks = load_ranks(tmp_path)
    assert ranks.pagerank([popular, moved]) == pytest.approx([0, 1 / 3])
    estimates = ranks.pagerank([popular, obscure, "http://a.test/unknown"], estimate=True)
    assert np.array_equal(np.argsort(-estimates), [0, 1, 2])
    assert estimates[1] > estimates[2] == 0
