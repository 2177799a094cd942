"""The searcher that programs use."""

from functools import partial
from math import inf
from time import monotonic
from typing import Self

from indexlib.errors import UsageError
from indexlib.files import DataFolder
from indexlib.query.rewrite import Context
from indexlib.query.weights import Weights
from indexlib.results.answer import Answer, Document, Hit
from indexlib.results.facets import merge_facets
from indexlib.results.marks import marks_of
from indexlib.searching import suggesting
from indexlib.searching.follower import Follower
from indexlib.searching.local import DEFAULT_CACHE_BYTES, LocalShards
from indexlib.searching.ranker import Effort, Group, Ranker
from indexlib.searching.shards import ALL_MATCHES
from indexlib.searching.snapshot import Snapshot
from indexlib.urls import typed_url

# Unless an exact total is asked for, counting stops here and pruning begins.
COUNTED_MATCHES = 1000
_MOST_HITS = 2**31
_BEST_ONLY = Effort()
_WITH_TOTAL = Effort(ALL_MATCHES)


def open_index(
    data: DataFolder = "data",
    version: int | None = None,
    *,
    cluster: str | None = None,
    replicas: int = 1,
    weights: Weights | None = None,
    cache_bytes: int = DEFAULT_CACHE_BYTES,
) -> "Index":
    """Open the index of a data folder. It follows new versions unless `version` names one.

    `weights` stand in for the folder's ranking.toml. `cache_bytes` bounds the cache of
    subexpressions; 0 turns it off. `cluster` is a Dask scheduler's address or `local:N`, whose
    workers then hold `replicas` copies of each shard.
    """
    if cluster is not None:
        from indexlib.searching.cluster.follower import ClusterFollower
        from indexlib.searching.cluster.index import ClusterIndex

        copies = _count("replicas", replicas, least=1)
        return ClusterIndex(ClusterFollower(data, version, weights, cluster, copies, cache_bytes))
    return Index(Follower(data, version, weights, partial(LocalShards, cache_bytes=cache_bytes)))


