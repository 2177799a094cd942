"""Shards that are searched in this process."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import accumulate
from threading import Lock
from typing import TYPE_CHECKING, Self
from weakref import WeakSet

from indexlib.errors import DamagedError, OutOfTimeError
from indexlib.kernels import _native
from indexlib.query import deadline
from indexlib.query.plan import INTERSECT, Plan
from indexlib.query.planner import Frequencies
from indexlib.query.tree import Node
from indexlib.ranking.bm25f import Ranking
from indexlib.search.facets import Facets, merge_facets, tally_facets
from indexlib.search.results import Document, Hit
from indexlib.search.sections import NO_FOCUS, Focus, Place
from indexlib.search.shard.binder import Binder, bound_phrase
from indexlib.search.shard.copies import Copies
from indexlib.search.shard.documents import DocumentReader
from indexlib.search.shard.restricted import HiddenDocuments, Restricted
from indexlib.search.shard.segments import OpenSegment, best_first, open_segments
from indexlib.search.shard_interface import (
    ALL_MATCHES,
    NOTHING_IN_TIME,
    Collapse,
    Mark,
    NeighbourReply,
    NeighbourRequest,
    ShardReply,
    ShardRequest,
    Survey,
)
from indexlib.segment import NAME_MARK
from indexlib.sources.mask import LOCAL_FILES, AccessMask
from indexlib.takedowns.log import Takedowns
from indexlib.text.stemming import language_tag
from indexlib.versions.manifest import Manifest
from indexlib.versions.opening import Version

if TYPE_CHECKING:
    from indexlib.search.shard.neighbours import NeighbourFinder

DEFAULT_CACHE_BYTES = 64 << 20
_PREFIXES_KEPT = 1024
# The share of the time left that is for choosing among copies. The rest is for the search.
_COPIES_SHARE = 0.75


class LocalShards:
    """Some segments of one version. It implements `Shards`, and threads may share it."""

    def __init__(self, segments: Sequence[OpenSegment], cache_bytes: int) -> None:
        self._segments = segments
        self._takedowns: Takedowns | None = None
        self._masked: WeakSet[LocalShards] = WeakSet()
        self._hiding = Lock()
        self._cache_bytes = cache_bytes
        self._restricted = Restricted(self._segments)
        self._mask = HiddenDocuments(self._restricted, None)
        self._last_weights: tuple[Ranking, _native.Weights] | None = None
        self.live = sum(segment.entry.live for segment in self._segments)
        self.has_copies = any(segment.entry.copies for segment in self._segments)

    @classmethod
    def open(
        cls,
        version: Version,
        shards: Collection[int] | None = None,
        cache_bytes: int = DEFAULT_CACHE_BYTES,
    ) -> Self:
        """The segments of `shards`, or of all, as the operator sees them."""
        return cls(open_segments(version, shards), cache_bytes)

    @cached_property
    def binder(self) -> Binder:
        languages = {code for segment in self._segments for code in segment.entry.languages}
        return Binder(self._segments, sorted({0, *map(language_tag, languages)}), self._cache_bytes)

    @cached_property
    def _copies(self) -> Copies:
        return Copies(self.binder, self._segments)

    @cached_property
    def _neighbours(self) -> "NeighbourFinder":
        from indexlib.search.shard.neighbours import NeighbourFinder  # imports NumPy

        return NeighbourFinder(self.binder, self._segments)

    @cached_property
    def _reader(self) -> DocumentReader:
        return DocumentReader(self.binder.native, self._segments)

    @cached_property
    def _completions(self) -> Callable[[str, int], list[tuple[str, float]]]:
        return lru_cache(_PREFIXES_KEPT)(self.binder.native.completions)

    @property
    def hidden(self) -> _native.DocumentSet | None:
        """The documents that are taken down, or have expired."""
        return self._mask.now(self.binder.native)

    def load(self) -> None:
        _ = self.binder
        if any(segment.entry.vectors for segment in self._segments):
            with suppress(DamagedError):  # words still answer, and a search by meaning says why
                self._neighbours.load()

    def hide(self, takedowns: Takedowns) -> None:
        named = self._named(takedowns.exact, takedowns.prefixes) if takedowns else None
        with self._hiding:
            self._mask, self._takedowns = HiddenDocuments(self._restricted, named), takedowns
            for masked in self._masked:
                masked.hide(takedowns)

    def survey(self, mask: AccessMask) -> Survey:
        if not self._may_hide(mask):
            return Survey({}, 0.0, False)
        from indexlib.search.shard import masking  # imports NumPy

        return masking.survey(self.binder.native, self._segments, mask)

    def masked(self, mask: AccessMask, manifest: Manifest | None = None) -> Self:
        from indexlib.search.shard import masking

        segments = masking.masked_segments(self.binder.native, self._segments, mask)
        masked = type(self)(best_first(segments), self._cache_bytes)
        with self._hiding:
            if self._takedowns is not None:
                masked.hide(self._takedowns)
            self._masked.add(masked)
        return masked

    def frequencies(self, forms: list[str]) -> Frequencies:
        return self.binder.words.frequencies(forms)

    def pages(self, forms: list[str]) -> dict[str, int]:
        return self.binder.words.pages(forms)

    def candidates(self, request: ShardRequest) -> ShardReply:
        plan, hidden = request.plan, self.hidden
        # An intersection counts as it goes. Other joins prune, so a separate count is faster.
        counts_apart = request.facets or (
            request.count_up_to == ALL_MATCHES and (plan.join != INTERSECT or plan.required == 1)
        )
        try:
            try:
                left_out = self._left_out(request, hidden)
            except OutOfTimeError:
                return self._search_preferred_copies(request, hidden)
            reply = self._search(request, left_out, 0 if counts_apart else request.count_up_to)
        except OutOfTimeError:
            return NOTHING_IN_TIME
        if not counts_apart or reply.searched != self.live:
            return reply
        try:
            reply = reply._replace(total=self._count(plan, left_out), total_is_exact=True)
            return reply._replace(facets=self._facets(request, hidden) if request.facets else None)
        except OutOfTimeError:
            return reply._replace(timed_out=True)

    def neighbours(self, request: NeighbourRequest) -> NeighbourReply:
        return self._neighbours.neighbours(request, self.hidden)

    def places(self, vector: bytes, numbers: list[int]) -> dict[int, list[Place]]:
        return self._neighbours.places(vector, numbers, self.hidden)

    def hits(
        self,
        numbers: list[int],
        scores: Mapping[int, float],
        marks: Sequence[Mark],
        focus: Focus = NO_FOCUS,
    ) -> list[Hit]:
        bound = [(bound_phrase(self.binder.words, leaf), weight) for leaf, weight in marks]
        return self._reader.hits(numbers, scores, bound, focus, self.hidden)

    def document(self, number: int) -> Document | None:
        return self._reader.document(number, self.hidden)

    def find(self, name: str) -> Document | None:
        numbers = self.binder.native.numbers(self._named([name], []), self.hidden)
        documents = [document for number in numbers if (document := self.document(number))]
        return min(documents, key=lambda found: (found.id != name, found.id), default=None)

    def weighted_hits(self, plan: Plan, ranking: Ranking, number: int) -> list[list[float]]:
        terms = self.binder.terms(plan.terms)
        return self.binder.native.weighted_frequencies(self._native_weights(ranking), terms, number)

    def boosted(self, boosts: Sequence[Node], numbers: list[int]) -> list[list[bool]]:
        sets = [self.binder.matches(node, 0) for node in boosts]
        # Hiding a set leaves just the documents that are outside it.
        outside = [{row.number for row in self.binder.native.rows(numbers, set_)} for set_ in sets]
        return [[number not in others for others in outside] for number in numbers]

    def sites(self, numbers: list[int]) -> list[str]:
        rows = deadline.checked(self.binder.native.rows(numbers, None))
        return [self._segments[row.segment].profiles[row.profile]["site"] for row in rows]

    def completions(self, prefix: str, limit: int) -> list[tuple[str, float]]:
        return self._completions(prefix, limit)

    def near_spellings(
        self, form: str, edits: int, is_prefix: bool, limit: int
    ) -> list[tuple[str, float]]:
        return self.binder.native.near_spellings(form, edits, is_prefix, limit)

    def spellings(self, numbers: list[int], folded: str, may_go_on: bool) -> Counter[str]:
        return self._reader.spellings(numbers, folded, may_go_on, self.hidden)

    def close(self) -> None:
        """The files are unmapped once the last search that uses them has ended."""

    def _may_hide(self, mask: AccessMask) -> bool:
        """A quick test, which is False for the usual index with no private page."""
        profiles = (profile for segment in self._segments for profile in segment.profiles)
        return (
            mask.hides_outside_folders
            or any(is_hidden for _, is_hidden in mask.folders)
            or any(mask.hides_source(each["source"], bool(each["is_private"])) for each in profiles)
            or self.binder.native.count(self._named([], [LOCAL_FILES]), None) > 0
        )

    def _left_out(
        self, request: ShardRequest, hidden: _native.DocumentSet | None
    ) -> _native.DocumentSet | None:
        """The hidden documents, and the copies that a better one stands for in this request."""
        if not (self.has_copies and request.collapse):
            return hidden
        segments = self._best_segments(request.coverage)
        collapse, boosts = request.collapse, request.boosts
        with deadline.share_of_time_left(_COPIES_SHARE):
            return self._copies.hide_all_but_best(collapse, boosts, hidden, segments)

    def _search_preferred_copies(
        self, request: ShardRequest, hidden: _native.DocumentSet | None
    ) -> ShardReply:
        """A partial reply, for when there was no time to choose among copies for this query."""
        # After an earlier request of the query, it could repeat a result as another copy.
        if request.collapse != Collapse(request.plan):
            return NOTHING_IN_TIME
        segments = self._best_segments(request.coverage)
        left_out = self._copies.hide_all_but_preferred(hidden, segments)
        reply = self._search(request, left_out, 0)
        return reply._replace(total_is_exact=False, timed_out=True)

    def _search(
        self, request: ShardRequest, hidden: _native.DocumentSet | None, count_up_to: int
    ) -> ShardReply:
        plan, binder = request.plan, self.binder
        condition, boosts = plan.condition, request.boosts
        found = binder.native.search(
            weights=self._native_weights(request.ranking),
            join=plan.join,
            terms=binder.terms(plan.terms),
            required=plan.required,
            condition=condition and binder.condition(condition, plan.fields),
            boosts=[(binder.matches(node, 0), score) for node, score in boosts] if boosts else (),
            hidden=hidden,
            k=request.k,
            count_up_to=count_up_to,
            least_score=request.least_score,
            segments=self._best_segments(request.coverage),
            rerank_depth=request.rerank_depth,
            pairs=request.pairs,
            order=request.order,
        )
        return tuple.__new__(ShardReply, found)  # `_make` takes three times as long

    def _native_weights(self, ranking: Ranking) -> _native.Weights:
        last = self._last_weights
        if last is None or last[0] is not ranking:
            last = self._last_weights = ranking, _native.Weights(ranking.weights.k1, ranking.fields)
        return last[1]

    def _facets(self, request: ShardRequest, hidden: _native.DocumentSet | None) -> Facets:
        if not (self.has_copies and request.collapse):
            return self._document_facets(request.plan, hidden)
        singles = self._document_facets(request.plan, self.binder.native.with_grouped(hidden))
        return merge_facets([singles, self._copies.facets(request.collapse, hidden)])

    def _document_facets(self, plan: Plan, hidden: _native.DocumentSet | None) -> Facets:
        matches = self.binder.matches(plan.tree, plan.fields)
        counts = self.binder.native.count_profiles(matches, hidden)
        return tally_facets([segment.profiles for segment in self._segments], counts)

    def _named(self, names: Collection[str], prefixes: Collection[str]) -> _native.DocumentSet:
        keys, starts = ([NAME_MARK + name for name in given] for given in (names, prefixes))
        return self.binder.native.with_property(keys, starts)

    def _best_segments(self, coverage: float) -> int:
        """The fewest segments that hold this share of the documents."""
        if coverage >= 1:
            return len(self._segments)
        held = accumulate(segment.entry.live for segment in self._segments)
        return 1 + sum(count < coverage * self.live for count in held)

    def _count(self, plan: Plan, hidden: _native.DocumentSet | None) -> int:
        if len(plan.terms) == 1 and plan.condition is None and hidden is None:
            form, fields, _ = plan.terms[0]
            if fields.bit_count() == 1:
                return self.binder.words.word(form).live_documents[fields.bit_length() - 1]
        return self.binder.native.count(self.binder.matches(plan.tree, plan.fields), hidden)
