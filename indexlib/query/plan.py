"""A physical plan: one flat multiway join over the scored words, and a condition to check.

A plan holds global statistics and nothing of any shard, so it is made once and sent to all.
"""

from collections.abc import Callable
from operator import itemgetter
from typing import NamedTuple

from indexlib.query.tree import Filter, Node, Phrase, Word, show
from indexlib.segment import FIELDS

# The joins, numbered as in kernels/search.hpp.
INTERSECT, MAXSCORE, SCAN, BROWSE = range(4)
_JOIN_NAMES = ("intersect", "maxscore", "scan", "browse by PageRank")

FIELD_BITS = {name: 1 << field for field, name in enumerate(FIELDS)}

# A folded word, a bit for each field that it is sought in, and its weight.
Term = tuple[str, int, float]
_WEIGHT: Callable[[Term], float] = itemgetter(2)


class Plan(NamedTuple):
    tree: Node  # what matches
    fields: int  # the bits of the fields that a bare word is sought in
    join: int
    terms: list[Term]  # the required ones first, the rarest first
    required: int
    condition: Node | None  # what a match must meet that the join doesn't ensure
    cost: int  # postings to read, were nothing pruned
    has_unknown_word: bool
    leaves: list[Word | Phrase | Filter]  # those that the tree wants, in the query's order

    @property
    def weight(self) -> float:
        """The upper bound of the BM25F score. Boosts and reranking signals are scaled by it."""
        return sum(map(_WEIGHT, self.terms))

    def show(self) -> str:
        """The plan as text, for `explain`."""
        lines = [f"match {show(self.tree)}", f"{_JOIN_NAMES[self.join]}, cost {self.cost:,}"]
        for index, (form, _, weight) in enumerate(self.terms):
            role = "required" if index < self.required else "scored"
            lines.append(f"  {role} {form}, weight {weight:.3f}")
        if self.condition is not None:
            lines.append(f"  {'from' if self.join >= SCAN else 'check'} {show(self.condition)}")
        return "\n".join(lines)
