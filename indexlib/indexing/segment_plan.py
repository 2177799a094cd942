"""Which segments the new version keeps, and which it writes.

*Wanted* are the pages that can be results. A document that a segment holds but that isn't wanted in
that revision is masked; a wanted page that no kept segment holds is new. Merging is no separate
step: a segment that isn't kept leaves its pages new.

A group of duplicates lies in one shard, which can then choose among them and count them alone.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from indexlib.indexing.arrays import NONE, Mask, Numbers, Scores, look_up
from indexlib.indexing.catalogue import Catalogue
from indexlib.indexing.duplicates import Groups
from indexlib.indexing.stamps import read_revisions
from indexlib.storage.store import Store
from indexlib.versions.manifest import Layout, SegmentEntry

SEGMENT_BYTES = 48 << 20  # of text. Fewer segments search faster; encoding one takes 5 times this
MIN_PARALLEL_BYTES = 2 << 20  # less than this isn't worth a core of its own
MAX_SMALL_SEGMENTS = 8  # in a shard; past that they are merged
MIN_LIVE_SHARE = 0.5  # a segment with less is written again

_BYTES_PER_DOCUMENT = 64


class PlannedSegment(NamedTuple):
    kept: SegmentEntry | None  # None for a segment to encode
    shard: int
    pages: Numbers  # of each document; NONE if its page has left the corpus
    live: Mask


def plan_segments(
    store: Store,
    catalogue: Catalogue,
    scores: Scores,
    groups: Groups,
    earlier: tuple[SegmentEntry, ...],
    layout: Layout,
    slots: int,
) -> list[PlannedSegment]:
    """Plan the segments for the pages whose score isn't NaN."""
    is_wanted = ~np.isnan(scores)
    sizes = catalogue.text_lengths + _BYTES_PER_DOCUMENT
    firsts = _firsts(groups)
    tiers = None
    if layout.tiers:
        tiers = _tiers(scores, is_wanted & (groups.places == 0), layout.shards)[firsts]
    segments = _masked(store, catalogue, is_wanted, earlier, tiers)
    segments = _worth_keeping(_with_groups_together(segments, firsts), sizes)
    is_new = is_wanted.copy()
    for segment in segments:
        is_new[segment.pages[segment.live]] = False
    new = catalogue.in_corpus_order(np.flatnonzero(is_new))
    if tiers is not None:
        segments += _in_shards(new, tiers[new], sizes, layout.shards, slots)
    elif layout.shards > 1 and groups.numbers.any():
        shards = _shards_by_group(new, firsts, sizes, segments, layout.shards, slots)
        segments += _in_shards(new, shards, sizes, layout.shards, slots)
    else:
        segments += _spread(new, sizes, segments, layout.shards, slots)
    return sorted(segments, key=lambda segment: segment.shard)


def _firsts(groups: Groups) -> Numbers:
    """For each page, the first page of its group, or itself."""
    firsts = np.arange(len(groups.numbers))
    members = np.flatnonzero(groups.numbers)
    representatives = members[groups.places[members] == 0]  # in the order of the groups' numbers
    firsts[members] = representatives[groups.numbers[members] - 1]
    return firsts


def _tiers(scores: Scores, is_wanted: Mask, shards: int) -> Numbers:
    pages = np.flatnonzero(is_wanted)
    tiers = np.full(len(scores), NONE, np.int32)
    best_first = pages[np.argsort(-scores[pages], kind="stable")]
    tiers[best_first] = np.arange(len(pages)) * shards // max(1, len(pages))
    return tiers


def _masked(
    store: Store,
    catalogue: Catalogue,
    is_wanted: Mask,
    earlier: tuple[SegmentEntry, ...],
    tiers: Numbers | None,
) -> list[PlannedSegment]:
    if not earlier:
        return []
    # A page that changed and changed back can be held twice. One copy is enough.
    is_sought = np.append(is_wanted, False)  # the last stands for NONE
    numbers = np.arange(len(catalogue.keys), dtype=np.int32)
    segments = []
    for entry in earlier:
        keys, revisions = read_revisions(store, entry)
        pages = look_up(catalogue.keys, numbers, keys)
        live = is_sought[pages]
        live[live] = catalogue.revisions[pages[live]] == revisions[live]
        if tiers is not None:
            live[live] = tiers[pages[live]] == entry.shard
        is_sought[pages[live]] = False
        segments.append(PlannedSegment(entry, entry.shard, pages, live))
    return segments


