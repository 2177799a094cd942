"""One index version, ready to be searched."""

from collections.abc import Callable

from indexlib.clicks.popularity import Popularity
from indexlib.errors import TooNewError, TooOldError, UsageError
from indexlib.query.planner import QueryPlanner
from indexlib.ranking.bm25f import Ranking, plain_ranking, web_ranking
from indexlib.ranking.weights import Weights
from indexlib.search.shard_interface import Shards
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
        self._languages = sorted(
            {code for entry in manifest.segments for code in entry.languages if code}
        )
        self._rankings: dict[str, Ranking] = {}

    def use_weights(self, weights: Weights) -> None:
        """Rank later queries with these weights."""
        segments = self.version.manifest.segments
        lengths = [sum(column) for column in zip(*(c.lengths for c in segments), strict=True)]
        rankings = web_ranking(weights, self.live, lengths), plain_ranking(self.live, lengths)
        self._rankings = dict(zip(RANKINGS, rankings, strict=True))

    def hide(self, takedowns: Takedowns) -> None:
        self.shards.hide(takedowns.in_version(self.version.manifest.label))

    def ranking(self, name: str) -> Ranking:
        if ranking := self._rankings.get(name):
            return ranking
        raise UsageError(f"ranking is {name!r}; choose from {', '.join(RANKINGS)}.")

    def planner(self, ranking: Ranking) -> QueryPlanner:
        return QueryPlanner(ranking, self.live, self._languages, self.shards.frequencies)

    def close(self) -> None:
        self.shards.close()
        self.version.close()


def _refuse_other_analyzer(analyzer: int) -> None:
    if analyzer > ANALYZER_VERSION:
        raise TooNewError("the index was built by a later release. Upgrade Freshdex.")
    if analyzer < ANALYZER_VERSION:
        raise TooOldError("the index was built by an earlier release. Run `freshdex build`.")
