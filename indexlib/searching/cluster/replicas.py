"""The replicas of one version's shards, and the choice among them."""

import asyncio
import logging
from collections import defaultdict
from concurrent.futures import Future
from random import random
from time import monotonic
from typing import Any

from indexlib.errors import DamagedError
from indexlib.searching.cluster.actor import Hidden, Outcome, Question
from indexlib.searching.cluster.workers import Network, Worker

# A second replica is asked too once the first has taken this many times the usual time.
SLOW_FACTOR = 4
LEAST_SLOW_SECONDS = 0.05

logger = logging.getLogger(__name__)


class Replica:
    """One actor. `task` is the Dask future that made it, and that keeps it alive."""

    def __init__(self, worker: Worker, task: Any) -> None:
        self.worker = worker
        self.task = task
        self.was_loaded = False
        self.is_broken = False
        self._hidden = Hidden()

    @property
    def is_ready(self) -> bool:
        is_loaded = self.task.status == "finished" and not self.is_broken
        return is_loaded and self.worker.is_up and self.worker.has_answered

    async def ask(self, question: Question, hidden: Hidden) -> Outcome | None:
        """None if another replica should be asked."""
        # Takedowns ride on the questions, so no replica, however new, answers without them.
        if hidden.reading > self._hidden.reading:
            question = question._replace(hidden=hidden)
        try:
            outcome = await self.worker.ask(self.task.key, question)
        except KeyError:
            self.is_broken = True
            return None
        if outcome and isinstance(outcome.error, DamagedError | OSError):
            logger.warning("a replica on worker %s failed: %s", self.worker.address, outcome.error)
            self.is_broken = True
            return None
        if outcome and not outcome.error:
            self._hidden = max(self._hidden, hidden)
        return outcome


class Replicas:
    """The keeper replaces the lists in `by_shard`, and never changes one in place."""

    def __init__(self, network: Network, shards: list[int]) -> None:
        self.by_shard: dict[int, list[Replica]] = {shard: [] for shard in shards}
        self.hidden = Hidden()
        self._network = network
        self._usual_seconds: dict[str, float] = defaultdict(float)

    def ready(self, shard: int) -> list[Replica]:
        return [replica for replica in self.by_shard[shard] if replica.is_ready]

    def count_workers(self) -> int:
        return len({replica.worker for held in self.by_shard.values() for replica in held})

    def ask(self, shard: int, question: Question) -> Future[Outcome | None]:
        """The first answer from any replica; None if none is left."""
        return self._network.run(self._ask(shard, question))

    async def _ask(self, shard: int, question: Question) -> Outcome | None:
        started, usual = monotonic(), self._usual_seconds[question.method]
        asked: list[Replica] = []
        calls: set[asyncio.Task[Outcome | None]] = set()
        while True:
            if others := [replica for replica in self.ready(shard) if replica not in asked]:
                # A call that lost the race is left to run, so a slow worker stays the busier one.
                replica = min(others, key=lambda other: len(other.worker.calls) + random())
                asked.append(replica)
                calls.add(replica.worker.start(replica.ask(question, self.hidden)))
            if not calls:
                return None
            done, calls = await asyncio.wait(
                calls,
                timeout=max(LEAST_SLOW_SECONDS, SLOW_FACTOR * usual),
                return_when=asyncio.FIRST_COMPLETED,
            )
            for call in done:
                if not call.cancelled() and (outcome := call.result()):
                    self._usual_seconds[question.method] += 0.05 * (monotonic() - started - usual)
                    return outcome
