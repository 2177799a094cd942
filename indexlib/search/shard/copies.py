"""One result for each group of duplicates: the best of the copies that match and are visible.

The other copies are hidden for the one query, before it is run. The joins then rank and count as
they do without duplicates, so pruning, totals and paging stay exact.
"""

from collections import Counter
from collections.abc import Sequence

from indexlib.kernels._native import DocumentSet
from indexlib.query import deadline
from indexlib.query.tree import Node, Word
from indexlib.schema import FACETS
from indexlib.search.facets import Facets
from indexlib.search.shard.binder import Binder
from indexlib.search.shard.segments import OpenSegment
from indexlib.search.shard_interface import Collapse

# With fewer documents than this for each copy, finding all matches is quicker than testing copies.
_DOCUMENTS_PER_COPY = 32


class Copies:
    """The groups of duplicates in one shard."""

    def __init__(self, binder: Binder, segments: Sequence[OpenSegment]) -> None:
        self._binder = binder
        self._segments = segments
        copies = sum(segment.entry.copies for segment in segments)
        self._are_rare = copies * _DOCUMENTS_PER_COPY < sum(
            segment.entry.live for segment in segments
        )
        self._grouped = binder.native.with_grouped(None)

    def hide_all_but_best(
        self,
        collapse: Collapse,
        boosts: Sequence[tuple[Node, float]],
        hidden: DocumentSet | None,
        segments: int,
    ) -> DocumentSet:
        """`hidden`, and the copies in the first `segments` segments that a better one stands for.

        A copy is better if it has more of the optional words and boosts, by their weights.
        Between equals the build's order of preference decides.
        """
        plan, shown = collapse
        merits = [
            (self._matches(Word(form), fields), weight)
            for form, fields, weight in deadline.checked(plan.terms[plan.required :])
            if weight
        ]
        merits += [(self._binder.matches(node, 0), score) for node, score in boosts]
        return self._binder.native.hide_copies(
            self._matches(plan.tree, plan.fields),
            None if shown is None else self._matches(shown, plan.fields),
            merits,
            hidden,
            segments,
        )

    def hide_all_but_preferred(self, hidden: DocumentSet | None, segments: int) -> DocumentSet:
        """Like `hide_all_but_best`, but quicker: it keeps the preferred copy, matching or not."""
        return self._binder.native.hide_copies(self._grouped, None, [], hidden, segments)

    def facets(self, collapse: Collapse, hidden: DocumentSet | None) -> Facets:
        """A group counts once for each value that a matching copy has, as a filter would find it.

        What the results before these have counted is left out.
        """
        plan, shown = collapse
        before = [] if shown is None else [self._matches(shown, plan.fields)]
        counts = self._count_values([*before, self._matches(plan.tree, plan.fields)], hidden)
        counts -= self._count_values(before, hidden)
        facets: Facets = {name: {} for name in FACETS}
        for (name, value), count in counts.items():
            facets[name][value] = count
        return facets

    def _count_values(
        self, sets: list[DocumentSet], hidden: DocumentSet | None
    ) -> Counter[tuple[str, str]]:
        counts: Counter[tuple[str, str]] = Counter()
        rows = self._binder.native.count_group_profiles(sets, hidden)
        for places, groups in deadline.checked(rows):
            profiles = [self._segments[segment].profiles[number] for segment, number in set(places)]
            values = {(name, profile[name]) for profile in profiles for name in FACETS}
            counts.update({(name, value): groups for name, value in values if value})
        return counts

    def _matches(self, node: Node, fields: int) -> DocumentSet:
        """The matches of `node`. Documents that are in no group may be left out."""
        if self._are_rare:
            return self._binder.matches_among(self._grouped, node, fields)
        return self._binder.matches(node, fields)
