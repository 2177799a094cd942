"""Links go to the partition of their target, and there become a block of PageRank's matrix.

Links to a page from the page itself, or to pages that the corpus doesn't have, are dropped.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from indexlib.indexing.arrays import (
    NONE,
    Keys,
    Mask,
    Numbers,
    Scores,
    pack,
    run_lengths,
    run_starts,
    sorted_distinct,
    unpack,
)
from indexlib.indexing.catalogue import Catalogue
from indexlib.indexing.graph.digests import Digest
from indexlib.indexing.graph.nodes import Nodes

# So many of a site's own pages can link to one page before their links are discounted.
FULL_LINKS_WITHIN_SITE = 16


class Mentions(NamedTuple):
    """How many pages of a site link to a node with a text."""

    targets: Numbers
    sites: Keys
    text_keys: Keys
    counts: Numbers
    texts: pa.Array


class Incoming(NamedTuple):
    """Some of the links to one partition's nodes."""

    edges: Numbers  # packed (target, source)
    mentions: Mentions


class Edges(NamedTuple):
    """All links to the consecutive nodes of one partition, as compressed sparse rows."""

    offsets: Numbers
    sources: Numbers
    weights: Scores  # 1 for a link that counts in full


def split_links(
    catalogue: Catalogue, nodes: Nodes, digests: dict[int, Digest], partitions: int
) -> list[list[Incoming]]:
    """Resolve the links of the latest records in some digests, and divide them by target."""
    bounds = nodes.bounds(partitions)
    pieces: list[list[Incoming]] = [[] for _ in range(partitions)]
    for number, digest in digests.items():
        pages = catalogue.pages_of(number, digest.keys)
        label_pages = nodes.addresses.label_pages(digest)
        targets = nodes.of(label_pages)
        edges, counts = _resolve(digest, nodes, pages, label_pages, catalogue)
        cuts = np.searchsorted(edges, bounds << 32)
        for n, piece in enumerate(pieces):
            labels = np.flatnonzero(
                (counts > 0) & (targets >= bounds[n]) & (targets < bounds[n + 1])
            )
            texts = digest.label_texts[labels]
            mentions = Mentions(
                targets[labels],
                digest.label_sites[labels],
                digest.text_keys[texts],
                counts[labels],
                digest.texts.take(texts),
            )
            piece.append(Incoming(edges[cuts[n] : cuts[n + 1]], mentions))
    return pieces


def _resolve(
    digest: Digest, nodes: Nodes, pages: Numbers, label_pages: Numbers, catalogue: Catalogue
) -> tuple[Numbers, Numbers]:
    """The distinct edges, sorted, and for each label how many of its links count.

    The links of a page that is taken down still count for PageRank, but their text doesn't. Of a
    link from one copy of a page to another, only the text counts. So it is between pages with
    different readers, provided that all readers of the target may read the linking page.
    """
    sources = np.repeat(nodes.of(pages), digest.link_counts)
    targets = nodes.of(label_pages).take(digest.labels)
    is_known = (sources != NONE) & (targets != NONE)
    counted = is_known & (sources != targets)
    inner = np.flatnonzero(is_known & ~counted)
    records = np.searchsorted(np.cumsum(digest.link_counts), inner, side="right")
    has_text = is_known & ~np.repeat(catalogue.is_taken_down[pages], digest.link_counts)
    has_text[inner] &= pages[records] != label_pages[digest.labels[inner]]
    if catalogue.audiences.are_mixed:
        ends = np.repeat(pages, digest.link_counts), label_pages.take(digest.labels)
        counted &= catalogue.audiences.are_same(*ends)
        has_text &= catalogue.audiences.may_describe(*ends)
    counts = np.bincount(digest.labels[has_text], minlength=len(label_pages))
    return sorted_distinct(pack(targets[counted], sources[counted])), counts


def weigh_edges(nodes: Nodes, pieces: list[list[Incoming]], partition: int, of: int) -> Edges:
    """Build one partition's block of the matrix, discounting many links from one site."""
    edges = sorted_distinct(np.concatenate([each.edges for piece in pieces for each in piece]))
    first, end = nodes.bounds(of)[partition : partition + 2]
    offsets = np.searchsorted(edges, np.arange(first, end + 1) << 32)
    targets, sources = unpack(edges)
    sites = nodes.sites.take(sources)
    starts = run_starts(targets, sites)
    counts = run_lengths(starts, len(edges))
    worth = _joint_worth(counts, sites[starts] == nodes.sites[targets[starts]])
    return Edges(offsets, sources, np.repeat(worth / counts, counts))


def _joint_worth(links: Numbers, is_own_site: Mask) -> Scores:
    """How many full links so many links from one site to one page are worth together."""
    full = FULL_LINKS_WITHIN_SITE
    within = np.where(links <= full, links, full * (1 + np.log(links / full)))
    return np.where(is_own_site, within, 2 - 1 / links)
