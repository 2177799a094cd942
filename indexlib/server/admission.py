"""A bounded queue in front of the searching threads, which degrades in steps as load rises.

Pressure is the share of its deadline that a request spends waiting for a thread. It is measured
afresh for each request, so nothing has to be reset when the load passes.
"""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple, TypeVar

REFUSE_EXPENSIVE_AT = 0.1
REDUCE_COVERAGE_AT = 0.25
REFUSE_ALL_AT = 0.6
LEAST_COVERAGE = 0.25
# A request that was let in, and then waited longer than expected, is not worth starting.
TOO_LATE_AT = 0.9
# Work that ignores its deadline, as on a stalled cluster, is abandoned at this multiple of it.
ABANDON_AT = 1.75
MAX_QUEUE = 1024
_SLOTS_A_THREAD = 4
TOO_LONG = "The search took too long. Try again, or narrow the query."

T = TypeVar("T")


class OverloadedError(Exception):
    """The request was turned away. `reason` is a label for the metrics."""

    def __init__(self, reason: str, message: str = "The server is busy. Try again in a moment."):
        super().__init__(message)
        self.reason = reason


class Budget(NamedTuple):
    """What a request may still spend once it has a thread."""

    seconds: float
    coverage: float
    cheap_only: bool


def budget_after(waited: float, deadline: float) -> Budget:
    """The longer a request has waited, the less time and coverage it gets."""
    pressure = waited / deadline
    strain = (pressure - REDUCE_COVERAGE_AT) / (REFUSE_ALL_AT - REDUCE_COVERAGE_AT)
    coverage = 1 - (1 - LEAST_COVERAGE) * min(max(strain, 0.0), 1.0)
    return Budget(max(deadline - waited, 0.0), coverage, cheap_only=pressure >= REFUSE_EXPENSIVE_AT)


class Admission:
    """Admission control for a pool of threads.

    Each thread has a few slots, so that its next piece of work is there when it is free. The
    event loop fills the slots. When it falls behind, the threads go idle and release the GIL, so it
    can read and refuse new requests instead of leaving them in the socket's queue.
    """

    def __init__(self, threads: int, deadline: float) -> None:
        self._threads = threads
        self._deadline = deadline
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix="search")
        self._slots = asyncio.Semaphore(_SLOTS_A_THREAD * threads)
        self._mean_seconds = 0.0  # for which a slot is held
        self._admitted = 0

    @property
    def waiting(self) -> int:
        """How many requests have no thread yet."""
        return max(self._admitted - self._threads, 0)

    async def run(self, work: Callable[[Budget], T], spent: float = 0.0) -> T:
        """Do `work` on a thread, or raise OverloadedError. `spent` seconds are gone already."""
        waiting = self.waiting
        expected_wait = waiting * self._mean_seconds / (_SLOTS_A_THREAD * self._threads)
        if waiting >= MAX_QUEUE or expected_wait >= self._deadline * REFUSE_ALL_AT:
            raise OverloadedError("full")
        arrived = time.monotonic() - spent
        self._admitted += 1
        try:
            await self._acquire_slot(spent)
            return await self._run_in_slot(work, arrived)
        finally:
            self._admitted -= 1

    def close(self) -> None:
        self._pool.shutdown()

    async def _acquire_slot(self, spent: float) -> None:
        if not self._slots.locked():
            await self._slots.acquire()
            return
        try:
            async with asyncio.timeout(self._deadline * TOO_LATE_AT - spent):
                await self._slots.acquire()
        except TimeoutError:
            raise OverloadedError("late") from None

    async def _run_in_slot(self, work: Callable[[Budget], T], arrived: float) -> T:
        taken, loop = time.monotonic(), asyncio.get_running_loop()
        ended: asyncio.Future[None] = loop.create_future()
        timer: asyncio.TimerHandle

        def start() -> T:
            return work(budget_after(time.monotonic() - arrived, self._deadline))

        def cancel_unless_started() -> None:
            nonlocal timer
            if not running.cancel():
                timer = loop.call_later(self._deadline * (ABANDON_AT - TOO_LATE_AT), stop_waiting)

        def stop_waiting() -> None:
            if not ended.done():
                ended.set_result(None)

        # A thread can't be stopped, so abandoned work keeps its slot until it ends.
        def release_slot() -> None:
            self._mean_seconds += 0.02 * (time.monotonic() - taken - self._mean_seconds)
            self._slots.release()
            stop_waiting()

        def notify(_: Future[T]) -> None:
            if not loop.is_closed():
                loop.call_soon_threadsafe(release_slot)

        running = self._pool.submit(start)
        running.add_done_callback(notify)
        # asyncio's timeout, wrap_future and shield would each cost a turn of the loop.
        timer = loop.call_later(
            arrived + self._deadline * TOO_LATE_AT - taken, cancel_unless_started
        )
        try:
            await ended
        finally:
            timer.cancel()
        if running.cancelled():
            raise OverloadedError("late")
        if not running.done():
            raise OverloadedError("timeout", TOO_LONG)
        return running.result()
