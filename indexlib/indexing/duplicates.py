"""Groups of equal and nearly equal pages, each in order of preference.

Every copy is indexed, and a search shows one of each group. The first of a group is its
representative, for which the links to all of them count.

Duplicates have the same title, so partitions by title can be grouped apart. A page joins a group
only if it is like the representative itself, so a chain of small differences isn't one result.
Pages with different readers are never duplicates.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from indexlib.corpus.chunks import ParquetChunk
from indexlib.corpus.sketch_column import sketches_in
from indexlib.indexing.arrays import NONE, Keys, Mask, Numbers, run_lengths, run_starts
from indexlib.indexing.catalogue import Catalogue
from indexlib.indexing.preference import COLUMNS, Prominence, by_preference
from indexlib.sketches import SKETCH, Sketches, are_near_duplicates, near_duplicate_pairs
from indexlib.storage.store import Store

# Pages unlike their group's representative are grouped again, this many times at most.
_ROUNDS = 8

_CANDIDATE = np.dtype([("page", np.int32), ("fingerprint", np.uint64), ("sketch", SKETCH)])


class Members(NamedTuple):
    """The pages of one partition that are like some other page, in corpus order."""

    candidates: Sketches
    groups: Numbers  # a label that all share which a chain of likenesses connects
    columns: pa.Table  # those that the order of preference needs

    @property
    def pages(self) -> Numbers:
        return self.candidates["page"]


class Duplicates(NamedTuple):
    """The pages that come after the first of their group."""

    aliases: Numbers
    representatives: Numbers
    representative_ids: pa.Array
    places: Numbers  # in the group's order of preference, where the representative has 0


class Groups(NamedTuple):
    """Each page's group of duplicates, and its place in that group."""

    numbers: Numbers  # of its group, from 1; 0 if it has no copy
    places: Numbers  # in the group's order of preference, from 0


_NO_PAGES = np.empty(0, np.intp)
_NO_DUPLICATES = Duplicates(_NO_PAGES, _NO_PAGES, pa.array([], pa.string()), _NO_PAGES)


def split_candidates(
    store: Store, catalogue: Catalogue, sources: tuple[int, ...], partitions: int
) -> list[Sketches]:
    """The pages of some sources that may be merged, divided by title."""
    candidates = np.concatenate([_read_candidates(store, catalogue, n) for n in sources])
    partition = candidates["sketch"]["title"] % partitions
    return [candidates.compress(partition == number) for number in range(partitions)]


def _read_candidates(store: Store, catalogue: Catalogue, number: int) -> Sketches:
    with ParquetChunk(store, catalogue.sources[number].name) as chunk:
        table = chunk.read(["key", "has_own_id", "fingerprint", "sketch"])
    pages = catalogue.pages_of(number, table["key"].to_numpy())
    chosen = (pages != NONE) & catalogue.is_indexable[pages] & ~table["has_own_id"].to_numpy()
    chosen &= table["fingerprint"].is_valid().to_numpy() & table["sketch"].is_valid().to_numpy()
    table = table.filter(chosen)
    candidates = np.empty(len(table), _CANDIDATE)
    candidates["page"] = pages[chosen]
    candidates["fingerprint"] = table["fingerprint"].to_numpy()
    candidates["sketch"] = sketches_in(table["sketch"])
    if catalogue.audiences.are_mixed:
        salts = catalogue.audiences.salts(candidates["page"])
        candidates["fingerprint"] ^= salts
        candidates["sketch"]["title"] ^= salts
    return candidates


def find_members(store: Store, catalogue: Catalogue, pieces: list[Sketches]) -> Members | None:
    """The likely groups of one partition, or None if it has none."""
    candidates = np.concatenate(pieces)
    candidates = candidates.compress(_is_repeated(candidates["sketch"]["title"]))
    candidates = candidates.take(np.argsort(candidates["page"]))
    groups = _likely_groups(candidates)
    rows = np.flatnonzero(_is_repeated(groups))
    if not len(rows):
        return None
    rows = rows[np.argsort(catalogue.positions[candidates["page"][rows]])]
    columns = catalogue.read(store, candidates["page"][rows], COLUMNS)
    return Members(candidates.take(rows), groups[rows], columns)


