"""Long jobs that share the thread with fetching. Each yields the seconds until its next slice."""

from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

# Seconds. A fetch takes many turns of the event loop, which must not each wait for a slice.
BETWEEN_SLICES = 0.005

_POLL_SECONDS = 0.05
_THREADS = ThreadPoolExecutor(2, "planner")  # for a plan of revisits, and for reading ranks

Result = TypeVar("Result")


def in_thread(work: Callable[[], Result]) -> Generator[float, None, Result]:
    """For work that can't be cut into slices. It must not use the frontier."""
    running = _THREADS.submit(work)
    while not running.done():
        yield _POLL_SECONDS
    return running.result()
