"""Keeps each open version on the cluster, as workers come and go."""

import logging
from concurrent.futures import wait
from contextlib import ExitStack
from threading import Event, Thread
from time import monotonic

from indexlib.cluster import WORKER_SECONDS, connect
from indexlib.errors import FreshdexError
from indexlib.search.cluster.deployment import Deployment
from indexlib.search.cluster.workers import RpcLoop, WorkerClient
from indexlib.versions.opening import Version

RECONCILE_SECONDS = 0.5

logger = logging.getLogger(__name__)


class ReplicaManager:
    """Owns the connection to the cluster. If the scheduler is lost, it waits for the next one."""

    def __init__(self, address: str, replicas: int, cache_bytes: int) -> None:
        self._address = address
        self._replicas = replicas
        self._cache_bytes = cache_bytes
        self._connection = ExitStack()
        self._client = self._connection.enter_context(connect(address))
        self._rpc_loop = RpcLoop(self._client.connection_args)
        self._workers: dict[str, WorkerClient] = {}
        self._deployments: list[Deployment] = []
        self._changed = Event()
        self._is_closed = False
        self._had_workers_at = monotonic()
        self._thread = Thread(target=self._run, name="replica manager", daemon=True)
        self._thread.start()

    def deploy(self, version: Version) -> Deployment:
        """Load a version onto the workers, and wait until every replica is ready."""
        deployment = Deployment(version, self._replicas, self._cache_bytes, self._rpc_loop)
        self._deployments.append(deployment)
        self._changed.set()
        try:
            while not wait([deployment.loaded], RECONCILE_SECONDS).done:
                if self._is_closed:
                    raise FreshdexError("the index was closed.")
                if monotonic() - self._had_workers_at > WORKER_SECONDS:
                    raise FreshdexError(
                        f"no worker of the cluster at {self._address} answers. Check that they "
                        "run, and that this machine reaches their ports."
                    )
            deployment.loaded.result()
        except BaseException:
            deployment.release()
            raise
        return deployment

    def close(self) -> None:
        if self._is_closed:
            return
        self._is_closed = True
        self._changed.set()
        self._thread.join(2 * RECONCILE_SECONDS)  # it may be waiting for a scheduler that has gone
        self._rpc_loop.close()
        self._connection.close()

    def _run(self) -> None:
        while not self._is_closed:
            self._changed.clear()
            try:
                self._reconcile()
            except Exception as error:  # Dask has many ways to say that its scheduler has gone
                if not self._is_closed:
                    logger.warning("can't place replicas just now: %s", error)
            self._changed.wait(RECONCILE_SECONDS)

    def _reconcile(self) -> None:
        if self._client.status == "closed":
            self._connection.close()
            self._client = self._connection.enter_context(connect(self._address))
            if self._is_closed:
                self._connection.close()
        if self._client.status != "running":
            return
        self._refresh_workers()
        up = {worker.name: worker for worker in self._workers.values() if worker.is_up}
        if up:
            self._had_workers_at = monotonic()
        for deployment in [*self._deployments]:
            if deployment.is_wanted:
                deployment.reconcile(self._client, up, self._changed)
            else:
                deployment.unload()
                self._deployments.remove(deployment)

    def _refresh_workers(self) -> None:
        present = self._client.scheduler_info(n_workers=-1)["workers"]
        for address in self._workers.keys() - present.keys():
            self._workers.pop(address).forget()
        for address in present.keys() - self._workers.keys():
            self._workers[address] = WorkerClient(
                self._rpc_loop, address, str(present[address]["name"])
            )
