"""Groups of equal and nearly equal pages, and the one page that stands for each group.

Duplicates have the same title, so partitions by title can be grouped apart. A page is merged only
if it is like the representative itself: a chain of small differences loses nothing.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from indexlib.corpus.keys import keys_of
from indexlib.corpus.parquet import ParquetChunk
from indexlib.files import Store
from indexlib.indexing.arrays import NONE, Keys, Mask, Numbers, look_up
from indexlib.indexing.catalogue import Catalogue
from indexlib.sketches import SKETCH, Sketches, are_near_duplicates, near_duplicate_pairs

# Pages unlike their group's representative are grouped again, this many times at most.
_ROUNDS = 8

_CANDIDATE = np.dtype([("page", np.int32), ("fingerprint", np.uint64), ("sketch", SKETCH)])


class Duplicates(NamedTuple):
    """Pages that are no results, and the page that stands for each."""

    aliases: Numbers
    representatives: Numbers
    representative_ids: pa.Array


NO_DUPLICATES = Duplicates(np.empty(0, np.intp), np.empty(0, np.intp), pa.array([], pa.string()))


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
    sketches = table["sketch"].combine_chunks().cast(pa.binary(SKETCH.itemsize))
    candidates = np.empty(len(table), _CANDIDATE)
    candidates["page"] = pages[chosen]
    candidates["fingerprint"] = table["fingerprint"].to_numpy()
    candidates["sketch"] = np.frombuffer(sketches.buffers()[1] or b"", SKETCH, len(table))
    return candidates


def group_duplicates(store: Store, catalogue: Catalogue, pieces: list[Sketches]) -> Duplicates:
    """Resolve the groups of one partition."""
    candidates = np.concatenate(pieces)
    candidates = candidates.compress(_is_repeated(candidates["sketch"]["title"]))
    candidates = candidates.take(np.argsort(candidates["page"]))
    groups = _likely_groups(candidates)
    members = np.flatnonzero(_is_repeated(groups))
    if not len(members):
        return NO_DUPLICATES
    members = members[np.argsort(catalogue.positions[candidates["page"][members]])]
    pages = candidates["page"][members]
    addresses = catalogue.read(store, pages, ["id", "canonical", "depth"])
    order = _by_preference(addresses, catalogue.keys[pages], groups[members])
    standing = _representatives(candidates.take(members[order]), groups[members[order]])
    aliases = np.flatnonzero(standing != np.arange(len(order)))
    chosen = order[standing[aliases]]
    return Duplicates(
        pages[order[aliases]], pages[chosen], addresses["id"].combine_chunks().take(chosen)
    )


def join_duplicates(parts: list[Duplicates]) -> Duplicates:
    aliases, representatives, ids = zip(NO_DUPLICATES, *parts, strict=True)
    order = np.argsort(np.concatenate(aliases))
    return Duplicates(
        np.concatenate(aliases)[order],
        np.concatenate(representatives)[order],
        pa.concat_arrays(ids).take(order),
    )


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


def _by_preference(addresses: pa.Table, keys: Keys, groups: Numbers) -> Numbers:
    """Best first: named canonical by its group, a seed, https, a short URL, then by alphabet."""
    named = keys_of(addresses["canonical"])
    by_key = np.argsort(keys)
    chosen = look_up(keys[by_key], by_key, named)
    votes = chosen[(chosen != NONE) & (groups[chosen] == groups)]
    ids = addresses["id"]
    merits = {
        "votes": -np.bincount(votes, minlength=len(keys)),
        "is_no_seed": pc.not_equal(addresses["depth"], 0).fill_null(True),
        "is_not_secure": pc.invert(pc.starts_with(ids, "https:")),
        "length": pc.binary_length(ids),
        "id": ids,
    }
    order = pc.sort_indices(pa.table(merits), [(name, "ascending") for name in merits])
    return np.asarray(order, np.intp)


def _representatives(candidates: Sketches, groups: Numbers) -> Numbers:
    """For candidates in order of preference, the row that stands for each."""
    original = _first_of_equal(candidates["fingerprint"])
    standing = np.arange(len(candidates))
    waiting = np.flatnonzero(original == standing)
    for _ in range(_ROUNDS):
        leaders = waiting[_first_of_equal(groups[waiting])]
        pairs = candidates.take(waiting)["sketch"], candidates.take(leaders)["sketch"]
        settled = (leaders == waiting) | are_near_duplicates(*pairs)
        standing[waiting[settled]] = leaders[settled]
        waiting = waiting[~settled]
    return standing[original]
