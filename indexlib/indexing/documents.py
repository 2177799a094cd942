"""The pages that are to be indexed, where each lies, and cutting them into pieces of equal size."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from indexlib.indexing.arrays import NONE, Keys, Numbers, Scores, stable_order
from indexlib.indexing.catalogue import Pages
from indexlib.indexing.duplicates import Groups
from indexlib.indexing.graph.link_analysis import NodeScores
from indexlib.indexing.partitions import Found, Partitions, Parts
from indexlib.indexing.tables import select

# Beside its text. This also keeps a full segment under the million documents that it can number.
_BYTES_PER_DOCUMENT = 96


class Documents(NamedTuple):
    """A table of the pages that can be results, by position."""

    positions: Keys
    stamps: Keys  # the key XOR the revision
    sizes: Numbers
    change_times: Numbers
    representatives: Keys
    groups: Numbers
    places: Numbers
    scores: Scores  # its group's share of the PageRank of all results


class Placement(NamedTuple):
    """For each of some documents, where it lies. What isn't decided yet is NONE."""

    shards: Numbers
    segments: Numbers
    rows: Numbers  # only in a segment that is kept


class Piece(NamedTuple):
    shard: int
    size: int
    documents: int


def find_documents(
    partitions: Partitions,
    pages: Parts[Pages],
    groups: Parts[Groups],
    scores: Parts[NodeScores] | None,
) -> Parts[Documents]:
    """Without `scores`, as in a corpus that has no links, all groups get the same."""
    if scores is None:
        count = sum(partitions.map(_count_distinct, pages, groups).results())
        return partitions.map(_documents, pages, groups, 1 / max(1, count))
    found = partitions.look_up(partitions.by_key, scores, partitions.map(_nodes, groups))
    return partitions.map(_documents, pages, groups, partitions.map(_scores, found))


def cut(
    partitions: Partitions,
    sizes: Parts[Numbers],
    shards: Parts[Numbers],
    count_pieces: Callable[[int], int],
) -> tuple[Parts[Numbers], list[Piece]]:
    """Cut each shard's documents, in corpus order, into pieces of about equal size.

    `count_pieces` is given a shard's size. Gives each document's piece, or NONE if its size is 0,
    and the pieces, of which some may be empty.
    """
    sums = partitions.map(_sum_by_shard, sizes, shards).results()
    width = max(map(len, sums))
    before = np.cumsum(
        [np.zeros(width, np.int64), *(np.pad(s, (0, width - len(s))) for s in sums)], 0
    )
    counts = np.array([count_pieces(size) for size in before[-1].tolist()], np.int64)
    numbers = partitions.map(_piece_numbers, sizes, shards, Parts([*before]), before[-1], counts)
    measured = sum(partitions.map(measure_pieces, numbers, sizes, int(counts.sum())).results())
    of_piece = np.repeat(np.arange(width), counts)
    return numbers, [*map(Piece, of_piece.tolist(), *np.asarray(measured).tolist())]


def measure_pieces(numbers: Numbers, sizes: Numbers, count: int) -> Numbers:
    """Two rows: the summed size of the documents with each number, and how many they are."""
    numbers, sizes = numbers.compress(numbers != NONE), sizes.compress(numbers != NONE)
    return np.array([np.bincount(numbers, each, count) for each in (sizes, None)], np.int64)


def _count_distinct(pages: Pages, groups: Groups) -> int:
    return int(np.count_nonzero(pages.is_indexable & (groups.places == 0)))


def _nodes(groups: Groups) -> Keys:
    return groups.representatives


def _scores(found: Found[NodeScores]) -> Scores:
    return found.each(found.table.scores)


def _documents(pages: Pages, groups: Groups, scores: Scores | float) -> Documents:
    documents = Documents(
        positions=pages.positions,
        stamps=pages.keys ^ pages.revisions,
        sizes=pages.text_lengths + _BYTES_PER_DOCUMENT,
        change_times=pages.change_times,
        representatives=groups.representatives,
        groups=groups.numbers,
        places=groups.places,
        scores=np.broadcast_to(scores, len(pages.keys)),
    )
    return select(documents, pages.is_indexable)


def _sum_by_shard(sizes: Numbers, shards: Numbers) -> Numbers:
    return np.bincount(shards.compress(sizes > 0), sizes.compress(sizes > 0)).astype(np.int64)


def _piece_numbers(
    sizes: Numbers, shards: Numbers, before: Numbers, totals: Numbers, counts: Numbers
) -> Numbers:
    """`before`, `totals` and `counts` have an entry for each shard."""
    rows = np.flatnonzero(sizes)
    if len(counts) > 1:
        rows = rows[stable_order(shards[rows])]
    own, shard = sizes.take(rows), shards.take(rows)
    here = np.bincount(shard, own, len(counts)).astype(np.int64)
    middles = np.cumsum(own) - (own + 1) // 2 + (before - (here.cumsum() - here)).take(shard)
    numbers = np.full(len(sizes), NONE, np.int32)
    firsts = counts.cumsum() - counts
    numbers[rows] = firsts.take(shard) + middles * counts.take(shard) // totals.take(shard)
    return numbers
