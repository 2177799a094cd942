"""Small searches that tell what the pages hold, for deciding how to read a query."""

import re

from indexlib.errors import OutOfTimeError
from indexlib.query.fitting import fit
from indexlib.query.tree import Node, Phrase
from indexlib.search.shard_interface import Collapse, ShardReply, ShardRequest
from indexlib.search.snapshot import Snapshot

_PAGES_READ = 8
# Finding every match of a phrase takes too long if even its rarest word is on this many pages.
_TOO_MANY_PAGES = 50_000


class IndexEvidence:
    """Implements `Evidence` for the pages that a snapshot's reader may see.

    Each method raises OutOfTimeError if the deadline passes before it knows.
    """

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def fit(self, clauses: list[Node]) -> list[Node]:
        lookup, synonyms = self._snapshot.lookup, self._snapshot.synonyms
        if not synonyms:
            return fit(clauses, lookup)
        return synonyms.applied(clauses, lambda nodes: fit(nodes, lookup))

    def has(self, node: Node) -> bool:
        return self.has_at_least(node, 1)

    def has_at_least(self, node: Node, results: int) -> bool:
        """Whether so many pages match. Copies count as one."""
        reply = self._search(node, 0, results)
        if reply.timed_out and reply.total < results:
            raise OutOfTimeError
        return reply.total >= results

    def writes(self, node: Node, pattern: re.Pattern[str]) -> bool:
        reply = self._search(node, _PAGES_READ, 0)
        for _, _, number in reply.best:
            page = self._snapshot.shards.document(number)
            if page and (pattern.search(page.title) or pattern.search(page.text)):
                return True
        if reply.timed_out:
            raise OutOfTimeError
        return False

    def worth_seeking(self, phrases: list[Phrase]) -> list[Phrase]:
        """The phrases that pages may have, and whose matches are quick to find."""
        counts = self._snapshot.lookup.counts([form for each in phrases for form in each.forms])
        rarest = {each: min([counts[form] for form in each.forms]) for each in phrases}
        return [each for each in phrases if 0 < rarest[each] < _TOO_MANY_PAGES]

    def _search(self, node: Node, k: int, count_up_to: int) -> ShardReply:
        planner = self._snapshot.planner("web")
        plan = planner.plan(node)
        collapse = Collapse(plan) if k or count_up_to > 1 else None
        request = ShardRequest(plan, planner.ranking, k, count_up_to, collapse=collapse)
        return self._snapshot.shards.candidates(request)
