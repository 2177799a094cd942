"""Reaching a Dask cluster. One machine never imports Dask: only `connect` does."""

import logging
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from indexlib.errors import FreshdexError, UsageError

LOOPBACK = "127.0.0.1"
CONNECT_SECONDS = 15
WORKER_SECONDS = 60
_WORKER_CHECKS = 12  # in that time

# A terminal sends Ctrl-C to local workers too. It is for their parent, which then ends them.
_IGNORE_CTRL_C = "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)"


@contextmanager
def connect(address: str, *, threads_per_worker: int = 1) -> Iterator[Any]:
    """A `distributed.Client` with at least one worker.

    `address` is a scheduler's, or `local:N` to start N worker processes on loopback, which end
    with the context. A script that uses `local:N` needs `if __name__ == "__main__":`.
    """
    local_workers = _local_workers(address)
    try:
        import distributed
    except ImportError as error:
        raise FreshdexError(
            "--cluster needs Dask. Install Freshdex with its extra: pip install '.[cluster]'"
        ) from error
    dask: Any = distributed
    with ExitStack() as stack:
        scheduler: Any = address
        if local_workers:
            # Whoever reaches Dask can run code, so every listener is bound to loopback.
            scheduler = dask.LocalCluster(
                n_workers=local_workers,
                threads_per_worker=threads_per_worker,
                host=LOOPBACK,
                dashboard_address=None,
                scheduler_kwargs={"dashboard": False, "dashboard_address": f"{LOOPBACK}:0"},
                memory_limit=0,
                preload=[_IGNORE_CTRL_C],
                silence_logs=logging.CRITICAL,
            )
            stack.enter_context(scheduler)
        try:
            client = dask.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
            stack.enter_context(client)
            client.wait_for_workers(local_workers or 1, timeout=WORKER_SECONDS)
        except (OSError, ValueError, TypeError) as error:
            raise FreshdexError(
                f"can't use the Dask cluster at {address}: {error}. Check that `dask scheduler` "
                "and at least one `dask worker` are running, or use --cluster local:2."
            ) from error
        yield client


@contextmanager
def connect_for_tasks(address: str) -> Iterator[Any]:
    """As `connect`, but a wait for a task raises FreshdexError once every worker has long gone.

    Dask would wait for ever, and a build would hold the index's lock meanwhile.
    """
    with connect(address) as client:
        has_ended, has_given_up = threading.Event(), threading.Event()
        watch = threading.Thread(
            target=_cancel_without_workers, args=(client, has_ended, has_given_up)
        )
        watch.start()
        try:
            yield client
        except Exception as error:
            if not has_given_up.is_set():
                raise
            raise FreshdexError(
                f"the cluster at {address} has had no worker for {WORKER_SECONDS} s. "
                "Start `dask worker`, then run this command again."
            ) from error
        finally:
            has_ended.set()
            watch.join()


def _cancel_without_workers(
    client: Any, has_ended: threading.Event, has_given_up: threading.Event
) -> None:
    import distributed

    dask: Any = distributed
    empty_checks = 0
    while not has_ended.wait(WORKER_SECONDS / _WORKER_CHECKS):
        with suppress(OSError):  # Dask itself cancels the tasks of a scheduler that has gone.
            empty_checks = 0 if client.nthreads() else empty_checks + 1
            if empty_checks > _WORKER_CHECKS:
                has_given_up.set()
                client.cancel([dask.Future(key, client) for key in [*client.futures]])


def usable_cores() -> int:
    """How many tasks one machine runs at once, where there is no cluster."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _local_workers(address: str) -> int:
    kind, _, count = address.partition(":")
    if kind == "local" and count.isdecimal() and int(count) > 0:
        return int(count)
    if kind == "local" or not address.rpartition(":")[2].isdecimal():
        raise UsageError(
            f"--cluster {address!r} is neither a scheduler's address, such as tcp://10.0.0.5:8786, "
            "nor local:N with N workers on this machine, such as local:2."
        )
    return 0
