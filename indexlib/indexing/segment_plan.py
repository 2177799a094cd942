"""Which segments the new version keeps, and which it writes.

A document that a segment holds but that isn't wanted in that revision is masked; a wanted page that
no kept segment holds is new. Merging is no separate step: a segment that isn't kept leaves its
pages new.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from indexlib.indexing.arrays import NONE, Keys, Numbers
from indexlib.indexing.audiences import salts
from indexlib.indexing.documents import Documents, Placement, cut, measure_pieces
from indexlib.indexing.held import HeldSegment
from indexlib.indexing.merging import to_merge
from indexlib.indexing.partitions import Found, Partitions, Parts
from indexlib.indexing.sharding import find_tiers, spread, with_groups_together
from indexlib.indexing.tables import concatenate
from indexlib.storage.store import Store
from indexlib.versions.manifest import Layout, SegmentEntry

SEGMENT_BYTES = 80 << 20  # of text. Fewer segments search faster; encoding takes 2.5 times this
MIN_PARALLEL_BYTES = 2 << 20  # less than this isn't worth a core of its own
MIN_LIVE_SHARE = 0.5  # a segment with less is written again


class PlannedSegment(NamedTuple):
    kept: SegmentEntry | None  # None for a segment to encode
    shard: int
    documents: int  # that are live


class Plan(NamedTuple):
    segments: list[PlannedSegment]
    placed: Parts[Placement]  # each document's segment is its number in that list


class _Held(NamedTuple):
    """A table of the documents in earlier segments."""

    stamps: Keys
    shards: Numbers
    segments: Numbers
    rows: Numbers


def plan_segments(
    partitions: Partitions,
    store: Store,
    documents: Parts[Documents],
    earlier: tuple[SegmentEntry, ...],
    layout: Layout,
) -> Plan:
    slots = partitions.runner.slots
    tiers = find_tiers(partitions, documents, layout.shards) if layout.tiers else None
    is_spread = layout.shards > 1 and not tiers
    planned, loads = [], [0] * layout.shards
    if earlier:
        placed = _find_held(partitions, store, documents, earlier, tiers)
        if is_spread:
            placed = with_groups_together(partitions, documents, placed)
        measured = partitions.map(_measure, documents, placed, len(earlier)).results()
        sizes, lives = np.sum(measured, axis=0).tolist()
        kept = _worth_keeping(earlier, sizes, lives)
        placed = partitions.map(_renumbered, placed, _numbering(kept, len(earlier)))
        for number in kept:
            planned.append(PlannedSegment(earlier[number], earlier[number].shard, lives[number]))
            loads[earlier[number].shard] += sizes[number]
    else:
        placed = partitions.map(_unplaced, documents)

    if is_spread:
        placed = spread(partitions, documents, placed, loads, partial(_segment_count, slots))
    shards = tiers or partitions.map(_shards, placed)
    count_segments = partial(_segment_count, -(-slots // layout.shards))
    new_sizes = partitions.map(_new_sizes, documents, placed)
    numbers, pieces = cut(partitions, new_sizes, shards, count_segments)
    placed = partitions.map(_in_new_segments, placed, shards, numbers, len(planned))
    planned += [PlannedSegment(None, piece.shard, piece.documents) for piece in pieces]

    filled = (number for number, segment in enumerate(planned) if segment.documents)
    order = sorted(filled, key=lambda number: planned[number].shard)
    placed = partitions.map(_renumbered, placed, _numbering(order, len(planned)))
    return Plan([planned[number] for number in order], placed)


def _find_held(
    partitions: Partitions,
    store: Store,
    documents: Parts[Documents],
    earlier: tuple[SegmentEntry, ...],
    tiers: Parts[Numbers] | None,
) -> Parts[Placement]:
    """A page that changed and changed back can be held twice. It is then found in the first."""
    batches = np.array_split(np.arange(len(earlier)), partitions.count)
    entries = [{number: earlier[number] for number in batch.tolist()} for batch in batches]
    held = partitions.send(partitions.by_key, _read_held, store, Parts(entries), bool(tiers))
    stamps = partitions.map(_stamps, documents, tiers)
    return partitions.map(_placed, partitions.look_up(partitions.by_key, held, stamps))


def _read_held(store: Store, entries: dict[int, SegmentEntry], has_tiers: bool) -> _Held:
    tables = [_Held(np.empty(0, np.uint64), *np.empty((3, 0), np.int32))]
    for number, entry in entries.items():
        segment, rows = HeldSegment(store, entry), np.arange(entry.documents, dtype=np.int32)
        shards = np.full_like(rows, entry.shard)
        stamps = segment.keys ^ segment.revisions ^ salts(shards * has_tiers)
        tables.append(_Held(stamps, shards, np.full_like(rows, number), rows))
    return concatenate(tables)


def _stamps(documents: Documents, tiers: Numbers | None) -> Keys:
    """With tiers, only a document in the right one is found."""
    return documents.stamps if tiers is None else documents.stamps ^ salts(tiers)


def _placed(found: Found[_Held]) -> Placement:
    return Placement._make(found.each(column, NONE) for column in found.table[1:])


def _unplaced(documents: Documents) -> Placement:
    return Placement(*np.broadcast_to(np.int32(NONE), (3, len(documents.positions))))


def _measure(documents: Documents, placed: Placement, segments: int) -> Numbers:
    return measure_pieces(placed.segments, documents.sizes, segments)


def _worth_keeping(
    earlier: tuple[SegmentEntry, ...], sizes: list[int], lives: list[int]
) -> list[int]:
    full = [n for n, entry in enumerate(earlier) if lives[n] >= MIN_LIVE_SHARE * entry.documents]
    merged = to_merge(earlier, {n: sizes[n] for n in full if sizes[n] < SEGMENT_BYTES // 4})
    return [number for number in full if number not in merged]


def _numbering(chosen: list[int], count: int) -> Numbers:
    """For each of so many numbers and for NONE, its place in `chosen`, or NONE."""
    numbers = np.full(count + 1, NONE, np.int32)
    numbers[chosen] = np.arange(len(chosen))
    return numbers


def _renumbered(placed: Placement, numbering: Numbers) -> Placement:
    segments = numbering.take(placed.segments)
    shards, rows = (np.where(segments == NONE, NONE, each) for each in (placed.shards, placed.rows))
    return Placement(shards, segments, rows)


def _shards(placed: Placement) -> Numbers:
    return np.maximum(placed.shards, 0)


def _new_sizes(documents: Documents, placed: Placement) -> Numbers:
    return np.where(placed.segments == NONE, documents.sizes, 0)


def _in_new_segments(placed: Placement, shards: Numbers, pieces: Numbers, first: int) -> Placement:
    return Placement(shards, np.where(pieces == NONE, placed.segments, first + pieces), placed.rows)


def _segment_count(slots: int, size: int) -> int:
    """Enough to keep each under SEGMENT_BYTES, and to leave no core idle at the end."""
    busy = max(1, min(slots, size // MIN_PARALLEL_BYTES))
    return busy * -(-size // (busy * SEGMENT_BYTES))
