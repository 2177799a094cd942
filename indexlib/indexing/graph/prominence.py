"""How well each copy of a page is linked, before the links to its group are pooled.

A copy is measured by the number of pages that link to it, and by its distance from its site's front
page. So the version of a manual that the front page links to is preferred for all of its pages.
PageRank would not do, since it favours the version with the fewest pages.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from indexlib.corpus.keys import keys_of
from indexlib.indexing.arrays import NONE, Numbers, pack, sorted_distinct, unpack
from indexlib.indexing.catalogue import Catalogue
from indexlib.indexing.duplicates import Members
from indexlib.indexing.graph.digests import Digest
from indexlib.indexing.graph.link_analysis import LoadedLinks
from indexlib.indexing.graph.redirects import AddressTable
from indexlib.indexing.preference import Prominence
from indexlib.indexing.runner import BuildTask, Runner
from indexlib.storage.store import Store

# Pages at least this many links from a front page are all equally far.
FARTHEST = 16


class _Edges(NamedTuple):
    sources: Numbers
    targets: Numbers


def measure_prominence(
    store: Store,
    runner: Runner,
    catalogue: BuildTask[Catalogue],
    loaded: LoadedLinks,
    members: list[BuildTask[Members | None]],
) -> BuildTask[Prominence]:
    """The prominence of the pages in `members`. That of other pages is left incomplete."""
    submit, table = runner.submit, loaded.addresses
    groups = submit(_label_groups, catalogue, members)
    links = [submit(_links_between_pages, catalogue, table, batch) for batch in loaded.digests]
    linked = [submit(_linked_members, groups, batch) for batch in links]
    distances = submit(_start_at_front_pages, store, catalogue, table, members)
    for distance in range(FARTHEST - 1):
        if not submit(_may_reach_members, groups, distances, distance).result():
            break
        reached = [submit(_follow, batch, distances, distance) for batch in links]
        distances = submit(_with_reached, distances, reached, distance + 1)
    return submit(_prominence, linked, distances)


def _label_groups(catalogue: Catalogue, parts: list[Members]) -> Numbers:
    """For each page, a label that its likely group shares, or NONE."""
    labels = np.full(len(catalogue.keys), NONE, np.int32)
    for number, part in enumerate(parts):
        labels[part.pages] = part.groups * len(parts) + number
    return labels


def _links_between_pages(
    catalogue: Catalogue, table: AddressTable, digests: dict[int, Digest]
) -> list[_Edges]:
    found = []
    for number, digest in digests.items():
        pages = catalogue.pages_of(number, digest.keys).astype(np.int32)
        sources = np.repeat(pages, digest.link_counts)
        targets = table.label_pages(digest).astype(np.int32).take(digest.labels)
        counted = (sources != NONE) & (targets != NONE)
        if catalogue.audiences.are_mixed:
            counted &= catalogue.audiences.are_same(sources, targets)
        found.append(_Edges(sources[counted], targets[counted]))
    return found


def _linked_members(groups: Numbers, batch: list[_Edges]) -> Numbers:
    """Each member of a group, once for each page outside the group that links to it."""
    edges = []
    for sources, targets in batch:
        chosen = np.flatnonzero(groups.take(targets) != NONE)
        chosen = chosen[groups[sources[chosen]] != groups[targets[chosen]]]
        edges.append(pack(targets[chosen], sources[chosen]))
    return unpack(sorted_distinct(np.concatenate(edges)))[0]


def _start_at_front_pages(
    store: Store, catalogue: Catalogue, table: AddressTable, parts: list[Members]
) -> Numbers:
    """Distance 0 for each site's front pages: `/`, or else its seeds in the fewest folders."""
    urls = pa.chunked_array([part.columns["id"].combine_chunks() for part in parts])
    roots = pc.unique(pc.replace_substring_regex(urls, "^([^/]*//[^/]*).*", r"\1/"))
    fronts = table.find(keys_of(roots))
    fronts = fronts[(fronts != NONE) & catalogue.is_present[fronts]]

    sites = table.sites[np.concatenate([part.pages for part in parts])]
    is_rootless = np.isin(table.sites, np.setdiff1d(sites, table.sites[fronts]))
    is_seed = table.is_seed & is_rootless & catalogue.is_present[table.ends]
    if len(seeds := catalogue.in_corpus_order(np.flatnonzero(is_seed))):
        folders = pc.count_substring(catalogue.read(store, seeds, ["url"])["url"], "/")
        depths = folders.fill_null(0).to_numpy()
        _, site = np.unique(table.sites[seeds], return_inverse=True)
        least = np.full(len(seeds), depths.max())
        np.minimum.at(least, site, depths)
        fronts = np.append(fronts, table.ends[seeds[depths == least[site]]])

    distances = np.full(len(catalogue.keys), FARTHEST, np.int8)
    distances[fronts] = 0
    return distances


def _may_reach_members(groups: Numbers, distances: Numbers, distance: int) -> bool:
    return bool((distances == distance).any() and (distances[groups != NONE] == FARTHEST).any())


def _follow(batch: list[_Edges], distances: Numbers, distance: int) -> Numbers:
    """The pages that those at this distance link to."""
    is_at, is_reached = distances == distance, np.zeros(len(distances), np.bool_)
    for sources, targets in batch:
        is_reached[targets.compress(is_at.take(sources))] = True
    return np.flatnonzero(is_reached)


def _with_reached(distances: Numbers, reached: list[Numbers], distance: int) -> Numbers:
    pages, nearer = np.concatenate(reached), distances.copy()
    nearer[pages] = np.minimum(distances[pages], distance)
    return nearer


def _prominence(linked: list[Numbers], distances: Numbers) -> Prominence:
    return Prominence(np.bincount(np.concatenate(linked), minlength=len(distances)), distances)
