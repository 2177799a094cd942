"""Which workers should hold each shard.

Placement depends only on the workers' names and the number of replicas. So coordinators
agree without talking, and a new version goes where the last one's files already are.
"""

from collections import Counter
from collections.abc import Collection, Mapping
from functools import partial

import xxhash

from indexlib.versions.manifest import Manifest

BEST_TIER_FACTOR = 2


def replica_counts(manifest: Manifest, replicas: int) -> dict[int, int]:
    """How many replicas each shard with documents should have. The best tier comes first."""
    shards = sorted({segment.shard for segment in manifest.segments if segment.live})
    counts = dict.fromkeys(shards, replicas)
    if manifest.layout.tiers and len(shards) > 1:
        counts[shards[0]] *= BEST_TIER_FACTOR
    return counts


def place(
    counts: Mapping[int, int], workers: Collection[str], refused: Collection[tuple[int, str]] = ()
) -> dict[int, list[str]]:
    """Rendezvous hashing with bounded loads, so that few shards move when a worker comes or goes.

    No worker gets a shard twice, or one that it has `refused`, so a shard may get fewer replicas.
    """
    total = sum(min(count, len(workers)) for count in counts.values())
    fair_load = total / max(1, len(workers))
    loads: Counter[str] = Counter()
    placement: dict[int, list[str]] = {}

    def sort_key(name: str, shard: int) -> tuple[bool, bool, int]:
        can_catch_up_later = int(fair_load) - loads[name] < len(counts) - len(placement)
        is_full = loads[name] >= fair_load
        return can_catch_up_later, is_full, xxhash.xxh3_64_intdigest(name.encode(), shard)

    for shard, count in counts.items():
        able = [name for name in workers if (shard, name) not in refused]
        placement[shard] = sorted(able, key=partial(sort_key, shard=shard))[:count]
        loads.update(placement[shard])
    return placement
