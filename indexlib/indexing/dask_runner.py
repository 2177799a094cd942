"""A build's tasks on a Dask cluster. What a dead worker held is computed again by the others."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from indexlib.cluster import connect
from indexlib.errors import FreshdexError
from indexlib.indexing.runner import BuildTask, Runner, T
from indexlib.storage.store import Store


class DaskRunner:
    def __init__(self, client: Any) -> None:
        self._client = client
        self.slots: int = sum(client.nthreads().values())

    def submit(self, function: Callable[..., T], *arguments: Any) -> BuildTask[T]:
        task: BuildTask[T] = self._client.submit(function, *arguments, pure=False)
        return task


@contextmanager
def on_cluster(address: str, store: Store) -> Iterator[Runner]:
    """Run on a cluster, after any other build of this store there has ended."""
    with connect(address) as client:
        import distributed

        dask: Any = distributed
        name = f"freshdex build of {store.describe('index')}"
        try:
            with client.as_current(), dask.Lock(name):
                yield DaskRunner(client)
        except (dask.KilledWorker, dask.CancelledError) as error:
            raise FreshdexError(
                f"the cluster at {address} gave the build up: {error}. Check that the workers "
                "are running and have 1 GB of memory a thread, then build again."
            ) from error
