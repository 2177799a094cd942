"""The replicas of one version's shards, as the coordinator knows them."""

import logging
from typing import Any

from indexlib.errors import DamagedError
from indexlib.search.cluster.actor import Hidden, Outcome, Question
from indexlib.search.cluster.workers import Network, Worker

logger = logging.getLogger(__name__)


class Replica:
    """One actor. `task` is the Dask future that made it, and that keeps it alive."""

    def __init__(self, name: str, worker: Worker, task: Any) -> None:
        self.name = name
        self.worker = worker
        self.task = task
        self.was_loaded = False
        self.is_broken = False
        self._hidden = Hidden()

    @property
    def is_ready(self) -> bool:
        is_loaded = self.task.status == "finished" and not self.is_broken
        return is_loaded and self.worker.is_up and self.worker.has_answered

    def worded(self, question: Question, hidden: Hidden) -> Question:
        """Takedowns ride on the questions, so no replica, however new, answers without them."""
        is_behind = hidden.reading > self._hidden.reading
        return question._replace(hidden=hidden) if is_behind else question

    def stands_by(self, outcome: Outcome, hidden: Hidden) -> bool:
        """False if the fault lies with this replica, so that another should be asked."""
        if isinstance(outcome.error, DamagedError | OSError):
            logger.warning("a replica on worker %s failed: %s", self.worker.address, outcome.error)
            self.is_broken = True
            return False
        if not outcome.error:
            self._hidden = max(self._hidden, hidden)
        return True


class Replicas:
    """The keeper replaces the lists in `by_shard`, and never changes one in place."""

    def __init__(self, network: Network, shards: list[int]) -> None:
        self.by_shard: dict[int, list[Replica]] = {shard: [] for shard in shards}
        self.hidden = Hidden()
        self.network = network
        self.usual_seconds: dict[str, float] = {}  # for a round of each method

    def ready(self, shard: int) -> list[Replica]:
        return [replica for replica in self.by_shard[shard] if replica.is_ready]

    def count_workers(self) -> int:
        return len({replica.worker for held in self.by_shard.values() for replica in held})
