"""`Index`, the searcher that programs, the commands and the server all use."""

from collections.abc import Sequence
from math import inf
from operator import attrgetter
from threading import local
from time import monotonic
from typing import TYPE_CHECKING, Self

from indexlib.errors import OutOfTimeError, UsageError
from indexlib.query.deadline import until, within
from indexlib.query.tree import EVERYTHING
from indexlib.search.addresses import find_page
from indexlib.search.coordinator import Coordinator, RankOptions
from indexlib.search.explaining import with_plan
from indexlib.search.facets import merge_facets
from indexlib.search.fetch import HitFetcher
from indexlib.search.options import check_keywords
from indexlib.search.reloader import Reloader
from indexlib.search.results import Answer, Document, PageCounts
from indexlib.search.sections import typed_names
from indexlib.search.shard_interface import ALL_MATCHES, Collapse, ShardRequest
from indexlib.search.snapshot import Snapshot
from indexlib.search.suggest.completions import completions
from indexlib.search.suggest.probe import Probe
from indexlib.search.suggest.searching import Search
from indexlib.search.user_context import Context
from indexlib.sources.mask import AccessMask
from indexlib.urls import document_key

if TYPE_CHECKING:
    from indexlib.sources.access import Reader

# Unless an exact total is asked for, counting stops here and pruning begins.
COUNTED_MATCHES = 1000
_MAX_HITS = 2**31
# The share of the deadline that is for finding and ranking the hits. The rest is for showing them.
_RANKING_SHARE = 0.8
_HITS_NUMBER_AND_SCORE = attrgetter("number", "score")
_BEST_ONLY = RankOptions()
_WITH_TOTAL = RankOptions(ALL_MATCHES)


class _LastResults(local):
    """This thread's last results, so that `document` can refuse numbers from an older version."""

    results: tuple[int, Sequence[tuple[int, float]]] = 0, ()  # the version; numbers and scores


