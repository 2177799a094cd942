"""The searcher on a cluster. It differs from one machine's only where a shard can be missing."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Any

from indexlib.errors import UsageError
from indexlib.search.cluster.query_context import ShardsAwayError, Trip, current_trip
from indexlib.search.cluster.reloader import ClusterFollower
from indexlib.search.index import Index
from indexlib.search.results import Answer, Document

# Health checks ask for a count, and must not wait long for a shard that has stalled.
COUNT_SECONDS = 0.5


class ClusterIndex(Index):
    """An answer says how much was searched. Calls that can't say so raise ShardsAwayError."""

    _follower: ClusterFollower

    def search(self, *arguments: Any, deadline: float | None = None, **options: Any) -> Answer:
        started = monotonic()
        with self._trip(deadline) as trip:
            while True:
                try:
                    answer = super().search(*arguments, deadline=deadline, **options)
                    return answer._replace(
                        took_ms=round((monotonic() - started) * 1000, 3),
                        timed_out=answer.timed_out or trip.timed_out,
                    )
                except ShardsAwayError:
                    # Its hits were ranked, but can't be shown. Each time one more is missing.
                    trip.relied_on.clear()
                    if deadline is not None:
                        deadline = max(trip.ends_at - monotonic(), trip.grace)

    def top(self, *arguments: Any, **options: Any) -> list[tuple[int, float]]:
        with self._whole_trip():
            return super().top(*arguments, **options)

    def top_and_total(self, *arguments: Any, **options: Any) -> tuple[list[tuple[int, float]], int]:
        with self._whole_trip():
            return super().top_and_total(*arguments, **options)

    def count_visible(self) -> int:
        with self._trip(COUNT_SECONDS) as trip:
            count = super().count_visible()
        return len(self) if trip.missing else count

    def cost(self, query: str, match: str = "auto", *, deadline: float | None = None) -> int:
        with self._trip(deadline):
            return super().cost(query, match, deadline=deadline)

    def complete(self, prefix: str, k: int = 8, *, deadline: float | None = None) -> list[str]:
        with self._trip(deadline) as trip:
            while True:
                try:
                    return super().complete(prefix, k, deadline=trip.ends_at - monotonic())
                except ShardsAwayError:
                    trip.relied_on.clear()

    def find(self, id_or_url: str) -> Document | None:
        with self._trip() as trip:
            document = super().find(id_or_url)
        if document is None and trip.missing:
            raise ShardsAwayError(trip.missing)
        return document

    @contextmanager
    def _trip(self, deadline: float | None = None) -> Iterator[Trip]:
        if self._follower.closed.is_set():
            raise UsageError("this index has left its cluster. Open it again.")
        trip = Trip(deadline)
        token = current_trip.set(trip)
        try:
            yield trip
        finally:
            current_trip.reset(token)

    @contextmanager
    def _whole_trip(self) -> Iterator[None]:
        with self._trip() as trip:
            yield
        if trip.missing:
            raise ShardsAwayError(trip.missing)
