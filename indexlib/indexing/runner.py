"""Where a build's tasks run. The stages are written once, for threads and for a cluster alike."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple, Protocol, TypeVar

from indexlib.cluster import usable_cores

T_co = TypeVar("T_co", covariant=True)
T = TypeVar("T")

# An exchange has a piece for each pair of partitions, so more cores than this share partitions.
MOST_PARTITIONS = 32


class BuildTask(Protocol[T_co]):
    """A handle to a task's result, which stays on its worker until `result` is called."""

    def result(self) -> T_co: ...


class Runner(Protocol):
    slots: int  # how many tasks run at once
    partitions: int

    def submit(
        self, function: Callable[..., T], *arguments: Any, partition: int | None = None
    ) -> BuildTask[T]:
        """Call `function` later, where that partition is kept.

        A task among the arguments, or a list of them, stands for its result.
        """

    def piece(self, task: BuildTask[Sequence[T]], number: int, partition: int) -> BuildTask[T]:
        """One item of a result that this partition has, which can travel without the others."""

    @staticmethod
    def release_memory() -> None:
        """For a large task to call first. It gives the system what the task couldn't reuse."""


class _Piece(NamedTuple):
    task: BuildTask[Sequence[Any]]
    number: int

    def result(self) -> Any:
        return self.task.result()[self.number]


class ThreadRunner:
    """One thread a core. The kernels, Arrow, NumPy and SciPy all release the GIL."""

    def __init__(self, pool: ThreadPoolExecutor, slots: int) -> None:
        self._pool = pool
        self.slots = slots
        self.partitions = min(slots, MOST_PARTITIONS)

    def submit(
        self, function: Callable[..., T], *arguments: Any, partition: int | None = None
    ) -> BuildTask[T]:
        # The queue is first in, first out, so whatever a task waits for has already begun.
        return self._pool.submit(lambda: function(*map(_resolved, arguments)))

    def piece(self, task: BuildTask[Sequence[T]], number: int, partition: int) -> BuildTask[T]:
        return _Piece(task, number)

    @staticmethod
    def release_memory() -> None:
        """A process that is dedicated to a build reuses its whole heap."""


def _resolved(argument: Any) -> Any:
    if isinstance(argument, Future | _Piece):
        return argument.result()
    return [*map(_resolved, argument)] if type(argument) is list else argument


@contextmanager
def on_threads(threads: int | None = None) -> Iterator[Runner]:
    """Run on this machine, by default on every core that the process may use."""
    slots = threads or usable_cores()
    pool = ThreadPoolExecutor(slots, "build")
    try:
        yield ThreadRunner(pool, slots)
    finally:
        pool.shutdown(cancel_futures=True)
