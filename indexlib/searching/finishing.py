"""The second phase of ranking: signals too costly to read for every match."""

from collections.abc import Iterable
from itertools import pairwise
from operator import itemgetter

from indexlib import chunk
from indexlib.clicks.popularity import Popularity
from indexlib.query.plan import FIELD_BITS, Plan
from indexlib.query.ranking import Ranking
from indexlib.query.tree import Filter, Word, wanted_leaves
from indexlib.searching.shards import Candidate, Pair, Signals

# The same for every query, page and number of shards, so that none of them changes the order.
# Later hits keep their first-phase order; no signal is negative, so they also score less.
FINISHED = 64

PARTS = ("nearness", "exact form", "title match", "pagerank", "popularity")


def pairs_of(plan: Plan) -> list[Pair]:
    """The scoring words that follow each other in the query."""
    places = {term[:2]: place for place, term in enumerate(plan.terms) if term[2]}
    sequence: list[tuple[int, int]] = []
    position = 0
    for leaf in wanted_leaves(plan.tree):
        if isinstance(leaf, Filter):
            continue
        members = (
            [(leaf.form, 0)]
            if isinstance(leaf, Word)
            else zip(leaf.forms, leaf.offsets, strict=True)
        )
        fields = FIELD_BITS.get(leaf.field, plan.fields)
        for form, offset in members:
            if (form, fields) in places:
                sequence.append((places[form, fields], position + offset))
        # The pairs of unspaced text overlap, so a word moves on by one whatever its width.
        position += 1 if isinstance(leaf, Word) else leaf.width
    return [
        (first, second, later - earlier, (plan.terms[first][2] + plan.terms[second][2]) / 2)
        for (first, earlier), (second, later) in pairwise(sequence)
        if first != second
    ]


class Finisher:
    """For one query."""

    def __init__(
        self, query: str, plan: Plan, ranking: Ranking, documents: int, clicks: Popularity | None
    ) -> None:
        self._query = query
        self._weights = ranking.weights
        self._scale = plan.weight or 1.0
        self._average_pagerank = 1 / max(documents, 1)
        self._clicks = clicks

    def parts(self, keys: Iterable[int], signals: list[Signals]) -> list[tuple[float, ...]]:
        """For each candidate, what each of PARTS adds to its score."""
        weights, average, clicks = self._weights, self._average_pagerank, self._clicks
        near, exact, title = weights.nearness, weights.exact_form, weights.title_match
        standing, liking = weights.pagerank * self._scale, weights.popularity * self._scale
        return [
            (
                near * nearness,
                exact * exactness,
                title * title_match,
                # An average page gets half of this weight, and no page more than all of it.
                standing * pagerank / (pagerank + average),
                liking * clicks.score(self._query, key) if clicks else 0.0,
            )
            for key, (nearness, exactness, title_match, pagerank) in zip(
                keys, signals, strict=False
            )
        ]

    def finish(self, best: list[Candidate], signals: list[Signals]) -> list[Candidate]:
        """All the candidates, those with signals scored anew and in their new order."""
        gains = map(sum, self.parts(map(itemgetter(1), best), signals))
        finished = [
            (score + gain, key, n) for gain, (score, key, n) in zip(gains, best, strict=False)
        ]
        finished.sort(key=itemgetter(1))
        finished.sort(key=itemgetter(0), reverse=True)
        return finished + best[len(signals) :]


def word_parts(plan: Plan, ranking: Ranking, hits: list[list[float]]) -> list[tuple[str, float]]:
    """The first-phase score by word and field, shared out as the weighted hits are."""
    return [
        (f"{form} in {name}", weight * weighted / (ranking.weights.k1 + sum(by_field)))
        for (form, _, weight), by_field in zip(plan.terms, hits, strict=True)
        for name, weighted in zip(chunk.FIELDS, by_field, strict=True)
    ]
