"""One index version, ready to be searched."""

from collections.abc import Callable, Hashable
from copy import copy
from itertools import accumulate
from threading import Lock
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakValueDictionary

from cachetools import LRUCache

from indexlib.clicks.popularity import Popularity
from indexlib.errors import TooNewError, UsageError
from indexlib.query.planner import QueryPlanner
from indexlib.query.synonyms import Synonyms
from indexlib.ranking.bm25f import Ranking, plain_ranking, prose_ranking, web_ranking
from indexlib.ranking.pins import Pins
from indexlib.ranking.weights import Weights
from indexlib.search.lookup import ShardLookup
from indexlib.search.shard_interface import Shards, Survey
from indexlib.sources.mask import MASKS_KEPT, AccessMask
from indexlib.takedowns.log import Takedowns
from indexlib.text import ANALYZER_VERSION
from indexlib.versions.manifest import Manifest
from indexlib.versions.opening import Version

if TYPE_CHECKING:
    from indexlib.sources.access import Reader

Planner = QueryPlanner[Ranking]

RANKINGS = ("web", "lexical", "bm25")
_LEAST_PAGERANK = 1e-6  # about the rounding error of a sum of stored ranks


class Tuning(NamedTuple):
    """What `ranking.toml` says, ready for searching."""

    weights: Weights
    synonyms: Synonyms
    pins: Pins


class Snapshot:
    """A query uses one snapshot from start to end, so it sees one version on all shards.

    It is the operator's unless it came from `seen_by`. Then `is_masked` says if pages are hidden.
    """

    def __init__(self, version: Version, open_shards: Callable[[Version], Shards]) -> None:
        manifest = version.manifest
        if int(manifest.analyzer) > ANALYZER_VERSION:
            raise TooNewError("the index was built by a later release. Upgrade Freshdex.")
        self.version, self.number = version, manifest.version
        self.clicks = manifest.popularity and Popularity.from_bytes(
            version.path(manifest.popularity).read_bytes()
        )
        self.shards = open_shards(version)
        self.is_masked = False
        self._use_statistics(manifest)
        self._tuning = Tuning(Weights(), Synonyms(), {})
        self._planners: dict[str, Planner] = {}
        # By the rules and the reader's groups. None stands for this snapshot itself.
        self._by_reader: LRUCache[Hashable, Snapshot | None] = LRUCache(MASKS_KEPT)
        self._by_mask: WeakValueDictionary[AccessMask, Snapshot] = WeakValueDictionary()
        self._lock = Lock()

    def mask_for(self, reader: "Reader") -> AccessMask:
        return reader.mask(self.version.manifest.access, self.version.manifest.restricted_sources)

    def seen_by(self, reader: "Reader") -> "Snapshot":
        """This version as if it had only the pages that the reader may read."""
        if reader.is_operator:
            return self
        key = reader.rules, reader.groups & reader.rules.groups
        with self._lock:
            if key in self._by_reader:
                return self._by_reader[key] or self
        mask = self.mask_for(reader)
        seen, is_whole = self._by_mask.get(mask), True
        if seen is None:
            survey = self.shards.survey(mask)
            is_whole = survey.is_whole
            seen = self._masked(mask, survey) if survey.entries or not is_whole else None
        with self._lock:
            if seen:
                seen.tune(self._tuning)
            if is_whole:
                self._by_reader[key] = seen
                if seen:
                    self._by_mask[mask] = seen
        return seen or self

    def tune(self, tuning: Tuning) -> None:
        """Use these weights, synonyms and pins for later queries."""
        weights, live, lengths = tuning.weights, self.live, self._lengths
        web, plain, prose = (
            QueryPlanner(ranking, live, self.languages, self.shards.frequencies)
            for ranking in (
                web_ranking(weights, live, lengths),
                plain_ranking(live, lengths),
                prose_ranking(weights, live, lengths),
            )
        )
        with self._lock:
            self._tuning, self.synonyms, self.pins = tuning, tuning.synonyms, tuning.pins
            self._planners = dict(zip(RANKINGS, (web, web, plain), strict=True))
            self.prose_planner = prose
            for masked in self._by_mask.values():
                masked.tune(tuning)

    def hide(self, takedowns: Takedowns) -> None:
        self.shards.hide(takedowns.in_version(self.version.manifest.label))

    def planner(self, ranking: str) -> Planner:
        if planner := self._planners.get(ranking):
            return planner
        raise UsageError(f"ranking is {ranking!r}; choose from {', '.join(RANKINGS)}.")

    def close(self) -> None:
        self.shards.close()
        self.version.close()

    def _use_statistics(self, manifest: Manifest) -> None:
        segments = manifest.segments
        self.live, self.distinct = manifest.live, manifest.distinct
        has_vectors = any(entry.vectors and entry.vectors.passages for entry in segments)
        self.model = manifest.model if has_vectors else None
        self._lengths = [sum(column) for column in zip(*(s.lengths for s in segments), strict=True)]
        self.languages = sorted({code for entry in segments for code in entry.languages if code})
        self.lookup = ShardLookup(self.shards, plain_ranking(self.live, self._lengths), self.live)

    def _masked(self, mask: AccessMask, survey: Survey) -> "Snapshot":
        manifest = self.version.manifest
        firsts = accumulate((entry.documents for entry in manifest.segments), initial=0)
        entries = tuple(map(survey.entries.get, firsts, manifest.segments))
        manifest = manifest._replace(segments=entries)
        mask = mask._replace(
            has_anchors=survey.is_whole and not (mask.is_stale or survey.hides_sourceless),
            pagerank_scale=1 / max(1 - survey.hidden_pagerank, _LEAST_PAGERANK),
        )
        masked = copy(self)
        masked.shards, masked.is_masked = self.shards.masked(mask, manifest), bool(survey.entries)
        masked._use_statistics(manifest)
        if not survey.is_whole and (survey.entries or mask.hidden_sources):
            masked.distinct = 0  # unknown; the manifest's count would include hidden pages
        masked._by_reader, masked._by_mask = LRUCache(1), WeakValueDictionary()
        masked._lock = Lock()
        return masked
