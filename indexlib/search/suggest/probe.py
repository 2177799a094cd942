"""Small searches that test a word before it is proposed.

A lexicon also holds the words of removed pages, and words that pages ask us not to show. So a word
is proposed only as it was read from the stored text of a page that the reader can find.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from indexlib.errors import QueryError
from indexlib.query import deadline
from indexlib.query.fitting import fit
from indexlib.query.parser import parse
from indexlib.query.tree import NOTHING, Node, Word, all_of
from indexlib.query.words import leaves_of, phrase_of
from indexlib.search.shard_interface import ShardReply, ShardRequest
from indexlib.search.snapshot import Snapshot
from indexlib.search.user_context import Context, restrictions

# Matches are counted only this far in comparing proposals.
MAX_COUNT = 200
_PAGES_READ_FIRST, _PAGES_READ_AT_MOST = 2, 16
# Sentences and headings capitalise any word, so lower case wins with this share of the uses.
_LOWER_CASE_SHARE = 0.15


class Matches(NamedTuple):
    """How many pages match, up to MAX_COUNT, and the numbers of the best."""

    total: int
    numbers: list[int]


class Probe:
    """Searches the text of one snapshot's pages, less those that the context leaves out."""

    def __init__(self, snapshot: Snapshot, context: Context | None = None) -> None:
        self.snapshot = snapshot
        self.shards = snapshot.shards
        self._restrictions = restrictions(context) if context else []

    def count(self, *nodes: Node, up_to: int = MAX_COUNT, ranking: str = "bm25") -> int:
        """How many pages match all the nodes."""
        return min(self._search(nodes, 0, up_to, ranking).total, up_to)

    def best(self, *nodes: Node, k: int = _PAGES_READ_FIRST, ranking: str = "bm25") -> Matches:
        """The pages that match all the nodes."""
        reply = self._search(nodes, k, MAX_COUNT, ranking)
        return Matches(min(reply.total, MAX_COUNT), [number for _, _, number in reply.best])

    def clauses(self, query: str) -> list[Node]:
        """A query's clauses as a search would take them; none if it would refuse the query."""
        try:
            return fit(parse(query), self.snapshot.lookup)
        except QueryError:
            return []

    def has_hits(self, query: str) -> bool:
        """Whether some page matches the whole query."""
        clauses = self.clauses(query)
        return bool(clauses and self.count(*clauses, up_to=1, ranking="web"))

    def facets(self, *nodes: Node) -> dict[str, dict[str, int]]:
        """The facets of the pages that match all the nodes."""
        return self._search(nodes, 0, 0, "bm25", facets=True).facets or {}

    def spelling(self, form: str, *others: Node, pages: list[int] | None = None) -> str | None:
        """How the pages that match `others` spell a folded word; None if none may show it.

        `pages` are the best of them, if they are known.
        """
        pages = self.best(*others, Word(form)).numbers if pages is None else pages
        if not pages:
            return None
        found = self.shards.spellings(pages, form, False)
        if not found:  # they have other forms of the word, or withhold it
            pages = self.best(*others, Word(f"{form}*"), Word(form), k=_PAGES_READ_AT_MOST).numbers
            found = self.shards.spellings(pages, form, False)
        return usual_spelling(found) if found else None

    def _search(
        self, nodes: Sequence[Node], k: int, up_to: int, ranking: str, facets: bool = False
    ) -> ShardReply:
        planner = self.snapshot.planner(ranking)
        plan = planner.plan(all_of([*nodes, *self._restrictions]))
        request = ShardRequest(plan, planner.ranking, k, up_to, facets=facets)
        # A search keeps some of its time back, so one that was cut short may not have used it all.
        while True:
            deadline.check()
            reply = self.shards.candidates(request)
            if reply.total or not reply.timed_out:
                return reply


def node_of(text: str) -> Node:
    """The node for a word, or for a name whose words must stand together."""
    leaves = leaves_of(text, "")
    return leaves[0] if len(leaves) == 1 else phrase_of(text, "") or NOTHING


def usual_spelling(uses: Counter[str]) -> str:
    """The one to show, among spellings of one word."""
    best = min(uses, key=lambda spelling: (-uses[spelling], spelling))
    return best.lower() if uses[best.lower()] >= _LOWER_CASE_SHARE * uses.total() else best