def group_duplicates(
    catalogue: Catalogue, members: Members, prominence: Prominence | None
) -> Duplicates:
    """Resolve the groups of one partition. `prominence` is None if the corpus has no links."""
    pages, groups = members.pages, members.groups
    if prominence is None:
        own = Prominence(np.zeros_like(pages), np.zeros_like(pages))
    else:
        own = Prominence(prominence.links[pages], prominence.distances[pages])
    order = by_preference(members.columns, catalogue.keys[pages], groups, own)
    order = order[np.argsort(catalogue.is_taken_down[pages[order]], kind="stable")]
    leader_rows = _representatives(members.candidates.take(order), groups[order])
    aliases = np.flatnonzero(leader_rows != np.arange(len(order)))
    aliases = aliases[np.argsort(leader_rows[aliases], kind="stable")]
    chosen = order[leader_rows[aliases]]
    starts = run_starts(chosen)
    places = 1 + np.arange(len(chosen)) - np.repeat(starts, run_lengths(starts, len(chosen)))
    ids = members.columns["id"].combine_chunks().take(chosen)
    return Duplicates(pages[order[aliases]], pages[chosen], ids, places)


def join_duplicates(parts: list[Duplicates]) -> Duplicates:
    """Join the results of all partitions, sorted by page."""
    aliases, representatives, ids, places = zip(_NO_DUPLICATES, *parts, strict=True)
    order = np.argsort(np.concatenate(aliases))
    return Duplicates(
        np.concatenate(aliases)[order],
        np.concatenate(representatives)[order],
        pa.concat_arrays(ids).take(order),
        np.concatenate(places)[order],
    )


def number_groups(catalogue: Catalogue, duplicates: Duplicates) -> Groups:
    numbers, places = np.zeros((2, len(catalogue.keys)), np.int32)
    representatives = np.unique(duplicates.representatives)
    numbers[representatives] = 1 + np.arange(len(representatives))
    numbers[duplicates.aliases] = numbers[duplicates.representatives]
    places[duplicates.aliases] = duplicates.places
    return Groups(numbers, places)


def _is_repeated(values: Keys | Numbers) -> Mask:
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    return counts[inverse] > 1


def _first_of_equal(values: Keys | Numbers) -> Numbers:
    """For each row, the first row with the same value."""
    _, firsts, inverse = np.unique(values, return_index=True, return_inverse=True)
    return firsts[inverse]


def _likely_groups(candidates: Sketches) -> Numbers:
    """A label for each candidate, shared by all that a chain of likenesses connects."""
    original = _first_of_equal(candidates["fingerprint"])
    distinct = np.flatnonzero(original == np.arange(len(original)))
    first, second = near_duplicate_pairs(candidates.take(distinct)["sketch"])
    return _components(len(candidates), distinct[first], distinct[second])[original]


def _components(count: int, first: Numbers, second: Numbers) -> Numbers:
    # SciPy has this too, but takes longer to import than a small build takes to run.
    labels = np.arange(count)
    while (apart := labels[first] != labels[second]).any():
        ends = labels[first[apart]], labels[second[apart]]
        np.minimum.at(labels, np.maximum(*ends), np.minimum(*ends))
        while not np.array_equal(shorter := labels[labels], labels):
            labels = shorter
    return labels


def _representatives(candidates: Sketches, groups: Numbers) -> Numbers:
    """Given candidates in order of preference, return the row of each one's representative."""
    original = _first_of_equal(candidates["fingerprint"])
    leader_rows = np.arange(len(candidates))
    waiting = np.flatnonzero(original == leader_rows)
    for _ in range(_ROUNDS):
        leaders = waiting[_first_of_equal(groups[waiting])]
        pairs = candidates.take(waiting)["sketch"], candidates.take(leaders)["sketch"]
        settled = (leaders == waiting) | are_near_duplicates(*pairs)
        leader_rows[waiting[settled]] = leaders[settled]
        waiting = waiting[~settled]
    return leader_rows[original]
