"""The query phase: plans one query, gets candidates from the shards, and reranks them."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from operator import itemgetter
from typing import NamedTuple

from indexlib.errors import OutOfTimeError
from indexlib.query import deadline, rewrite
from indexlib.query.alternatives import AlternativesByWord, widened_reading
from indexlib.query.plan import Plan
from indexlib.query.reading import read
from indexlib.query.tree import Filter, Node, Not, all_of
from indexlib.ranking.rerank import (
    PARTS,
    RERANK_DEPTH,
    Candidate,
    Reranker,
    each_of,
    pairs_of,
    word_parts,
)
from indexlib.search.evidence import IndexEvidence
from indexlib.search.facets import merge_facets
from indexlib.search.options import MATCH
from indexlib.search.sections import Place
from indexlib.search.shard_interface import Collapse, ShardReply, ShardRequest
from indexlib.search.snapshot import Snapshot
from indexlib.search.user_context import Context, preferences, restrictions

# With `auto`, fewer pages than this with all the words bring in those with some.
ENOUGH_MATCHES = 10
# A pass that had no time to find any hit is tried again for this long, beyond the deadline.
LAST_TRY_SECONDS = 0.002
# What a page gains for all of a query's wording, as a share of the query's weight.
_WORDING_WEIGHT = 2
# A shorter command gains less, since any page's example may have `git commit -m`.
_WORDS_OF_A_RARE_COMMAND = 7
_NUMBER_AND_SCORE = itemgetter(2, 0)


class RankOptions(NamedTuple):
    """The options of a search that affect the query phase."""

    count_up_to: int = 0
    facets: bool = False
    per_site: int | None = None
    coverage: float = 1.0


class SearchPass(NamedTuple):
    """The result of running one plan.

    `match=auto` makes a strict pass for the pages with every word. If those are few, a relaxed pass
    follows for the pages with only some.
    """

    request: ShardRequest
    reply: ShardReply
    ranked: list[Candidate]
    best: list[Candidate]  # those that were reranked, before any cap on a site's hits
    score_offset: float = 0.0  # added to each score, to keep it above the next pass's

    def scored(self, candidates: list[Candidate]) -> Iterable[tuple[int, float]]:
        """The number and the final score of each of these candidates."""
        if self.score_offset:
            return [(number, score + self.score_offset) for score, _, number in candidates]
        return map(_NUMBER_AND_SCORE, candidates)

    def as_timed_out(self) -> "SearchPass":
        """A copy that is marked as incomplete because time ran out."""
        return self._replace(reply=self.reply._replace(timed_out=True, total_is_exact=False))


class Coordinator:
    """Ranks one query's matches over all the shards of a snapshot.

    Raises OutOfTimeError if the deadline passes before the query is read and planned.
    """

    found_by_meaning: Collection[int] = ()  # the numbers of the results that the words don't match

    def __init__(
        self,
        snapshot: Snapshot,
        query: str,
        match: str,
        ranking: str,
        context: Context | None = None,
        alternatives: AlternativesByWord | None = None,
    ) -> None:
        MATCH.check(match)
        self._snapshot = snapshot
        self._query = query
        planner = snapshot.planner(ranking)
        self._evidence = IndexEvidence(snapshot)
        reading = read(query, match, snapshot.languages, self._evidence)
        if alternatives:
            reading = widened_reading(reading, alternatives)
        if reading.kind == "question" and not planner.ranking.is_plain:
            planner = snapshot.prose_planner
        self._planner, self._ranking = planner, planner.ranking
        self._preferences: list[tuple[Node, str]] = []
        self._wording: list[tuple[Node, float]] = []
        if context and (reading.clauses or reading.filters):
            page = snapshot.shards.find(context.page) if context.page else None
            self._preferences = preferences(context, page.lang if page else "")
            reading = reading._replace(filters=reading.filters + restrictions(context))
        if reading.wording and not self._ranking.is_plain:
            phrases = self._evidence.worth_seeking(reading.wording)
            share = 1 / len(reading.wording)
            if " -" in reading.text:
                words = {form for phrase in reading.wording for form in phrase.forms}
                share *= min(len(words) / _WORDS_OF_A_RARE_COMMAND, 1) ** 2
            self._wording = [(phrase, _WORDING_WEIGHT * share) for phrase in phrases]
        self.reading = reading
        self.is_relaxed = reading.is_relaxed  # whether results may have only some of the words
        self.clauses = reading.clauses + reading.filters

    def plan(self) -> Plan:
        """The plan for the first pass."""
        return self._planner.plan(rewrite.with_all_words(self.clauses))

    def rank(self, wanted: int, options: RankOptions) -> list[SearchPass]:
        """Rank at least the best `wanted` matches, in one pass, or two if few have every word."""
        plan, reading = self.plan(), self.reading
        if reading.relaxed_clauses is None:
            return [self._run_pass(Collapse(plan), wanted, options, {})]
        if options.count_up_to < ENOUGH_MATCHES:
            options = options._replace(count_up_to=ENOUGH_MATCHES)
        shown: dict[str, int] = {}  # hits by site
        full = self._run_pass(Collapse(plan), wanted, options, shown)
        if full.reply.total >= ENOUGH_MATCHES or full.reply.timed_out:
            return [full]
        try:
            # A filter only narrows, so the pages that it leaves out count too.
            unfiltered = all_of(reading.clauses)
            if reading.filters and self._evidence.has_at_least(unfiltered, ENOUGH_MATCHES):
                return [full]
            some_words = [*reading.relaxed_clauses, *reading.filters]
            relaxed_plan = self._planner.plan(all_of([*some_words, Not(plan.tree)]))
        except OutOfTimeError:
            return [full.as_timed_out()]
        partial = self._run_pass(Collapse(relaxed_plan, plan.tree), max(wanted, 1), options, shown)
        if not partial.reply.total:
            if partial.reply.facets:  # a filter would find a copy that has only some of the words
                facets = merge_facets([full.reply.facets or {}, partial.reply.facets])
                full = full._replace(reply=full.reply._replace(facets=facets))
            return [full.as_timed_out() if partial.reply.timed_out else full]
        if full.ranked and partial.ranked and full.ranked[-1][0] <= partial.ranked[0][0]:
            full = full._replace(score_offset=partial.ranked[0][0])
        self.is_relaxed = True
        return [full, partial]

    def fuse(self, passes: list[SearchPass], options: RankOptions) -> list[SearchPass]:
        """The passes of `rank`, with meaning added where there is any; see hybrid.py."""
        return passes

    def places(self, numbers: list[int]) -> dict[int, list[Place]] | None:
        """Where meaning would have these results' links land."""
        return None

    def explain(self, search_pass: SearchPass, candidate: Candidate) -> dict[str, float]:
        """The parts that add up to a hit's score."""
        _, key, number = candidate
        shards, (plan, ranking, *_) = self._snapshot.shards, search_pass.request
        parts = word_parts(plan, ranking, shards.weighted_hits(plan, ranking, number))
        boosts = search_pass.request.boosts
        applies = shards.boosted([node for node, _ in boosts], [number])[0]
        names = [name for _, name in self._preferences] + ["wording"] * len(self._wording)
        for name, (_, score), holds in zip(names, boosts, applies, strict=True):
            parts.append((name.replace("_", " "), score * holds))
        reply = search_pass.reply
        for first, signals in zip(reply.best, each_of(reply.signals), strict=False):
            if first[2] == number:
                parts += zip(PARTS, self._reranker(plan).parts(key, signals), strict=True)
        if not plan.terms:  # with no words, PageRank itself is the first-phase score
            parts.append(("pagerank", candidate[0] - sum(score for _, score in parts)))
        sums: dict[str, float] = {}
        for name, score in [*parts, ("all words", search_pass.score_offset)]:
            if score:
                sums[name] = sums.get(name, 0) + score
        return sums

    def _reranker(self, plan: Plan) -> Reranker:
        snapshot = self._snapshot
        return Reranker(self._query, plan, self._ranking, snapshot.distinct, snapshot.clicks)

    def _run_pass(
        self, collapse: Collapse, wanted: int, options: RankOptions, shown: dict[str, int]
    ) -> SearchPass:
        plan = collapse.plan
        rerank_depth = 0 if self._ranking.is_plain else RERANK_DEPTH
        request = ShardRequest(
            plan,
            self._ranking,
            max(wanted, rerank_depth),
            options.count_up_to,
            rerank_depth,
            pairs_of(plan) if rerank_depth else (),
            self._boosts(plan) if self._preferences or self._wording else (),
            options.facets,
            options.coverage,
            collapse=collapse,
        )
        reply = self._candidates(request)
        ranked = reply.best
        if reply.signals:
            ranked = self._reranker(plan).rerank(ranked, reply.signals)
        whole = SearchPass(request, reply, ranked, ranked[:rerank_depth])
        return self._within_cap(whole, wanted, options.per_site, shown)

    def _within_cap(
        self, whole: SearchPass, wanted: int, cap: int | None, shown: dict[str, int]
    ) -> SearchPass:
        """The pass with at most `cap` hits from a site, or as many as there was time for."""
        if not cap:
            return whole
        kept: list[Candidate] = []
        try:
            kept.extend(self._capped(whole.request, whole.ranked, wanted, cap, shown))
        except OutOfTimeError:
            whole = whole._replace(reply=whole.reply._replace(timed_out=True))
        return whole._replace(ranked=kept)

    def _candidates(self, request: ShardRequest) -> ShardReply:
        shards, is_late = self._snapshot.shards, deadline.seconds_left() < LAST_TRY_SECONDS
        reply = shards.candidates(request)
        if is_late and reply.timed_out and not reply.best:
            with deadline.within(LAST_TRY_SECONDS):
                return shards.candidates(request)._replace(timed_out=True, total_is_exact=False)
        return reply

    def _boosts(self, plan: Plan) -> Sequence[tuple[Node, float]]:
        weights, scale = self._ranking.weights, plan.weight or 1.0
        preferred = [(node, getattr(weights, name)) for node, name in self._preferences]
        return [(node, weight * scale) for node, weight in preferred + self._wording]

    def _capped(
        self,
        request: ShardRequest,
        batch: list[Candidate],
        wanted: int,
        cap: int,
        shown: dict[str, int],
    ) -> Iterator[Candidate]:
        """Yield at most `cap` hits a site. If too few remain, search again without full sites."""
        shards, kept, timed_out = self._snapshot.shards, 0, False
        seen: set[int] = set()
        while True:
            fresh = [candidate for candidate in deadline.checked(batch) if candidate[2] not in seen]
            seen.update(number for _, _, number in fresh)
            for candidate, site in zip(fresh, shards.sites([c[2] for c in fresh]), strict=True):
                if not site or shown.get(site, 0) < cap:
                    shown[site] = shown.get(site, 0) + 1
                    kept += 1
                    yield candidate
            if timed_out:
                raise OutOfTimeError
            if kept >= wanted or len(batch) < request.k or not fresh:
                return
            deadline.check()
            full = [
                Not(Filter("host", site)) for site, hits in shown.items() if site and hits >= cap
            ]
            plan = self._planner.plan(all_of([request.plan.tree, *full]))
            # Copies compete as before, or a page that was shown would return from its mirror.
            request = request._replace(
                plan=plan, k=kept + request.k, count_up_to=0, rerank_depth=0, pairs=(), facets=False
            )
            reply = shards.candidates(request)
            batch, timed_out = reply.best, reply.timed_out
