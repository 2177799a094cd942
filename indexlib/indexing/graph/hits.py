"""Kleinberg's HITS: hub and authority scores in the neighbourhood of some pages."""

from typing import Any

import numpy as np

from indexlib.indexing.arrays import Numbers, Scores
from indexlib.indexing.graph.ranks import LinkGraph

# How many of the pages that link to each root join the base set, as in the paper.
MAX_IN_LINKS = 50
TOLERANCE = 1e-12
_MAX_ITERATIONS = 1000


def base_set(graph: LinkGraph, roots: Numbers) -> Numbers:
    """The root nodes, those that they link to, and the best of those that link to them."""
    nodes = [roots, graph.links[roots].indices]
    incoming = graph.links[:, roots].tocsc()
    for sources in np.split(incoming.indices, incoming.indptr[1:-1]):
        nodes.append(sources[np.argsort(-graph.pagerank[sources], stable=True)[:MAX_IN_LINKS]])
    return np.unique(np.concatenate(nodes))


def hubs_and_authorities(links: Any) -> tuple[Scores, Scores]:
    """Each node's two scores, by power iteration on a sparse adjacency matrix."""
    hubs = np.ones(links.shape[0])
    if not links.nnz:
        return 0 * hubs, 0 * hubs
    for _ in range(_MAX_ITERATIONS):
        authorities = links.T @ hubs
        earlier, hubs = hubs, links @ authorities
        hubs /= hubs.sum()
        if np.abs(hubs - earlier).sum() < TOLERANCE:
            break
    return hubs, authorities / authorities.sum()
