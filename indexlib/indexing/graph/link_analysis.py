"""The stages that turn links into PageRank and anchor text. A corpus without links skips them."""

from typing import NamedTuple

import numpy as np

from indexlib.indexing.arrays import Keys, Scores
from indexlib.indexing.audiences import Audiences
from indexlib.indexing.catalogue import Catalogue
from indexlib.indexing.duplicates import Groups
from indexlib.indexing.graph.addresses import Addresses
from indexlib.indexing.graph.anchor_text import Anchors, credit_anchors
from indexlib.indexing.graph.edges import (
    Edges,
    PageNodes,
    linking_nodes,
    node_sites,
    page_nodes,
    split_edges,
    split_texts,
    weigh_edges,
)
from indexlib.indexing.graph.links import LoadedLinks, end_positions
from indexlib.indexing.graph.nodes import Nodes, find_nodes
from indexlib.indexing.job import BuildJob
from indexlib.indexing.partitions import Found, Partitions, Parts, block_starts, block_sums, total
from indexlib.indexing.side_files import encode_arrays, read_arrays, write_file
from indexlib.storage.store import FileReference, Store
from indexlib.versions.manifest import Sources


class NodeScores(NamedTuple):
    """A table of each node's share of the PageRank of all results."""

    keys: Keys
    scores: Scores


class LinkAnalysis(NamedTuple):
    """The files that were written, and two tables that are divided by key."""

    digests: Sources
    graph: tuple[FileReference, ...]
    ranks: tuple[FileReference, ...]
    scores: Parts[NodeScores]
    anchors: Parts[Anchors]


def analyse_links(
    job: BuildJob,
    partitions: Partitions,
    catalogue: Catalogue,
    loaded: LoadedLinks,
    groups: Parts[Groups],
) -> LinkAnalysis:
    """Compute PageRank and anchor text. Uses up `loaded.links`, which are the bulk of a build."""
    store, base, by_key = job.store, job.base, partitions.by_key
    digests = {name: file for part in loaded.files.results() for name, file in part.items()}
    nodes = find_nodes(partitions, catalogue, loaded, groups)
    of_pages = partitions.map(page_nodes, catalogue.pages, groups)
    wanted = partitions.map(end_positions, loaded.links)
    ends = partitions.look_up(catalogue.by_position, of_pages, wanted)
    own = by_key, catalogue.pages, groups, loaded.links, ends

    texts = partitions.shuffle(partitions.map(split_texts, *own, Audiences(job.access)))
    anchors = partitions.map(credit_anchors, nodes, texts)
    del texts
    partitions.wait(anchors)  # so that the texts and the edges aren't under way at once
    incoming = partitions.shuffle(partitions.map(split_edges, *own))
    loaded.links.values.clear()
    del own, wanted, ends
    sources = partitions.map(linking_nodes, incoming)
    linking = partitions.look_up(by_key, partitions.map(node_sites, nodes), sources)
    edges = partitions.map(weigh_edges, nodes, incoming, linking)
    del incoming, sources, linking

    graph = (*partitions.map(_write_edges, store, edges, base.graph if base else ()).results(),)
    ranks = _ranks(job, partitions, nodes, edges, graph)
    del edges
    wanted = partitions.map(_address_ends, loaded.addresses)
    of_urls = partitions.look_up(catalogue.by_position, of_pages, wanted)
    earlier = base.ranks if base else ()
    files = partitions.map(_write_ranks, store, nodes, ranks, loaded.addresses, of_urls, earlier)
    sums = partitions.map(_sum_results, nodes, ranks)
    scores = partitions.map(_scores, nodes, ranks, sums.values)
    return LinkAnalysis(digests, graph, (*files.results(),), scores, anchors)


def _write_edges(store: Store, edges: Edges, earlier: tuple[FileReference, ...]) -> FileReference:
    arrays = edges._replace(weights=edges.weights.astype(np.float32))._asdict()
    return write_file(store, "graph", encode_arrays(arrays), earlier)


def _ranks(
    job: BuildJob,
    partitions: Partitions,
    nodes: Parts[Nodes],
    edges: Parts[Edges],
    graph: tuple[FileReference, ...],
) -> Parts[Scores]:
    base, seed_bias = job.base, job.layout.seed_bias
    if base and base.graph == graph and base.layout.seed_bias == seed_bias == 0:
        return partitions.map(_earlier_ranks, job.store, Parts(base.ranks))
    from indexlib.indexing.graph.pagerank import pagerank  # imports SciPy

    counts = np.sum(partitions.map(_count_nodes, nodes).results(), axis=0).tolist()
    return pagerank(partitions, edges, partitions.map(_jumps, nodes, seed_bias, *counts))


def _earlier_ranks(store: Store, file: FileReference) -> Scores:
    ranks: Scores = read_arrays(store, file)["ranks"]
    return ranks


def _count_nodes(nodes: Nodes) -> tuple[int, int]:
    return len(nodes.keys), int(nodes.is_seed.sum())


def _jumps(nodes: Nodes, seed_bias: float, all_nodes: int, all_seeds: int) -> Scores:
    anywhere = np.ones(len(nodes.keys)) / max(1, all_nodes)
    if not all_seeds:
        return anywhere
    return (1 - seed_bias) * anywhere + seed_bias * nodes.is_seed / all_seeds


def _address_ends(addresses: Addresses) -> Keys:
    return addresses.ends


def _write_ranks(
    store: Store,
    nodes: Nodes,
    ranks: Scores,
    addresses: Addresses,
    of_urls: Found[PageNodes],
    earlier: tuple[FileReference, ...],
) -> FileReference:
    arrays = {
        "keys": nodes.keys,
        "ranks": ranks,
        "url_keys": addresses.url_keys,
        "url_nodes": of_urls.each(of_urls.table.nodes),
    }
    return write_file(store, "ranks", encode_arrays(arrays), earlier)


def _sum_results(nodes: Nodes, ranks: Scores) -> Scores:
    return block_sums(block_starts(nodes.keys), ranks * nodes.is_result)


def _scores(nodes: Nodes, ranks: Scores, sums: list[Scores]) -> NodeScores:
    return NodeScores(nodes.keys, ranks / (total(sums) or 1))
