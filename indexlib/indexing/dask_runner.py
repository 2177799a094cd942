"""A build's tasks on a Dask cluster. What a dead worker held is computed again by the others."""

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from uuid import uuid4

from indexlib.cluster import connect_for_tasks
from indexlib.errors import FreshdexError
from indexlib.indexing.process import share_one_heap, trim_heap
from indexlib.indexing.runner import MOST_PARTITIONS, BuildTask, Runner, T
from indexlib.storage.store import Store


class DaskRunner:
    """Keeps each partition on one worker, for as long as that lives, so all hold equal shares."""

    def __init__(self, client: Any) -> None:
        self._client = client
        threads: dict[str, int] = client.nthreads()
        self._workers = sorted(threads)
        self.slots = sum(threads.values())
        self.partitions = len(threads) * max(1, min(self.slots, MOST_PARTITIONS) // len(threads))

    def submit(
        self, function: Callable[..., T], *arguments: Any, partition: int | None = None
    ) -> BuildTask[T]:
        task: BuildTask[T] = self._client.submit(function, *arguments, **self._place(partition))
        return task

    def piece(self, task: BuildTask[Sequence[T]], number: int, partition: int) -> BuildTask[T]:
        # Dask knows by this name that the task is too short to be worth moving its input for.
        key = f"split-shuffle-{uuid4().hex}"
        piece: BuildTask[T] = self._client.submit(
            operator.getitem, task, number, key=key, **self._place(partition)
        )
        return piece

    @staticmethod
    def release_memory() -> None:
        trim_heap()

    def _place(self, partition: int | None) -> dict[str, Any]:
        if partition is None:
            return {"pure": False}
        worker = self._workers[partition % len(self._workers)]
        return {"pure": False, "workers": [worker], "allow_other_workers": True}


@contextmanager
def on_cluster(address: str, store: Store) -> Iterator[Runner]:
    """Run on a cluster, after any other build of this store there has ended."""
    with connect_for_tasks(address) as client:
        import distributed

        dask: Any = distributed
        name = f"freshdex build of {store.describe('index')}"
        try:
            with client.as_current(), dask.Lock(name):
                client.run(share_one_heap, on_error="ignore")
                yield DaskRunner(client)
        except (dask.KilledWorker, dask.CancelledError) as error:
            raise FreshdexError(
                f"the cluster at {address} gave the build up: {error}. Check that the workers "
                "are running and have 1 GB of memory a thread, then build again."
            ) from error
