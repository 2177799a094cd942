"""The nodes of the link graph, and the node that a link to any URL counts for.

A node is a page that is neither a tombstone nor another's duplicate. Nodes are numbered site by
site, so links sorted by their source are grouped by its site as well.
"""

from typing import NamedTuple

import numpy as np

from indexlib.indexing.addresses import AddressTable
from indexlib.indexing.arrays import NONE, Keys, Mask, Numbers, look_up, run_lengths, run_starts
from indexlib.indexing.catalogue import Catalogue
from indexlib.indexing.duplicates import Duplicates


class Nodes(NamedTuple):
    of_page: Numbers  # for each page, the node that stands for it, or NONE
    url_keys: Keys  # sorted
    of_url: Numbers  # for each of those, the node that links to it count for, or NONE
    # For each node:
    pages: Numbers
    sites: Keys
    site_sizes: Numbers
    is_seed: Mask

    @property
    def total(self) -> int:
        return len(self.pages)

    def find(self, url_keys: Keys) -> Numbers:
        return look_up(self.url_keys, self.of_url, url_keys)

    def bounds(self, partitions: int) -> Numbers:
        """Partition `p` has the nodes from `bounds[p]` up to `bounds[p + 1]`."""
        return np.arange(partitions + 1) * self.total // partitions


def number_nodes(catalogue: Catalogue, duplicates: Duplicates, table: AddressTable) -> Nodes:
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
    sizes = run_lengths(run_starts(sites), len(sites))
    of_url = of_page[table.of_url]
    return Nodes(of_page, table.url_keys, of_url, pages, sites, np.repeat(sizes, sizes), is_seed)