def _homes(segments: list[PlannedSegment], firsts: Numbers) -> Numbers:
    """For each group's first page, a shard that has a live page of the group; or NONE."""
    homes = np.full(len(firsts), NONE, np.int32)
    for segment in segments:
        homes[firsts[segment.pages[segment.live]]] = segment.shard
    return homes


def _with_groups_together(segments: list[PlannedSegment], firsts: Numbers) -> list[PlannedSegment]:
    """Masks the pages that have become duplicates of a page in another shard."""
    homes = _homes(segments, firsts)
    for segment in segments:
        segment.live[segment.live] = homes[firsts[segment.pages[segment.live]]] == segment.shard
    return segments


def _shards_by_group(
    new: Numbers,
    firsts: Numbers,
    sizes: Numbers,
    kept: list[PlannedSegment],
    shards: int,
    slots: int,
) -> Numbers:
    """A shard for each new page: its group's, where a group that is all new is spread as one."""
    homes = _homes(kept, firsts)
    homeless = new[homes[firsts[new]] == NONE]
    joint_sizes = np.bincount(firsts[homeless], sizes[homeless], len(sizes)).astype(np.int64)
    leading = homeless[firsts[homeless] == homeless]
    for segment in _spread(leading, np.maximum(sizes, joint_sizes), kept, shards, slots):
        homes[segment.pages] = segment.shard
    return homes[firsts[new]]


def _in_shards(
    new: Numbers, shard_of_each: Numbers, sizes: Numbers, shards: int, slots: int
) -> list[PlannedSegment]:
    segments = []
    for shard in range(shards):
        pages = new[shard_of_each == shard]
        count = _segment_count(int(sizes[pages].sum()), -(-slots // shards))
        segments += [_to_encode(shard, piece) for piece in _cut(pages, sizes, count)]
    return segments


def _to_encode(shard: int, pages: Numbers) -> PlannedSegment:
    return PlannedSegment(None, shard, pages, np.ones(len(pages), np.bool_))


def _size(segment: PlannedSegment, sizes: Numbers) -> int:
    return int(sizes[segment.pages[segment.live]].sum())


def _worth_keeping(segments: list[PlannedSegment], sizes: Numbers) -> list[PlannedSegment]:
    segments = [segment for segment in segments if segment.live.mean() >= MIN_LIVE_SHARE]
    small = defaultdict(list)
    for number, segment in enumerate(segments):
        if (size := _size(segment, sizes)) < SEGMENT_BYTES // 4:
            small[segment.shard].append((size, number))
    merged = {number for shard in small.values() for number in _to_merge(sorted(shard))}
    return [segment for number, segment in enumerate(segments) if number not in merged]


def _to_merge(small: list[tuple[int, int]]) -> list[int]:
    """The smaller half, and then each that is no larger than all before it together."""
    if len(small) < MAX_SMALL_SEGMENTS:
        return []
    merged: list[int] = []
    total = 0
    for size, number in small:
        if len(small) - len(merged) <= MAX_SMALL_SEGMENTS // 2 and size > total:
            break
        merged.append(number)
        total += size
    return merged


def _segment_count(size: int, slots: int) -> int:
    """Enough to keep each under SEGMENT_BYTES, and to leave no core idle at the end."""
    busy = max(1, min(slots, size // MIN_PARALLEL_BYTES))
    return busy * -(-size // (busy * SEGMENT_BYTES))


def _cut(pages: Numbers, sizes: Numbers, count: int) -> list[Numbers]:
    """At most `count` consecutive pieces of about equal size."""
    if not len(pages):
        return []
    ends = np.cumsum(own := sizes.take(pages))
    middles = ends - own // 2
    cuts = np.searchsorted(middles, np.arange(1, count) * ends[-1] / count)
    return [piece for piece in np.split(pages, cuts) if len(piece)]


def _spread(
    new: Numbers, sizes: Numbers, kept: list[PlannedSegment], shards: int, slots: int
) -> list[PlannedSegment]:
    """Segments for the new pages, each in the shard that has least so far."""
    loads = [0] * shards
    for segment in kept:
        loads[segment.shard] += _size(segment, sizes)
    size = int(sizes.take(new).sum())
    filled_shards = max(1, -(-size * shards // max(1, size + sum(loads))))
    count = filled_shards * -(-_segment_count(size, slots) // filled_shards)
    segments = []
    for piece in _cut(new, sizes, count):
        shard = loads.index(min(loads))
        loads[shard] += int(sizes.take(piece).sum())
        segments.append(_to_encode(shard, piece))
    return segments
