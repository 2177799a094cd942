"""Which chunks the new version keeps, and which it writes.

*Wanted* are the pages that can be results. A document that a chunk holds but that isn't wanted in
that revision is masked; a wanted page that no kept chunk holds is new. Merging is no separate
step: a chunk that isn't kept leaves its pages new.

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
from indexlib.versions.manifest import ChunkEntry, Layout

CHUNK_BYTES = 48 << 20  # of text. Fewer chunks search faster; encoding one takes 5 times this
MIN_PARALLEL_BYTES = 2 << 20  # less than this isn't worth a core of its own
MAX_SMALL_CHUNKS = 8  # in a shard; past that they are merged
MIN_LIVE_SHARE = 0.5  # a chunk with less is written again

_BYTES_PER_DOCUMENT = 64


class PlannedChunk(NamedTuple):
    kept: ChunkEntry | None  # None for a chunk to encode
    shard: int
    pages: Numbers  # of each document; NONE if its page has left the corpus
    live: Mask


def plan_chunks(
    store: Store,
    catalogue: Catalogue,
    scores: Scores,
    groups: Groups,
    earlier: tuple[ChunkEntry, ...],
    layout: Layout,
    slots: int,
) -> list[PlannedChunk]:
    """Plan the chunks for the pages whose score isn't NaN."""
    is_wanted = ~np.isnan(scores)
    sizes = catalogue.text_lengths + _BYTES_PER_DOCUMENT
    firsts = _firsts(groups)
    tiers = None
    if layout.tiers:
        tiers = _tiers(scores, is_wanted & (groups.places == 0), layout.shards)[firsts]
    chunks = _masked(store, catalogue, is_wanted, earlier, tiers)
    chunks = _worth_keeping(_with_groups_together(chunks, firsts), sizes)
    is_new = is_wanted.copy()
    for chunk in chunks:
        is_new[chunk.pages[chunk.live]] = False
    new = catalogue.in_corpus_order(np.flatnonzero(is_new))
    if tiers is not None:
        chunks += _in_shards(new, tiers[new], sizes, layout.shards, slots)
    elif layout.shards > 1 and groups.numbers.any():
        shards = _shards_by_group(new, firsts, sizes, chunks, layout.shards, slots)
        chunks += _in_shards(new, shards, sizes, layout.shards, slots)
    else:
        chunks += _spread(new, sizes, chunks, layout.shards, slots)
    return sorted(chunks, key=lambda chunk: chunk.shard)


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
    earlier: tuple[ChunkEntry, ...],
    tiers: Numbers | None,
) -> list[PlannedChunk]:
    if not earlier:
        return []
    # A page that changed and changed back can be held twice. One copy is enough.
    is_sought = np.append(is_wanted, False)  # the last stands for NONE
    numbers = np.arange(len(catalogue.keys), dtype=np.int32)
    chunks = []
    for entry in earlier:
        keys, revisions = read_revisions(store, entry)
        pages = look_up(catalogue.keys, numbers, keys)
        live = is_sought[pages]
        live[live] = catalogue.revisions[pages[live]] == revisions[live]
        if tiers is not None:
            live[live] = tiers[pages[live]] == entry.shard
        is_sought[pages[live]] = False
        chunks.append(PlannedChunk(entry, entry.shard, pages, live))
    return chunks


def _homes(chunks: list[PlannedChunk], firsts: Numbers) -> Numbers:
    """For each group's first page, a shard that has a live page of the group; or NONE."""
    homes = np.full(len(firsts), NONE, np.int32)
    for chunk in chunks:
        homes[firsts[chunk.pages[chunk.live]]] = chunk.shard
    return homes


def _with_groups_together(chunks: list[PlannedChunk], firsts: Numbers) -> list[PlannedChunk]:
    """Masks the pages that have become duplicates of a page in another shard."""
    homes = _homes(chunks, firsts)
    for chunk in chunks:
        chunk.live[chunk.live] = homes[firsts[chunk.pages[chunk.live]]] == chunk.shard
    return chunks


