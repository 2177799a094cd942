import random

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from indexlib.indexing.build import build
from indexlib.indexing.graph.pagerank import pagerank
from indexlib.indexing.graph.ranks import load_graph, load_ranks
from indexlib.versions.opening import open_version
from tests.support.corpora import add, page, tombstone


def expected(graph, **options):
    ranks = nx.pagerank(graph, tol=1e-14, max_iter=1000, **options)
    return pytest.approx([ranks[node] for node in graph], abs=1e-8)


def random_graph(seed, pages):
    graph = nx.gnm_random_graph(pages, 2 * pages, seed, directed=True)
    assert any(degree == 0 for _, degree in graph.out_degree), "no dangling page"
    return graph


@pytest.mark.parametrize("seed", range(3))
def test_weights_and_teleporting_agree_with_networkx(seed):
    graph, rng = random_graph(seed, 200), random.Random(seed)
    nx.set_edge_attributes(graph, {edge: rng.random() for edge in graph.edges}, "weight")
    links = nx.to_scipy_sparse_array(graph)
    teleport = [rng.choice([0, 1, 5]) for _ in graph]
    assert pagerank(links) == expected(graph)
    assert pagerank(links).sum() == pytest.approx(1, abs=1e-12)
    assert pagerank(links, teleport=teleport, damping=0.6) == expected(
        graph, alpha=0.6, personalization=dict(enumerate(teleport))
    )


def test_graphs_without_links_or_pages():
    assert pagerank(sparse.csr_array((4, 4))) == pytest.approx([0.25] * 4)
    assert len(pagerank(sparse.csr_array((0, 0)))) == 0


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
    assert pagerank(stored.links) == pytest.approx(stored.pagerank, abs=1e-8)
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
