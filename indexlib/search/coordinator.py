"""The coordinator: ranks one query's matches over all the shards."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from indexlib.errors import OutOfTimeError
from indexlib.query import deadline, rewrite
from indexlib.query.parser import parse
from indexlib.query.plan import Plan
from indexlib.query.rewrite import Context
from indexlib.query.tree import Filter, Node, Not, all_of
from indexlib.ranking.rerank import FINISHED, PARTS, Finisher, pairs_of, word_parts
from indexlib.search.facets import merge_facets
from indexlib.search.options import MATCH
from indexlib.search.shard.copies import Collapse
from indexlib.search.shards import Candidate, Reply, Request
from indexlib.search.snapshot import Snapshot

# With `auto`, fewer pages than this with all the words bring in those with some.
ENOUGH_MATCHES = 10


class Effort(NamedTuple):
    """What to find out beyond the best hits, and how hard to try."""

    count_up_to: int = 0
    facets: bool = False
    per_site: int | None = None
    coverage: float = 1.0


class Group(NamedTuple):
    """The pages with all the words, or those that follow them with some."""

    request: Request
    reply: Reply
    ranked: list[Candidate]
    lift: float = 0.0  # added to each score, to keep it above the next group's

    def cut_short(self) -> "Group":
        """The same, marked as lacking matches that there was no time to look for."""
        return self._replace(reply=self.reply._replace(timed_out=True, total_is_exact=False))


class Ranker:
    def __init__(
        self, snapshot: Snapshot, query: str, ranking: str, context: Context | None = None
    ) -> None:
        self._snapshot = snapshot
        self._query = query
        self._planner = snapshot.planner(ranking)
        self._ranking = self._planner.ranking
        self.clauses = parse(query)
        self._preferences: list[tuple[Node, str]] = []
        if context and self.clauses:
            page = snapshot.shards.find(context.page) if context.page else None
            self._preferences = rewrite.preferences(context, page.lang if page else "")
            self.clauses += rewrite.hiding(context.hidden_sites)

    def plan(self, match: str) -> Plan:
        """For the pages that come first."""
        MATCH.check(match)
        combine = rewrite.with_any_clause if match == "any" else rewrite.with_all_words
        return self._planner.plan(combine(self.clauses))

    def rank(self, match: str, wanted: int, effort: Effort) -> list[Group]:
        """The best `wanted` hits at least: one group, or two if the query was relaxed.

        OutOfTimeError if the deadline passes before there is a plan.
        """
        plan = self.plan(match)
        if match != "auto":
            return [self._rank_group(Collapse(plan), wanted, effort, {})]
        if effort.count_up_to < ENOUGH_MATCHES:
            effort = effort._replace(count_up_to=ENOUGH_MATCHES)
        shown: dict[str, int] = {}  # hits by site
        full = self._rank_group(Collapse(plan), wanted, effort, shown)
        if full.reply.total >= ENOUGH_MATCHES or full.reply.timed_out:
            return [full]
        some_words = rewrite.with_some_words(self.clauses)
        if some_words == plan.tree:
            return [full]
        try:
            relaxed_plan = self._planner.plan(all_of([some_words, Not(plan.tree)]))
        except OutOfTimeError:
            return [full.cut_short()]
        partial = self._rank_group(Collapse(relaxed_plan, plan.tree), max(wanted, 1), effort, shown)
        if not partial.reply.total:
            if partial.reply.facets:  # a filter would find a copy that has only some of the words
                facets = merge_facets([full.reply.facets or {}, partial.reply.facets])
                full = full._replace(reply=full.reply._replace(facets=facets))
            return [full.cut_short() if partial.reply.timed_out else full]
        if full.ranked and partial.ranked and full.ranked[-1][0] <= partial.ranked[0][0]:
            full = full._replace(lift=partial.ranked[0][0])
        return [full, partial]

    def explain(self, group: Group, candidate: Candidate) -> dict[str, float]:
        """The parts that add up to a hit's score."""
        _, key, number = candidate
        shards, (plan, ranking, *_) = self._snapshot.shards, group.request
        parts = word_parts(plan, ranking, shards.weighted_hits(plan, ranking, number))
        boosts = group.request.boosts
        applies = shards.boosted([node for node, _ in boosts], [number])[0]
        for (_, name), (_, score), holds in zip(self._preferences, boosts, applies, strict=True):
            parts.append((name.replace("_", " "), score * holds))
        for first, signals in zip(group.reply.best, group.reply.signals, strict=False):
            if first[2] == number:
                parts += zip(PARTS, self._finisher(plan).parts(key, signals), strict=True)
        if not plan.terms:  # with no words, PageRank itself is the first-phase score
            parts.append(("pagerank", candidate[0] - sum(score for _, score in parts)))
        sums: dict[str, float] = {}
        for name, score in [*parts, ("all words", group.lift)]:
            if score:
                sums[name] = sums.get(name, 0) + score
        return sums

    def _finisher(self, plan: Plan) -> Finisher:
        snapshot = self._snapshot
        return Finisher(self._query, plan, self._ranking, snapshot.distinct, snapshot.clicks)

    def _rank_group(
        self, collapse: Collapse, wanted: int, effort: Effort, shown: dict[str, int]
    ) -> Group:
        plan = collapse.plan
        finished = 0 if self._ranking.is_plain else FINISHED
        request = Request(
            plan,
            self._ranking,
            max(wanted, finished),
            effort.count_up_to,
            finished,
            pairs_of(plan) if finished else (),
            self._boosts(plan) if self._preferences else (),
            effort.facets,
            effort.coverage,
            collapse=collapse,
        )
        reply = self._snapshot.shards.candidates(request)
        ranked = reply.best
        if reply.signals:
            ranked = self._finisher(plan).finish(ranked, reply.signals)
        if not effort.per_site:
            return Group(request, reply, ranked)
        kept: list[Candidate] = []
        try:
            kept.extend(self._capped(request, ranked, wanted, effort.per_site, shown))
        except OutOfTimeError:
            reply = reply._replace(timed_out=True)
        return Group(request, reply, kept)

    def _boosts(self, plan: Plan) -> Sequence[tuple[Node, float]]:
        weights, scale = self._ranking.weights, plan.weight or 1.0
        return [(node, getattr(weights, name) * scale) for node, name in self._preferences]

    def _capped(
        self, request: Request, batch: list[Candidate], wanted: int, cap: int, shown: dict[str, int]
    ) -> Iterator[Candidate]:
        """Skips a site's hits past its cap. For more, asks again without the full sites."""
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
                plan=plan, k=kept + request.k, count_up_to=0, finished=0, pairs=(), facets=False
            )
            reply = shards.candidates(request)
            batch, timed_out = reply.best, reply.timed_out
