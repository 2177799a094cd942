"""Merges the shards' replies into the reply that one machine would give."""

from collections.abc import Callable, Collection
from heapq import merge
from itertools import islice, zip_longest

from indexlib.errors import OutOfTimeError
from indexlib.query import deadline
from indexlib.ranking.rerank import Candidate, each_of
from indexlib.search.facets import merge_facets
from indexlib.search.shard_interface import (
    ALL_MATCHES,
    NeighbourReply,
    ShardReply,
    ShardRequest,
    nearest_of,
)

WordCounts = list[tuple[str, float]]

# How many times the wanted number of words each shard is asked for, in turn.
_DEPTHS = (8, 64, 512)


def merge_replies(request: ShardRequest, replies: Collection[ShardReply], live: int) -> ShardReply:
    """Merge the shards' replies. A candidate that is reranked always comes with its signals."""
    ranked = merge(
        *(zip_longest(reply.best, each_of(reply.signals)) for reply in replies),
        key=lambda pair: (-pair[0][0], pair[0][1]),
    )
    best: list[tuple[Candidate, bytes]] = []
    timed_out = any(reply.timed_out for reply in replies)
    try:
        best.extend(deadline.checked(islice(ranked, request.k)))
    except OutOfTimeError:
        timed_out = True
    signals = [signals for _, signals in best[: request.rerank_depth]]
    searched = sum(reply.searched for reply in replies)
    return ShardReply(
        [candidate for candidate, _ in best],
        sum(reply.total for reply in replies),
        searched == live and all(reply.total_is_exact for reply in replies),
        searched,
        b"".join(signals) if all(signals) else b"",  # a shard may have had no time for its own
        merge_facets(reply.facets or {} for reply in replies) if request.facets else None,
        timed_out,
    )


def merge_neighbours(replies: Collection[NeighbourReply], pages: int) -> NeighbourReply:
    return NeighbourReply(
        nearest_of((page for reply in replies for page in reply.nearest), pages),
        nearest_of((page for reply in replies for page in reply.allowed), pages),
        {number: each for reply in replies for number, each in reply.matches.items()},
    )


def narrowed(request: ShardRequest, known: ShardReply) -> ShardRequest:
    """The request for later shards, with the score threshold and count that are `known`."""
    if request.k and len(known.best) == request.k:
        request = request._replace(least_score=max(request.least_score, known.best[-1][0]))
    if request.count_up_to != ALL_MATCHES:
        request = request._replace(count_up_to=max(0, request.count_up_to - known.total))
    return request


def commonest_words(ask: Callable[[int], Collection[WordCounts]], limit: int) -> WordCounts:
    """The commonest words overall. `ask(n)` gives each shard's commonest n.

    The shards are asked for longer lists until the words that they left out can't change the order.
    """
    for depth in _DEPTHS:
        counts: dict[str, float] = {}
        unlisted = 0.0  # the most that a word on no list can have
        excluded: dict[str, float] = {}  # the part of that which a listed word is known not to add
        for words in ask(limit * depth):
            cutoff = words[-1][1] if words and len(words) == limit * depth else 0.0
            unlisted += cutoff
            for word, count in words:
                counts[word] = counts.get(word, 0.0) + count
                excluded[word] = excluded.get(word, 0.0) + cutoff
        ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
        ceilings = [(count + (unlisted - excluded[word]), word) for word, count in ranked]
        if not unlisted or _is_settled(ranked[:limit], ceilings, unlisted):
            break
    return ranked[:limit]


def _is_settled(best: WordCounts, ceilings: list[tuple[float, str]], unlisted: float) -> bool:
    """Whether each of the best stays ahead of all after it, even if those reach their ceilings."""
    return all(
        count > unlisted
        and all((-count, word) < (-ceiling, rival) for ceiling, rival in ceilings[place + 1 :])
        for place, (word, count) in enumerate(best)
    )
