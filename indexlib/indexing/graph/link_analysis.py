"""The stages that turn links into PageRank and anchor text. A corpus without links skips them."""

from typing import NamedTuple

import numpy as np

from indexlib.indexing.arrays import Scores
from indexlib.indexing.catalogue import Catalogue
from indexlib.indexing.duplicates import Duplicates
from indexlib.indexing.graph.anchor_text import Anchors, credit_anchors
from indexlib.indexing.graph.digests import Digest, make_digest, read_digest, write_digest
from indexlib.indexing.graph.edges import Edges, split_links, weigh_edges
from indexlib.indexing.graph.nodes import Nodes, number_nodes
from indexlib.indexing.graph.redirects import AddressTable, addresses_of, join_addresses
from indexlib.indexing.job import BuildJob
from indexlib.indexing.runner import BuildTask, Runner, in_batches, shuffle
from indexlib.indexing.side_files import encode_arrays, read_arrays, write_file
from indexlib.storage.store import FileReference, Store
from indexlib.versions.manifest import Sources


class LoadedLinks(NamedTuple):
    """The corpus's links, loaded."""

    digests: list[BuildTask[dict[int, Digest]]]
    files: list[BuildTask[Sources]]
    addresses: BuildTask[AddressTable]


class LinkAnalysis(NamedTuple):
    digests: Sources
    graph: tuple[FileReference, ...]
    nodes: BuildTask[Nodes]
    ranks: BuildTask[Scores]  # of each node
    anchors: list[BuildTask[Anchors]]


def load_links(
    job: BuildJob, runner: Runner, names: list[str], catalogue: BuildTask[Catalogue]
) -> LoadedLinks:
    """Load each chunk's digest, making those that no earlier build has stored."""
    submit = runner.submit
    wanted = [(number, name, job.earlier_sources.get(name)) for number, name in enumerate(names)]
    batches = in_batches(runner, wanted)
    digests = [submit(_load_digests, job.store, batch) for batch in batches]
    files = [submit(_keep_digests, job.store, *pair) for pair in zip(batches, digests, strict=True)]
    addresses = [submit(addresses_of, catalogue, batch) for batch in digests]
    return LoadedLinks(digests, files, submit(join_addresses, catalogue, addresses))


def analyse_links(
    job: BuildJob,
    runner: Runner,
    links: LoadedLinks,
    catalogue: BuildTask[Catalogue],
    duplicates: BuildTask[Duplicates],
) -> LinkAnalysis:
    """Compute PageRank and anchor text. Empties `links.digests`, to free their memory."""
    submit, slots = runner.submit, runner.slots
    digests, files, addresses = links
    nodes = submit(number_nodes, catalogue, duplicates, addresses)

    incoming = shuffle(runner, [submit(split_links, catalogue, nodes, d, slots) for d in digests])
    edges = [submit(weigh_edges, nodes, pieces, n, slots) for n, pieces in enumerate(incoming)]
    earlier_graph = job.base.graph if job.base else ()
    blocks = [submit(_write_edges, job.store, block, earlier_graph) for block in edges]
    anchors = [submit(credit_anchors, nodes, pieces) for pieces in incoming]
    # These are the bulk of the links, which is freed once the tasks above have run.
    digests.clear()
    del incoming

    graph = tuple(block.result() for block in blocks)
    return LinkAnalysis(
        digests={name: file for part in files for name, file in part.result().items()},
        graph=graph,
        nodes=nodes,
        ranks=_ranks(job, runner, nodes, edges, graph),
        anchors=anchors,
    )


_Batch = tuple[tuple[int, str, FileReference | None], ...]


def _load_digests(store: Store, batch: _Batch) -> dict[int, Digest]:
    return {
        number: read_digest(store, file) if file else make_digest(store, name)
        for number, name, file in batch
    }


def _keep_digests(store: Store, batch: _Batch, digests: dict[int, Digest]) -> Sources:
    return {name: file or write_digest(store, digests[number]) for number, name, file in batch}


def _write_edges(store: Store, edges: Edges, earlier: tuple[FileReference, ...]) -> FileReference:
    arrays = edges._replace(weights=edges.weights.astype(np.float32))._asdict()
    return write_file(store, "graph", encode_arrays(arrays), earlier)


def _ranks(
    job: BuildJob,
    runner: Runner,
    nodes: BuildTask[Nodes],
    edges: list[BuildTask[Edges]],
    graph: tuple[FileReference, ...],
) -> BuildTask[Scores]:
    base, seed_bias = job.base, job.layout.seed_bias
    if base and base.ranks and base.graph == graph and base.layout.seed_bias == seed_bias == 0:
        return runner.submit(_earlier_ranks, job.store, base.ranks)
    from indexlib.indexing.graph.pagerank import pagerank_of_blocks  # imports SciPy

    return pagerank_of_blocks(runner, edges, runner.submit(_jumps, nodes, seed_bias))


def _earlier_ranks(store: Store, file: FileReference) -> Scores:
    ranks: Scores = read_arrays(store, file)["ranks"]
    return ranks


def _jumps(nodes: Nodes, seed_bias: float) -> Scores:
    anywhere = np.ones(nodes.total) / max(1, nodes.total)
    if not nodes.is_seed.any():
        return anywhere
    jumps: Scores = (1 - seed_bias) * anywhere + seed_bias * nodes.is_seed / nodes.is_seed.sum()
    return jumps
