"""The replicas of one version's shards, as the coordinator knows them."""

import logging
from typing import Any

from indexlib.errors import DamagedError
from indexlib.search.cluster.actor import CallResult, ShardCall, TakedownState
from indexlib.search.cluster.workers import RpcLoop, WorkerClient

logger = logging.getLogger(__name__)


class Replica:
    """One actor. `task` is the Dask future that made it, and that keeps it alive."""

    def __init__(self, name: str, worker: WorkerClient, task: Any) -> None:
        self.name = name
        self.worker = worker
        self.task = task
        self.was_loaded = False
        self.is_broken = False
        self._hidden = TakedownState()

    @property
    def is_ready(self) -> bool:
        is_loaded = self.task.status == "finished" and not self.is_broken
        return is_loaded and self.worker.is_up and self.worker.has_answered

    def with_takedowns(self, call: ShardCall, hidden: TakedownState) -> ShardCall:
        """The call, with the takedowns if this replica may lack them. None answers without them."""
        is_behind = hidden.generation > self._hidden.generation
        return call._replace(hidden=hidden) if is_behind else call

    def accepts(self, result: CallResult, hidden: TakedownState) -> bool:
        """Record a result. False if this replica is at fault, and another should be called."""
        if isinstance(result.error, DamagedError | OSError):
            logger.warning("a replica on worker %s failed: %s", self.worker.address, result.error)
            self.is_broken = True
            return False
        if not result.error:
            self._hidden = max(self._hidden, hidden)
        return True


class Replicas:
    """Each shard's replicas. Lists in `by_shard` are replaced, never changed, so need no lock."""

    def __init__(self, rpc_loop: RpcLoop, shards: list[int]) -> None:
        self.by_shard: dict[int, list[Replica]] = {shard: [] for shard in shards}
        self.hidden = TakedownState()
        self.rpc_loop = rpc_loop
        self.usual_seconds: dict[str, float] = {}  # a moving average, for each method

    def ready(self, shard: int) -> list[Replica]:
        return [replica for replica in self.by_shard[shard] if replica.is_ready]

    def count_workers(self) -> int:
        return len({replica.worker for held in self.by_shard.values() for replica in held})