class Index:
    """Made by `open_index`. Threads may share it.

    `match` is `all` words, `any`, or `auto`: all, then pages with some where few have all.
    `ranking` is `web` for words and meaning, `lexical` for words alone, or `bm25` for plain BM25.
    """

    def __init__(self, reloader: Reloader) -> None:
        self._reloader = reloader
        self._reader: Reader | None = None
        self._last = _LastResults()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __len__(self) -> int:
        """The number of documents, any that are taken down included. Copies count as one."""
        return self._snapshot().distinct

    @property
    def version(self) -> int:
        return self._reloader.snapshot().number

    def seen_by(self, reader: "Reader") -> Self:
        """This index as if it had only the pages that the reader may read. Don't close it."""
        seen = object.__new__(type(self))  # several times as quick as `copy`
        vars(seen).update(vars(self), _reader=reader)
        return seen

    def access_mask(self) -> AccessMask | None:
        """What the current version hides from the reader; None for the operator."""
        if self._reader is None or self._reader.is_operator:
            return None
        return self._reloader.snapshot().mask_for(self._reader)

    def hides_everything(self) -> bool:
        """Whether there are pages, but the reader may read none of them."""
        snapshot = self._snapshot()
        return snapshot.is_masked and not snapshot.live

    def count_visible(self) -> int:
        """`len`, less the documents that are taken down or have expired.

        If some shard of a cluster doesn't answer, it is `len`.
        """
        return self._count(facets=False).total

    def count_pages(self) -> PageCounts:
        """`count_visible`, and the same for each source and host, if every shard answers."""
        return self._count(facets=True)

    def _count(self, *, facets: bool) -> PageCounts:
        snapshot = self._snapshot()
        planner = snapshot.planner("bm25")
        plan = planner.plan(EVERYTHING)
        request = ShardRequest(
            plan, planner.ranking, 0, ALL_MATCHES, facets=facets, collapse=Collapse(plan)
        )
        reply = snapshot.shards.candidates(request)
        if not reply.total_is_exact:
            return PageCounts(snapshot.distinct, {}, {})
        counts = merge_facets([reply.facets or {}])
        return PageCounts(reply.total, counts["source"], counts["site"])

    def load(self) -> None:
        """Map the files and load the model now, and not at the first query. It may find damage."""
        snapshot = self._snapshot()
        snapshot.shards.load()
        if snapshot.model:
            from indexlib.search.query_vectors import query_embedder  # imports NumPy

            query_embedder(snapshot.model).load()

    def close(self) -> None:
        """Release the open version, so that retention may delete it."""
        self._reloader.close()

    def search(
        self,
        query: str,
        k: int = 10,
        offset: int = 0,
        match: str = "auto",
        ranking: str = "web",
        *,
        sort: str = "relevance",
        prefix: bool = False,
        as_typed: bool = False,
        exact_total: bool = False,
        facets: bool = False,
        per_site: int | None = None,
        explain: bool = False,
        context: Context | None = None,
        deadline: float | None = None,
        coverage: float = 1.0,
    ) -> Answer:
        """Hits `offset` to `offset + k`, with titles and snippets.

        `sort` may be `date` or `changed`, for the latest first. A blank query then lists all pages.

        With `prefix`, the last word may be unfinished. Misspelt words are corrected unless
        `as_typed`.

        `per_site` caps each site's hits. After `deadline` seconds, what was found by then is the
        answer, which is marked `timed_out`. A `coverage` below 1 searches only about that share,
        the best segments first.
        """
        check_keywords(locals())
        started = monotonic()
        wanted = min(k, _MAX_HITS) + min(offset, _MAX_HITS)
        counted = ALL_MATCHES if exact_total else max(COUNTED_MATCHES, wanted) + 1
        options = RankOptions(counted, facets, per_site, coverage)
        snapshot = self._snapshot()
        version, seconds = snapshot.number, inf if deadline is None else deadline
        most = min(wanted, snapshot.live)
        search = Search(snapshot, match, ranking, most, options, context, prefix, as_typed, sort)
        try:
            with until(started + _RANKING_SHARE * seconds):
                coordinator, passes, corrected, suggestion, pinned = search.rank(query)
        except OutOfTimeError:
            nothing = Answer(query, 0, False, False, None, version, 0.0, _ms_since(started), [])
            return nothing._replace(facets=merge_facets([]) if facets else None, timed_out=True)
        total, is_exact, searched, timed_out = 0, True, snapshot.live, False
        for each in passes:
            total += each.reply.total
            is_exact &= each.reply.total_is_exact
            searched = min(searched, each.reply.searched)
            timed_out |= each.reply.timed_out
        # How far a count overshoots depends on where the pages lie, hidden ones among them.
        if total >= counted and not facets and sort == "relevance":
            total, is_exact = max(COUNTED_MATCHES, wanted + 1), False
        fetcher = HitFetcher(snapshot.shards, coordinator, typed_names(corrected or query), pinned)
        # Hits get their share of the time even if ranking overran, as when a shard was silent.
        with until(max(started + seconds, monotonic() + (1 - _RANKING_SHARE) * seconds)):
            hits = fetcher.hits(passes, offset, wanted, explain)
        if snapshot.is_masked:
            hits = [hit._replace(number=_opaque_number(hit.id)) for hit in hits]
        self._remember(snapshot, [*map(_HITS_NUMBER_AND_SCORE, hits)])
        answer = Answer(
            query,
            total,
            is_exact,
            coordinator.is_relaxed,
            suggestion,
            version,
            searched / snapshot.live if snapshot.live else 1.0,
            _ms_since(started),
            hits,
            merge_facets(each.reply.facets or {} for each in passes) if facets else None,
            None,
            timed_out or fetcher.timed_out,
            coordinator.reading.notes,
            corrected,
        )
        if not explain:
            return answer
        is_operator = self._reader is None or self._reader.is_operator
        return with_plan(answer, [each.request.plan for each in passes], is_operator=is_operator)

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

    def cost(self, query: str, match: str = "auto", *, deadline: float | None = None) -> int:
        """The planner's estimate of the postings that a search would read, were nothing pruned.

        It is 2**63 if planning alone takes more than `deadline` seconds.
        """
        snapshot = self._snapshot()
        try:
            with within(deadline):
                return Coordinator(snapshot, query, match, "web").plan().cost
        except OutOfTimeError:
            return ALL_MATCHES

    def complete(
        self,
        prefix: str,
        k: int = 8,
        *,
        context: Context | None = None,
        deadline: float | None = None,
    ) -> list[str]:
        """Queries that start with `prefix` and have hits; those found within `deadline` seconds.

        Only the `hidden_sites` of a `context` matter.
        """
        snapshot = self._snapshot()
        with within(deadline):
            return completions(Probe(snapshot, context), prefix, checked_count("k", k))

    def document(self, number: int) -> Document:
        """The document with this number. Raises KeyError if there is none, or it is taken down.

        Numbers hold within one version. Raises UsageError for a number from this thread's last
        search, if a new version has been loaded since.
        """
        snapshot, (version, numbered) = self._snapshot(), self._last.results
        if version != snapshot.number and number in dict(numbered):
            raise UsageError(
                f"the number {number} is from version {version}, and the index has moved on. "
                "Search again, or open the index with a `version`."
            )
        if 0 <= number < 2**32 and (document := snapshot.shards.document(number)):
            return document
        raise KeyError(f"no document has the number {number} in this version")

    def find(self, id_or_url: str) -> Document | None:
        """The document with this id or URL, or None."""
        snapshot = self._snapshot()
        name = id_or_url.encode(errors="replace").decode()
        found = find_page(snapshot.shards, name)
        if found and snapshot.is_masked:
            return found._replace(number=_opaque_number(found.id))
        return found

    def _snapshot(self) -> Snapshot:
        snapshot = self._reloader.snapshot()
        return snapshot if self._reader is None else snapshot.seen_by(self._reader)

    def _top(
        self, query: str, k: int, match: str, ranking: str, options: RankOptions
    ) -> tuple[list[tuple[int, float]], int]:
        snapshot = self._snapshot()
        k = checked_count("k", k)
        passes = Search(snapshot, match, ranking, k, options).rank(query, suggests=False).passes
        best: list[tuple[int, float]] = []
        total = 0
        for each in passes:
            best += each.scored(each.ranked)
            total += each.reply.total
        del best[k:]
        self._remember(snapshot, best)
        return best, total

    def _remember(self, snapshot: Snapshot, numbered: list[tuple[int, float]]) -> None:
        self._last.results = snapshot.number, numbered


def checked_count(name: str, value: int, least: int = 0) -> int:
    """`value`, capped at what the kernels take. Raises UsageError unless it is an int in range."""
    if not isinstance(value, int) or value < least:
        raise UsageError(f"{name} is {value!r}; give a whole number from {least} up.")
    return min(value, _MAX_HITS)


def _opaque_number(document_id: str) -> int:
    """Stands in for a document's number, whose gaps would count the hidden documents."""
    return document_key(document_id) % 2**31


def _ms_since(started: float) -> float:
    return round((monotonic() - started) * 1e6) / 1000
