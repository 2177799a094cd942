"""One version's replicas: loading them, replacing those that fail, and dropping the rest."""

import logging
from concurrent.futures import Future
from threading import Event
from time import monotonic
from typing import Any
from uuid import uuid4

from indexlib.errors import FreshdexError
from indexlib.release import our_release
from indexlib.search.cluster.actor import ShardActor
from indexlib.search.cluster.placement import place, replica_counts
from indexlib.search.cluster.replicas import Replica, Replicas
from indexlib.search.cluster.workers import RpcLoop, WorkerClient
from indexlib.versions.opening import Version

# A worker that couldn't load a shard is not given it again for this long.
REFUSAL_SECONDS = 10.0

logger = logging.getLogger(__name__)


class Deployment:
    """One version's replicas. Only the replica manager's thread calls it, except `release`."""

    def __init__(
        self, version: Version, replicas: int, cache_bytes: int, rpc_loop: RpcLoop
    ) -> None:
        self._version = version
        self._replica_counts = replica_counts(version.manifest, replicas)
        self._cache_bytes = cache_bytes
        self._refusals: dict[tuple[int, str], float] = {}
        self._last_refusal = ""
        self._placement: dict[int, list[str]] = {}
        self._placement_inputs: object = None
        self.replicas = Replicas(rpc_loop, list(self._replica_counts))
        self.loaded: Future[None] = Future()
        self.is_wanted = True

    def release(self) -> None:
        """Let the replica manager unload this version."""
        self.is_wanted = False

    def reconcile(self, client: Any, workers: dict[str, WorkerClient], changed: Event) -> None:
        """Load and drop replicas, to approach the placement for the `workers` that are up."""
        for shard in self._replica_counts:
            self._drop(shard, [one for one in self._held(shard) if self._has_failed(shard, one)])
        is_settled = True
        for shard, names in self._place(workers).items():
            targets = [workers[name] for name in names]
            for worker in {*targets} - {replica.worker for replica in self._held(shard)}:
                self._load(client, shard, worker).add_done_callback(lambda _: changed.set())
            # A replica in the wrong place goes on answering until those in the right one can.
            if targets and {*targets} <= {replica.worker for replica in self.replicas.ready(shard)}:
                self._drop(shard, [one for one in self._held(shard) if one.worker not in targets])
            else:
                is_settled = False
        if not self.loaded.done():
            self._report(is_settled, bool(workers))

    def unload(self) -> None:
        for shard in self._replica_counts:
            self._drop(shard, self._held(shard))

    def _held(self, shard: int) -> list[Replica]:
        return self.replicas.by_shard[shard]

    def _place(self, workers: dict[str, WorkerClient]) -> dict[int, list[str]]:
        self._refusals = {pair: end for pair, end in self._refusals.items() if end > monotonic()}
        if (among := ({*workers}, {*self._refusals})) != self._placement_inputs:
            self._placement, self._placement_inputs = place(self._replica_counts, *among), among
        return self._placement

    def _load(self, client: Any, shard: int, worker: WorkerClient) -> Any:
        version = self._version
        name = f"replica-version{version.manifest.version}-shard{shard}-{uuid4().hex}"
        task = client.submit(
            ShardActor,
            *(name, version.store, version.name, shard, self._cache_bytes, our_release()),
            actor=True,
            key=f"{name}-actor",  # Dask would read an argument that equals a key as a dependency
            workers=[worker.address],
            priority=1,  # ahead of a build's tasks
        )
        self.replicas.by_shard[shard] = [*self._held(shard), Replica(name, worker, task)]
        return task

    def _drop(self, shard: int, dropped: list[Replica]) -> None:
        self.replicas.by_shard[shard] = [one for one in self._held(shard) if one not in dropped]
        for replica in dropped:
            replica.task.release()

    def _has_failed(self, shard: int, replica: Replica) -> bool:
        status, worker = replica.task.status, replica.worker
        if worker.has_left:
            return True
        if status == "error" and not replica.was_loaded:
            self._refusals[shard, worker.name] = monotonic() + REFUSAL_SECONDS
            self._last_refusal = (
                f"worker {worker.address} can't load shard {shard}: {replica.task.exception()}"
            )
            if self.loaded.done():
                logger.warning("%s", self._last_refusal)
        replica.was_loaded |= status == "finished"
        return replica.is_broken or status not in ("pending", "finished")

    def _report(self, is_settled: bool, has_workers: bool) -> None:
        if is_settled:
            if self._last_refusal:
                logger.warning("%s", self._last_refusal)
            self.loaded.set_result(None)
        elif has_workers and not all(self._placement.values()):
            remedy = "Every worker needs this release, and the data at the same path or in a bucket"
            self.loaded.set_exception(FreshdexError(f"{self._last_refusal.rstrip('.')}. {remedy}."))
