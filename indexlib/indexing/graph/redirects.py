"""The page that a link to any URL leads to, through redirects."""

from typing import NamedTuple

import numpy as np

from indexlib.indexing.arrays import NONE, Keys, Mask, Numbers, look_up
from indexlib.indexing.catalogue import Catalogue
from indexlib.indexing.graph.digests import Digest

# Each doubles the length of the redirect chains that are followed to their end.
_REDIRECT_DOUBLINGS = 5


class Addresses(NamedTuple):
    """The URL, redirect target and site of some pages."""

    pages: Numbers
    url_keys: Keys
    redirect_keys: Keys
    sites: Keys
    is_seed: Mask


class AddressTable(NamedTuple):
    """Maps a URL to the page that its redirects end at."""

    url_keys: Keys  # sorted
    of_url: Numbers  # for each of those, the page that its redirects end at
    # For each page:
    ends: Numbers  # the page that its redirects end at, which may be a tombstone
    sites: Keys
    is_seed: Mask

    def find(self, url_keys: Keys) -> Numbers:
        """The page that each URL leads to, or NONE."""
        return look_up(self.url_keys, self.of_url, url_keys)

    def label_pages(self, digest: Digest) -> Numbers:
        """The page that each of a digest's labels leads to, or NONE."""
        return self.find(digest.target_keys).take(digest.label_targets)


def addresses_of(catalogue: Catalogue, digests: dict[int, Digest]) -> list[Addresses]:
    """Extract the addresses of the latest records in some digests."""
    found = []
    for number, digest in digests.items():
        pages = catalogue.pages_of(number, digest.keys)
        columns = pages, digest.url_keys, digest.redirect_keys, digest.sites, digest.is_seed
        found.append(Addresses._make(column[pages != NONE] for column in columns))
    return found


def join_addresses(catalogue: Catalogue, parts: list[list[Addresses]]) -> AddressTable:
    """Join the addresses of all pages, and resolve their redirects."""
    columns = [*map(np.concatenate, zip(*(each for part in parts for each in part), strict=True))]
    by_page = np.argsort(columns[0])
    addresses = Addresses._make(column[by_page] for column in columns)

    # Where rows with their own ids share a URL, the first by key gets its links.
    by_url = np.argsort(addresses.url_keys, kind="stable")
    url_keys = addresses.url_keys[by_url]
    redirects = look_up(url_keys, by_url, addresses.redirect_keys)
    ends = _after_redirects(redirects, catalogue.is_present)
    return AddressTable(url_keys, ends[by_url], ends, addresses.sites, addresses.is_seed)


def _after_redirects(redirects: Numbers, is_present: Mask) -> Numbers:
    """For each page, the page that its redirects end at. A loop ends at one of its tombstones."""
    ends = np.where(is_present | (redirects == NONE), np.arange(len(redirects)), redirects)
    for _ in range(_REDIRECT_DOUBLINGS):
        ends = ends[ends]
    return ends
