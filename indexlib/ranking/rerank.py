"""Reranks the best candidates, with signals that cost too much to read for every match."""

from collections.abc import Iterable
from operator import itemgetter
from struct import Struct

from indexlib import segment
from indexlib.clicks.popularity import Popularity
from indexlib.kernels._native import add_signals
from indexlib.query.plan import FIELD_BITS, Plan
from indexlib.query.tree import Filter, Word
from indexlib.ranking.bm25f import Ranking

# A first-phase score, the document's key and its number. Better means a higher score, then a
# lower key.
Candidate = tuple[float, int, int]
# One candidate's nearness, exact form, title match, section match and PageRank, as
# kernels/signals.hpp lays them out. A reply has these end to end.
SIGNALS = Struct("<5d")
# Two terms by their place in the plan, how far apart the query has them, and their weight.
Pair = tuple[int, int, int, float]

# How many candidates are reranked. It is fixed, so that paging and sharding don't change the order.
# Later hits keep their first-phase order; no signal is negative, so they also score less.
RERANK_DEPTH = 64
MAX_EXPLAINED_WORDS = 32

PARTS = ("nearness", "exact form", "title match", "section match", "pagerank", "popularity")


def pairs_of(plan: Plan) -> list[Pair]:
    """The pairs of scored words that are adjacent in the query, for the nearness signal."""
    if len(plan.terms) < 2:
        return []
    places = {term[:2]: place for place, term in enumerate(plan.terms) if term[2]}
    pairs: list[Pair] = []
    first, earlier, position = None, 0, 0
    for leaf in plan.leaves:
        if isinstance(leaf, Filter):
            continue
        members: Iterable[tuple[str, int]]
        if isinstance(leaf, Word):
            # The pairs of unspaced text overlap, so a word moves on by one whatever its width.
            members, width = [(leaf.form, 0)], 1
        else:
            members, width = zip(leaf.forms, leaf.offsets, strict=True), leaf.width
        fields = FIELD_BITS.get(leaf.field, plan.fields)
        for form, offset in members:
            if (second := places.get((form, fields))) is None:
                continue
            if first is not None and first != second:
                weight = (plan.terms[first][2] + plan.terms[second][2]) / 2
                pairs.append((first, second, position + offset - earlier, weight))
            first, earlier = second, position + offset
        position += width
    return pairs


def each_of(signals: bytes) -> list[bytes]:
    """Each candidate's own signals."""
    return [signals[at : at + SIGNALS.size] for at in range(0, len(signals), SIGNALS.size)]


class Reranker:
    """Adds the signals in PARTS to one query's scores."""

    def __init__(
        self, query: str, plan: Plan, ranking: Ranking, documents: int, clicks: Popularity | None
    ) -> None:
        self._query = query
        self._weights = ranking.weights
        self._scale = plan.weight or 1.0
        self._average_pagerank = 1 / max(documents, 1)
        self._clicks = clicks

    def rerank(self, best: list[Candidate], signals: bytes) -> list[Candidate]:
        """Rescore and sort the candidates that have signals. The others follow unchanged."""
        reranked = self._with_signals(best, signals)
        if self._clicks:
            reranked = [(score + self._click_boost(key), key, n) for score, key, n in reranked]
            reranked.sort(key=itemgetter(0), reverse=True)
        return reranked + best[len(reranked) :]

    def parts(self, key: int, signals: bytes) -> list[float]:
        """What each of PARTS adds to a candidate's score."""
        values = SIGNALS.unpack(signals)
        places = range(len(values))
        alone = [SIGNALS.pack(*(values[at] * (at == kept) for at in places)) for kept in places]
        gains = [self._with_signals([(0.0, key, 0)], each)[0][0] for each in alone]
        return [*gains, self._click_boost(key)]

    def _with_signals(self, best: list[Candidate], signals: bytes) -> list[Candidate]:
        weights = self._weights
        of_words = weights.nearness, weights.exact_form, weights.title_match, weights.section_match
        # An average page gets half of this weight, and no page more than all of it.
        of_pagerank = weights.pagerank * self._scale
        return add_signals(best, signals, (*of_words, of_pagerank), self._average_pagerank)

    def _click_boost(self, key: int) -> float:
        if not self._clicks:
            return 0.0
        return self._weights.popularity * self._scale * self._clicks.score(self._query, key)


def word_parts(plan: Plan, ranking: Ranking, hits: list[list[float]]) -> list[tuple[str, float]]:
    """Split a BM25F score by word and field, in proportion to the weighted hits.

    Words beyond the best MAX_EXPLAINED_WORDS are summed as one part.
    """
    k1 = ranking.weights.k1
    present = [
        (form, weight / (k1 + total), total, by_field)
        for (form, _, weight), by_field in zip(plan.terms, hits, strict=True)
        if (total := sum(by_field))
    ]
    if len(present) > MAX_EXPLAINED_WORDS:
        present.sort(key=lambda word: -word[1] * word[2])
    parts = [
        (f"{form} in {name}", scale * weighted)
        for form, scale, _, by_field in present[:MAX_EXPLAINED_WORDS]
        for name, weighted in zip(segment.FIELDS, by_field, strict=True)
        if weighted
    ]
    others = sum(scale * total for _, scale, total, _ in present[MAX_EXPLAINED_WORDS:])
    return [*parts, ("other words", others)]