class Index:
    """Made by `open_index`. Threads may share it.

    `match` is `all` words, `any`, or `auto`: all, then pages with some where few have all.
    `ranking` is `web`, or `bm25` for plain BM25 on title and text.
    """

    def __init__(self, follower: Follower) -> None:
        self._follower = follower

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __len__(self) -> int:
        """The number of documents, any that are taken down included."""
        return self._follower.snapshot().live

    @property
    def version(self) -> int:
        return self._follower.snapshot().version.manifest.version

    def load(self) -> None:
        """Map the index's files now, which the first query does otherwise. It may find damage."""
        self._follower.snapshot().shards.load()

    def close(self) -> None:
        """Let retention drop the version that is open."""
        self._follower.close()

    def search(
        self,
        query: str,
        k: int = 10,
        offset: int = 0,
        match: str = "auto",
        ranking: str = "web",
        *,
        exact_total: bool = False,
        facets: bool = False,
        per_site: int | None = None,
        explain: bool = False,
        context: Context | None = None,
        deadline: float | None = None,
        coverage: float = 1.0,
    ) -> Answer:
        """Hits `offset` to `offset + k`, with titles and snippets.

        `per_site` caps each site's hits. After `deadline` seconds, what was found by then is the
        answer. A `coverage` below 1 searches only about that share, the best chunks first.
        """
        started = monotonic()
        wanted = _count("k", k) + _count("offset", offset)
        effort = Effort(
            ALL_MATCHES if exact_total else max(COUNTED_MATCHES, wanted + 1),
            facets,
            per_site if per_site is None else _count("per_site", per_site, least=1),
            inf if deadline is None else started + deadline,
            coverage,
        )
        snapshot = self._follower.snapshot()
        ranker = Ranker(snapshot, query, ranking, context)
        groups = ranker.rank(match, min(wanted, snapshot.live), effort)
        hits: list[Hit] = []
        for group in groups:
            hits += _hits(snapshot, group, slice(offset, wanted), ranker if explain else None)
            offset, wanted = max(0, offset - len(group.ranked)), max(0, wanted - len(group.ranked))
        replies = [group.reply for group in groups]
        searched = min(reply.searched for reply in replies)
        is_whole = searched == snapshot.live and monotonic() < effort.ends_at
        may_correct = is_whole and groups[0].request.plan.has_unknown_word
        suggestion = suggesting.correction(snapshot, query, ranker.clauses) if may_correct else None
        return Answer(
            query,
            sum(reply.total for reply in replies),
            all(reply.total_is_exact for reply in replies),
            len(groups) > 1,
            suggestion,
            snapshot.version.manifest.version,
            searched / snapshot.live if snapshot.live else 1.0,
            round((monotonic() - started) * 1000, 3),
            hits,
            merge_facets(reply.facets or {} for reply in replies) if facets else None,
            "\nthen ".join(group.request.plan.show() for group in groups) if explain else None,
        )

    def top(
        self, query: str, k: int = 10, match: str = "auto", ranking: str = "web"
    ) -> list[tuple[int, float]]:
        """The (number, score) of the best hits, as `search` orders them, and nothing else."""
        return self._top(query, k, match, ranking, _BEST_ONLY)[0]

    def top_and_total(
        self, query: str, k: int = 10, match: str = "auto", ranking: str = "web"
    ) -> tuple[list[tuple[int, float]], int]:
        """`top`, and the exact number of matches."""
        return self._top(query, k, match, ranking, _WITH_TOTAL)

    def cost(self, query: str, match: str = "auto") -> int:
        """The planner's estimate of the postings that a search would read, were nothing pruned."""
        return Ranker(self._follower.snapshot(), query, "web").plan(match).cost

    def complete(self, prefix: str, k: int = 8) -> list[str]:
        """Queries that start with `prefix` and have hits."""
        return suggesting.completions(self._follower.snapshot(), prefix, _count("k", k))

    def document(self, number: int) -> Document:
        """Numbers hold within one version. KeyError if there is none, or it is taken down."""
        shards = self._follower.snapshot().shards
        if 0 <= number < 2**32 and (document := shards.document(number)):
            return document
        raise KeyError(f"no document has the number {number} in this version")

    def find(self, id_or_url: str) -> Document | None:
        shards = self._follower.snapshot().shards
        name = id_or_url.encode(errors="replace").decode()
        return shards.find(name) or shards.find(typed_url(name) or name)

    def _top(
        self, query: str, k: int, match: str, ranking: str, effort: Effort
    ) -> tuple[list[tuple[int, float]], int]:
        snapshot = self._follower.snapshot()
        k, shortcut = _count("k", k), snapshot.shortcut
        if (
            ranking == "bm25"
            and shortcut
            and (found := shortcut.top(query, k, match, effort.count_up_to))
        ):
            return found
        groups = Ranker(snapshot, query, ranking).rank(match, k, effort)
        best, total = [], 0
        for _, reply, ranked, lift in groups:
            best += [(number, score + lift) for score, _, number in ranked]
            total += reply.total
        return best[:k], total


def _count(name: str, value: int, least: int = 0) -> int:
    if not isinstance(value, int) or value < least:
        raise UsageError(f"{name} is {value!r}; give a whole number from {least} up.")
    return min(value, _MOST_HITS)


def _hits(snapshot: Snapshot, group: Group, page: slice, explainer: Ranker | None) -> list[Hit]:
    winners = group.ranked[page]
    if not winners:
        return []
    scores = {number: score + group.lift for score, _, number in winners}
    hits = snapshot.shards.hits(list(scores), scores, marks_of(group.request.plan))
    if not explainer:
        return hits
    explanations = {winner[2]: explainer.explain(group, winner) for winner in winners}
    return [hit._replace(explanation=explanations[hit.number]) for hit in hits]