def _shards_by_group(
    new: Numbers, firsts: Numbers, sizes: Numbers, kept: list[PlannedChunk], shards: int, slots: int
) -> Numbers:
    """A shard for each new page: its group's, where a group that is all new is spread as one."""
    homes = _homes(kept, firsts)
    homeless = new[homes[firsts[new]] == NONE]
    joint_sizes = np.bincount(firsts[homeless], sizes[homeless], len(sizes)).astype(np.int64)
    leading = homeless[firsts[homeless] == homeless]
    for chunk in _spread(leading, np.maximum(sizes, joint_sizes), kept, shards, slots):
        homes[chunk.pages] = chunk.shard
    return homes[firsts[new]]


def _in_shards(
    new: Numbers, shard_of_each: Numbers, sizes: Numbers, shards: int, slots: int
) -> list[PlannedChunk]:
    chunks = []
    for shard in range(shards):
        pages = new[shard_of_each == shard]
        count = _chunk_count(int(sizes[pages].sum()), -(-slots // shards))
        chunks += [_to_encode(shard, piece) for piece in _cut(pages, sizes, count)]
    return chunks


def _to_encode(shard: int, pages: Numbers) -> PlannedChunk:
    return PlannedChunk(None, shard, pages, np.ones(len(pages), np.bool_))


def _size(chunk: PlannedChunk, sizes: Numbers) -> int:
    return int(sizes[chunk.pages[chunk.live]].sum())


def _worth_keeping(chunks: list[PlannedChunk], sizes: Numbers) -> list[PlannedChunk]:
    chunks = [chunk for chunk in chunks if chunk.live.mean() >= MIN_LIVE_SHARE]
    small = defaultdict(list)
    for number, chunk in enumerate(chunks):
        if (size := _size(chunk, sizes)) < CHUNK_BYTES // 4:
            small[chunk.shard].append((size, number))
    merged = {number for shard in small.values() for number in _to_merge(sorted(shard))}
    return [chunk for number, chunk in enumerate(chunks) if number not in merged]


def _to_merge(small: list[tuple[int, int]]) -> list[int]:
    """The smaller half, and then each that is no larger than all before it together."""
    if len(small) < MAX_SMALL_CHUNKS:
        return []
    merged: list[int] = []
    total = 0
    for size, number in small:
        if len(small) - len(merged) <= MAX_SMALL_CHUNKS // 2 and size > total:
            break
        merged.append(number)
        total += size
    return merged


def _chunk_count(size: int, slots: int) -> int:
    """Enough to keep each under CHUNK_BYTES, and to leave no core idle at the end."""
    busy = max(1, min(slots, size // MIN_PARALLEL_BYTES))
    return busy * -(-size // (busy * CHUNK_BYTES))


def _cut(pages: Numbers, sizes: Numbers, count: int) -> list[Numbers]:
    """At most `count` consecutive pieces of about equal size."""
    if not len(pages):
        return []
    ends = np.cumsum(own := sizes.take(pages))
    middles = ends - own // 2
    cuts = np.searchsorted(middles, np.arange(1, count) * ends[-1] / count)
    return [piece for piece in np.split(pages, cuts) if len(piece)]


def _spread(
    new: Numbers, sizes: Numbers, kept: list[PlannedChunk], shards: int, slots: int
) -> list[PlannedChunk]:
    """Chunks for the new pages, each in the shard that has least so far."""
    loads = [0] * shards
    for chunk in kept:
        loads[chunk.shard] += _size(chunk, sizes)
    size = int(sizes.take(new).sum())
    filled_shards = max(1, -(-size * shards // max(1, size + sum(loads))))
    count = filled_shards * -(-_chunk_count(size, slots) // filled_shards)
    chunks = []
    for piece in _cut(new, sizes, count):
        shard = loads.index(min(loads))
        loads[shard] += int(sizes.take(piece).sum())
        chunks.append(_to_encode(shard, piece))
    return chunks
