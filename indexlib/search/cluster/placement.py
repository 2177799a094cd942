"""Which workers should hold each shard.

The answer depends on nothing but the workers' names and the number of copies. So coordinators
agree without talking, and a new version goes where the last one's files already are.
"""

from collections import Counter
from collections.abc import Collection, Mapping
from functools import partial

import xxhash

from indexlib.versions.manifest import Manifest

BEST_TIER_FACTOR = 2


def copies_wanted(manifest: Manifest, replicas: int) -> dict[int, int]:
    """For each shard that has documents, the best tier first."""
    shards = sorted({segment.shard for segment in manifest.segments if segment.live})
    copies = dict.fromkeys(shards, replicas)
    if manifest.layout.tiers and len(shards) > 1:
        copies[shards[0]] *= BEST_TIER_FACTOR
    return copies


def place(
    copies: Mapping[int, int], workers: Collection[str], refused: Collection[tuple[int, str]] = ()
) -> dict[int, list[str]]:
    """Rendezvous hashing with bounded loads, so that few shards move when a worker comes or goes.

    No worker gets a shard twice, or one that it has `refused`, so a shard may get fewer copies.
    """
    total = sum(min(count, len(workers)) for count in copies.values())
    fair_load = total / max(1, len(workers))
    loads: Counter[str] = Counter()
    homes: dict[int, list[str]] = {}

    def reluctance(name: str, shard: int) -> tuple[bool, bool, int]:
        can_catch_up_later = int(fair_load) - loads[name] < len(copies) - len(homes)
        is_full = loads[name] >= fair_load
        return can_catch_up_later, is_full, xxhash.xxh3_64_intdigest(name.encode(), shard)

    for shard, count in copies.items():
        able = [name for name in workers if (shard, name) not in refused]
        homes[shard] = sorted(able, key=partial(reluctance, shard=shard))[:count]
        loads.update(homes[shard])
    return homes
