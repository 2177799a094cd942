"""The interface between a coordinator and its shards, in this process or on a cluster."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from math import inf
from operator import itemgetter
from typing import NamedTuple, Protocol

from indexlib.query.plan import Plan
from indexlib.query.planner import Frequencies
from indexlib.query.tree import Node, Phrase, Word
from indexlib.ranking.bm25f import Ranking
from indexlib.ranking.rerank import Candidate, Pair
from indexlib.search.facets import Facets
from indexlib.search.results import Document, Hit
from indexlib.search.sections import NO_FOCUS, Focus, Place
from indexlib.sources.mask import AccessMask
from indexlib.takedowns.log import Takedowns
from indexlib.versions.manifest import Manifest, SegmentEntry

# What to highlight, and how much it matters in choosing a snippet.
Mark = tuple[Word | Phrase, float]

ALL_MATCHES = 2**63


class Collapse(NamedTuple):
    """The query that copies compete in. A request may ask for only some of its results."""

    plan: Plan
    shown: Node | None = None  # what the results before these match; their groups don't recur


class ShardRequest(NamedTuple):
    """The argument of `Shards.candidates`."""

    plan: Plan
    ranking: Ranking
    k: int
    count_up_to: int  # no pruning before this many matches; ALL_MATCHES for an exact total
    rerank_depth: int = 0  # how many of the best need their signals
    pairs: Sequence[Pair] = ()
    boosts: Sequence[tuple[Node, float]] = ()
    facets: bool = False
    coverage: float = 1.0  # the share of documents to search, the best segments first
    least_score: float = -inf  # lower scores are known not to matter
    collapse: Collapse | None = None  # without it, each copy of a page is a match of its own
    order: int = 0  # see `Order` in kernels/collector.hpp


class ShardReply(NamedTuple):
    """The best candidates, best first, and what was counted on the way."""

    best: list[Candidate]
    total: int
    total_is_exact: bool
    searched: int  # live documents
    signals: bytes  # of the first `rerank_depth` in `best`; see ranking/rerank.py
    facets: Facets | None
    timed_out: bool = False  # any of the above may then be incomplete


NOTHING_IN_TIME = ShardReply([], 0, False, 0, b"", None, timed_out=True)


class NeighbourRequest(NamedTuple):
    """The argument of `Shards.neighbours`."""

    vector: bytes  # the query's, in int8
    pages: int  # how many are wanted
    constraints: Node
    fields: int  # that a bare word of the constraints is sought in
    also: Sequence[int]  # documents whose nearest passage is wanted, however far it is


# A page's copies by their numbers, each with its similarity to the query.
Neighbour = dict[int, float]


def nearest_of(found: Iterable[Neighbour], pages: int) -> list[Neighbour]:
    """The nearest `pages`, in order, and any others that tie with the last."""
    ranked = sorted([(max(page.values()), page) for page in found], key=itemgetter(0), reverse=True)
    return [page for best, page in ranked if len(ranked) < pages or best >= ranked[pages - 1][0]]


class PassageMatch(NamedTuple):
    """A document's nearest passages."""

    similarities: Sequence[float]  # the nearest first; the last is repeated if there are too few
    vector: bytes  # of the nearest


class NeighbourReply(NamedTuple):
    """The pages that are nearest to a query in meaning, the nearest first."""

    nearest: list[Neighbour]  # whatever the constraints
    allowed: list[Neighbour]  # among those that meet them
    matches: dict[int, PassageMatch]  # of those, and of the documents in `also` that have vectors


class Survey(NamedTuple):
    """What an access mask does to some segments."""

    entries: dict[int, SegmentEntry]  # what is left of each that it changes, by first number
    hidden_pagerank: float  # each group of duplicates counted once
    hides_sourceless: bool  # the build took those documents for public
    is_whole: bool = True  # False if a shard didn't answer


class Shards(Protocol):
    """Some or all of the documents of one index version, less those taken down.

    Past the thread's deadline, `candidates` gives what it has, and other queries raise
    OutOfTimeError.
    """

    def load(self) -> None:
        """Open the files now, and so find any that can't be used, instead of at the first query."""

    def hide(self, takedowns: Takedowns) -> None:
        """Replace the takedowns."""

    def survey(self, mask: AccessMask) -> Survey:
        """What the mask would hide."""

    def masked(self, mask: AccessMask, manifest: Manifest) -> "Shards":
        """These shards for one kind of reader. They share no cache, and follow the takedowns.

        `manifest` has the statistics from the survey.
        """

    def frequencies(self, forms: list[str]) -> Frequencies: ...

    def pages(self, forms: list[str]) -> dict[str, int]:
        """For each word, the highest of its `frequencies`."""

    def candidates(self, request: ShardRequest) -> ShardReply: ...

    def neighbours(self, request: NeighbourRequest) -> NeighbourReply: ...

    def places(self, vector: bytes, numbers: list[int]) -> dict[int, list[Place]]:
        """Each document's nearest passages, with their similarities, the nearest first."""

    def hits(
        self,
        numbers: list[int],
        scores: Mapping[int, float],
        marks: Sequence[Mark],
        focus: Focus = NO_FOCUS,
    ) -> list[Hit]:
        """In the order given, less any that can no longer be shown."""

    def weighted_hits(self, plan: Plan, ranking: Ranking, number: int) -> list[list[float]]:
        """For each term and field, what the document's hits add to BM25F's x."""

    def boosted(self, boosts: Sequence[Node], numbers: list[int]) -> list[list[bool]]:
        """For each document, whether it matches each of the filters."""

    def sites(self, numbers: list[int]) -> list[str]: ...

    def document(self, number: int) -> Document | None: ...

    def find(self, name: str) -> Document | None:
        """By id or URL."""

    def completions(self, prefix: str, limit: int) -> list[tuple[str, float]]:
        """Common words that start so, with their estimated counts, the commonest first."""

    def near_spellings(
        self, form: str, edits: int, is_prefix: bool, limit: int
    ) -> list[tuple[str, float]]:
        """Likewise, those within `edits` of `form`, or with `is_prefix`, whose start is."""

    def spellings(self, numbers: list[int], folded: str, may_go_on: bool) -> Counter[str]:
        """How these documents spell a word, or any that starts so, in text that they may show."""

    def close(self) -> None: ...
