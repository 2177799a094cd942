"""One index version, ready to be searched."""

from collections.abc import Callable

from indexlib.clicks.popularity import Popularity
from indexlib.errors import TooNewError, TooOldError, UsageError
from indexlib.query.planner import Planner
from indexlib.ranking.bm25f import plain_ranking, web_ranking
from indexlib.ranking.weights import Weights
from indexlib.search.shard.local import LocalShards
from indexlib.search.shards import Shards
from indexlib.search.shortcut import Shortcut
from indexlib.takedowns.log import Takedowns
from indexlib.text import ANALYZER_VERSION
from indexlib.versions.opening import Version

RANKINGS = ("web", "bm25")


class Snapshot:
    """A query uses one snapshot from start to end, so it sees one version on all shards."""

    def __init__(self, version: Version, open_shards: Callable[[Version], Shards]) -> None:
        manifest = version.manifest
        _refuse_other_analyzer(int(manifest.analyzer))
        self.version = version
        self.live = manifest.live
        self.distinct = manifest.distinct
        self.clicks = manifest.popularity and Popularity.from_bytes(
            version.path(manifest.popularity).read_bytes()
        )
        self.shards = open_shards(version)
        self.shortcut: Shortcut | None = None
        self._planners: dict[str, Planner] = {}

    def use_weights(self, weights: Weights) -> None:
        segments = self.version.manifest.segments
        lengths = [sum(column) for column in zip(*(c.lengths for c in segments), strict=True)]
        languages = sorted({code for segment in segments for code in segment.languages if code})
        rankings = web_ranking(weights, self.live, lengths), plain_ranking(self.live, lengths)
        self._planners = {
            name: Planner(ranking, self.live, languages, self.shards.frequencies)
            for name, ranking in zip(RANKINGS, rankings, strict=True)
        }
        if isinstance(self.shards, LocalShards) and not self.shards.has_copies:
            self.shortcut = Shortcut(self.shards, self._planners["bm25"])

    def hide(self, takedowns: Takedowns) -> None:
        self.shards.hide(takedowns.in_version(self.version.manifest.label))

    def planner(self, ranking: str) -> Planner:
        if planner := self._planners.get(ranking):
            return planner
        raise UsageError(f"ranking is {ranking!r}; choose from {', '.join(RANKINGS)}.")

    def close(self) -> None:
        self.shards.close()
        self.version.close()


def _refuse_other_analyzer(analyzer: int) -> None:
    if analyzer > ANALYZER_VERSION:
        raise TooNewError("the index was built by a later release. Upgrade Freshdex.")
    if analyzer < ANALYZER_VERSION:
        raise TooOldError("the index was built by an earlier release. Run `freshdex build`.")
