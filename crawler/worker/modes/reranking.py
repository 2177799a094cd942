"""Puts the best-linked URLs first in the frontier's queues, by the latest build's PageRank."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from crawler.frontier.contract import Frontier, Step, Task
from crawler.frontier.records import FIRST_UNRANKED
from crawler.worker.modes.slices import BETWEEN_SLICES, in_thread
from indexlib.storage.store import Store
from indexlib.versions.opening import current_name

_LEAST_REST_SECONDS = 60.0
_REST_PER_SECOND_OF_WORK = 20
_FIRST_RANKED = 2
_PRIORITIES_PER_HALVING = 3

Priorities = Callable[[Sequence[Task]], list[int]]


class Reranker:
    """The ranks are read in another thread, and the queues are changed a slice at a time."""

    def __init__(self, frontier: Frontier, worker: str, store: Store) -> None:
        self._frontier = frontier
        self._worker = worker
        self._store = store
        self._ranked_by: str | None = None
        self._slices: Iterator[float] | None = None
        self._began_at = self._due_at = -math.inf

    def tick(self, now: float) -> float:
        """Do a slice, if a new build has made one due. Returns the seconds until the next."""
        if now < self._due_at:
            return self._due_at - now
        if self._slices is None:
            self._began_at = now
        # An outage of the frontier ends the work, which then starts afresh.
        slices, self._slices = self._slices or self._rerank(), None
        if (pause := next(slices, None)) is None:
            pause = max(_LEAST_REST_SECONDS, _REST_PER_SECOND_OF_WORK * (now - self._began_at))
        else:
            self._slices = slices
        self._due_at = now + pause
        return pause

    def rerank_at_once(self) -> None:
        """Without a pause, for when nothing is being fetched yet."""
        if version := self._new_version():
            if priorities := _load_priorities(self._store):
                sum(self._frontier.rerank(priorities))
            self._ranked_by = version

    def _rerank(self) -> Iterator[float]:
        if version := self._new_version():
            if priorities := (yield from in_thread(partial(_load_priorities, self._store))):
                yield from (BETWEEN_SLICES for _ in self._frontier.rerank(priorities))
            self._ranked_by = version

    def _new_version(self) -> str | None:
        """The index's version, if there are queues that it hasn't ordered."""
        version = current_name(self._store)
        is_due = version != self._ranked_by and self._frontier.step(Step(self._worker)).queued > 1
        return version if is_due else None


def _load_priorities(store: Store) -> Priorities | None:
    from indexlib.indexing.graph.ranks import load_ranks  # slow to import

    if (ranks := load_ranks(store)) is None:
        return None
    ranks.pagerank([], estimate=True)  # the first call reads every link

    def priorities(tasks: Sequence[Task]) -> list[int]:
        found = ranks.pagerank([task.url for task in tasks], estimate=True)
        return list(map(_priority, tasks, found.clip(max=1).tolist()))

    return priorities


def _priority(task: Task, rank: float) -> int:
    """Seeds and revisits stay in front, and URLs with no rank stay behind."""
    if rank <= 0 or task.priority < _FIRST_RANKED:
        return task.priority
    return min(_FIRST_RANKED - round(_PRIORITIES_PER_HALVING * math.log2(rank)), FIRST_UNRANKED - 1)
