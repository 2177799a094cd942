"""The nodes of the link graph, and the node that a link to any URL counts for.

A node is a page that is neither a tombstone nor another's duplicate. Nodes are numbered site by
site, so links sorted by their source are grouped by its site as well.
"""

from typing import NamedTuple

import numpy as np

from indexlib.indexing.arrays import NONE, Keys, Mask, Numbers, look_up, run_lengths, run_starts
from indexlib.indexing.catalogue import Catalogue
from indexlib.indexing.digests import Digest
from indexlib.indexing.duplicates import Duplicates

# Each doubles the length of the redirect chains that are followed to their end.
_REDIRECT_DOUBLINGS = 5


class Addresses(NamedTuple):
    """What the digests say about some pages, their links aside."""

    pages: Numbers
    url_keys: Keys
    redirect_keys: Keys
    sites: Keys
    is_seed: Mask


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


def addresses_of(catalogue: Catalogue, digests: dict[int, Digest]) -> list[Addresses]:
    found = []
    for number, digest in digests.items():
        pages = catalogue.pages_of(number, digest.keys)
        columns = pages, digest.url_keys, digest.redirect_keys, digest.sites, digest.is_seed
        found.append(Addresses._make(column[pages != NONE] for column in columns))
    return found


def number_nodes(
    catalogue: Catalogue, duplicates: Duplicates, parts: list[list[Addresses]]
) -> Nodes:
    columns = [*map(np.concatenate, zip(*(each for part in parts for each in part), strict=True))]
    by_page = np.argsort(columns[0])
    addresses = Addresses._make(column[by_page] for column in columns)

    is_node = catalogue.is_present.copy()
    is_node[duplicates.aliases] = False
    pages = np.flatnonzero(is_node)
    pages = pages[np.argsort(addresses.sites[pages], kind="stable")]
    of_page = np.full(len(is_node), NONE, np.int32)
    of_page[pages] = np.arange(len(pages))
    of_page[duplicates.aliases] = of_page[duplicates.representatives]

    # Where rows with their own ids share a URL, the first by key gets its links.
    by_url = np.argsort(addresses.url_keys, kind="stable")
    url_keys = addresses.url_keys[by_url]
    redirects = look_up(url_keys, by_url, addresses.redirect_keys)
    reached = of_page[_after_redirects(redirects, catalogue.is_present)]

    is_seed = np.zeros(len(pages), np.bool_)
    is_seed[reached[addresses.is_seed & (reached != NONE)]] = True
    sites = addresses.sites[pages]
    sizes = run_lengths(run_starts(sites), len(sites))
    return Nodes(of_page, url_keys, reached[by_url], pages, sites, np.repeat(sizes, sizes), is_seed)


def _after_redirects(redirects: Numbers, is_present: Mask) -> Numbers:
    """For each page, the page that its redirects end at. A loop ends at one of its tombstones."""
    ends = np.where(is_present | (redirects == NONE), np.arange(len(redirects)), redirects)
    for _ in range(_REDIRECT_DOUBLINGS):
        ends = ends[ends]
    return ends
