"""Placement and merging, which need no cluster."""

import random
from collections import Counter

import pytest

from indexlib.search.cluster.merging import commonest_words
from indexlib.search.cluster.placement import place

WORKERS = [f"worker-{number}" for number in range(10)]


def pairs(homes):
    return {(shard, name) for shard, names in homes.items() for name in names}


@pytest.mark.parametrize("shards", [1, 4, 7, 100])
@pytest.mark.parametrize("workers", [1, 2, 3, 10])
@pytest.mark.parametrize("copies", [1, 2, 3])
def test_replicas_are_apart_and_evenly_spread(shards, workers, copies):
    wanted = dict.fromkeys(range(shards), copies)
    homes = place(wanted, WORKERS[:workers])
    assert {len(set(names)) for names in homes.values()} == {min(copies, workers)}
    loads = Counter(name for _, name in pairs(homes))
    assert max(loads.values()) < loads.total() / workers + 2
    assert place(wanted, WORKERS[:workers][::-1]) == homes


def test_losing_a_worker_moves_little_but_its_own_shards():
    wanted = dict.fromkeys(range(100), 2)
    moved = pairs(place(wanted, WORKERS)) - pairs(place(wanted, WORKERS[1:]))
    assert len([name for _, name in moved if name != WORKERS[0]]) < 30


def test_a_worker_is_not_given_a_shard_that_it_refused():
    assert place({0: 2, 1: 2}, "ab", {(0, "a"), (1, "a"), (1, "b")}) == {0: ["b"], 1: []}
    assert place({0: 1}, []) == {0: []}


@pytest.mark.parametrize("seed", range(20))
def test_the_commonest_words_are_those_of_the_summed_counts(seed):
    rng = random.Random(seed)
    shards = [
        Counter({f"w{rng.randrange(300)}": rng.randrange(1, 40) for _ in range(rng.randrange(300))})
        for _ in range(4)
    ]

    def commonest(counts, limit):
        return sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:limit]

    merged = commonest_words(lambda n: [commonest(counts, n) for counts in shards], 3)
    assert [word for word, _ in merged] == [w for w, _ in commonest(sum(shards, Counter()), 3)]
