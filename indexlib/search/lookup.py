"""Tells the fitting of a query what one snapshot holds."""

from indexlib.query import deadline
from indexlib.query.planner import QueryPlanner
from indexlib.query.tree import Phrase, Word, forms_in
from indexlib.ranking.bm25f import Ranking
from indexlib.search.shard.cache import ENTRY_OVERHEAD, SizedCache
from indexlib.search.shard_interface import ShardRequest, Shards

_PHRASES_KEPT = 4096


class ShardLookup:
    """Implements `query.lookup.Lookup`, and remembers which phrases occur."""

    def __init__(self, shards: Shards, ranking: Ranking, live: int) -> None:
        self._shards = shards
        self._live = live
        self.counts = shards.pages
        self._planner = QueryPlanner(ranking, live, (), shards.frequencies)
        self._phrases: SizedCache[Phrase, bool] = SizedCache(_PHRASES_KEPT * ENTRY_OVERHEAD)

    def occurs(self, leaf: Word | Phrase) -> bool:
        if not all(self.counts(forms_in(leaf)).values()):
            return False
        if isinstance(leaf, Word):
            return True
        if (found := self._phrases.get(leaf)) is not None:
            return found
        deadline.check()
        request = ShardRequest(self._planner.plan(leaf), self._planner.ranking, 0, 1)
        reply = self._shards.candidates(request)
        if reply.total or (not reply.timed_out and reply.searched == self._live):
            self._phrases.put(leaf, reply.total > 0, 0)
        return reply.total > 0
