"""Where passages are embedded: on this machine's threads, or on a Dask cluster."""

from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple

from indexlib.cluster import connect_for_tasks, usable_cores
from indexlib.errors import FreshdexError
from indexlib.vectors import hub
from indexlib.vectors.file import Vectors, quantise
from indexlib.vectors.model import open_model
from indexlib.versions.model_record import ModelRecord

# A kill loses the batches under way, so they are small. An endpoint gains from larger ones.
_LOCAL_BATCH, _ENDPOINT_BATCH = 8, 32
_ENDPOINT_THREADS = 2


class Workers(NamedTuple):
    model: ModelRecord
    executor: Executor
    slots: int

    @property
    def batch_size(self) -> int:
        return _ENDPOINT_BATCH if self.model.origin == "endpoint" else _LOCAL_BATCH

    def submit(self, texts: list[str]) -> Future[Vectors]:
        return self.executor.submit(_embed_batch, self.model, texts)


@contextmanager
def start_workers(
    model: ModelRecord, cluster: str | None, threads: int | None
) -> Iterator[Workers]:
    if cluster is not None:
        with connect_for_tasks(cluster) as client, client.get_executor(pure=False) as executor:
            from distributed import KilledWorker

            try:
                yield Workers(model, executor, sum(client.nthreads().values()))
            except (KilledWorker, CancelledError) as error:
                raise FreshdexError(
                    f"the cluster at {cluster} gave embedding up: {error}. Check that the workers "
                    "are running and have memory for the model, then run it again."
                ) from error
        return
    slots = threads or (_ENDPOINT_THREADS if model.origin == "endpoint" else usable_cores())
    pool = ThreadPoolExecutor(slots, "embed")
    try:
        yield Workers(model, pool, slots)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _embed_batch(model: ModelRecord, texts: list[str]) -> Vectors:
    if model.origin == "hub" and not hub.cached_folder(model.name, model.revision, model.weights):
        hub.download(model.name, model.revision, print)  # on a cluster's worker, for its log
    return quantise(open_model(model).embed_passages(texts))
