"""The nodes of the link graph, and the node that a link to any URL counts for.

A node is a page that is neither a tombstone nor another's duplicate. Nodes are numbered site by
site, so links sorted by their source are grouped by its site as well.
"""

from typing import NamedTuple

import numpy as np

from indexlib.indexing.arrays import NONE, Keys, Mask, Numbers
from indexlib.indexing.catalogue import Catalogue
from indexlib.indexing.duplicates import Duplicates
from indexlib.indexing.graph.redirects import AddressTable


class Nodes(NamedTuple):
    of_page: Numbers  # for each page, the node that stands for it, or NONE
    addresses: AddressTable
    # For each node:
    pages: Numbers
    sites: Keys
    site_sizes: Numbers  # of its site's nodes, those with the same readers
    is_seed: Mask
    page_counts: Numbers  # 1, and one more for each duplicate
    # For each duplicate, its site's key plus its node:
    copy_places: Keys

    @property
    def total(self) -> int:
        return len(self.pages)

    def of(self, pages: Numbers) -> Numbers:
        """Like `of_page`, but a page may be NONE."""
        return np.where(pages == NONE, NONE, self.of_page[pages])

    def has_copy_on(self, nodes: Numbers, sites: Keys) -> Mask:
        return np.isin(sites + nodes.astype(np.uint64), self.copy_places)

    def bounds(self, partitions: int) -> Numbers:
        """Partition `p` has the nodes from `bounds[p]` up to `bounds[p + 1]`."""
        return np.arange(partitions + 1) * self.total // partitions


def number_nodes(catalogue: Catalogue, duplicates: Duplicates, table: AddressTable) -> Nodes:
    """Give each page its node. All copies of a page share one."""
    is_node = catalogue.is_present.copy()
    is_node[duplicates.aliases] = False
    pages = np.flatnonzero(is_node)
    pages = pages[np.argsort(table.sites[pages], kind="stable")]
    of_page = np.full(len(is_node), NONE, np.int32)
    of_page[pages] = np.arange(len(pages))
    of_page[duplicates.aliases] = of_page[duplicates.representatives]

    seeds = of_page[table.ends[table.is_seed]]
    is_seed = np.zeros(len(pages), np.bool_)
    is_seed[seeds[seeds != NONE]] = True
    sites = table.sites[pages]
    _, of_node, sizes = np.unique(
        sites ^ catalogue.audiences.salts(pages), return_inverse=True, return_counts=True
    )
    of_copies = of_page[duplicates.aliases]
    return Nodes(
        of_page=of_page,
        addresses=table,
        pages=pages,
        sites=sites,
        site_sizes=sizes[of_node],
        is_seed=is_seed,
        page_counts=1 + np.bincount(of_copies, minlength=len(pages)),
        copy_places=table.sites[duplicates.aliases] + of_copies.astype(np.uint64),
    )
