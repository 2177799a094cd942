"""A bounded queue in front of the searching threads, which degrades in steps as load rises.

Pressure is the share of its deadline that a request spends waiting for a thread. It is measured
afresh for each request, so nothing has to be reset when the load passes.
"""

import asyncio
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple, TypeVar

REFUSE_EXPENSIVE_AT = 0.1
REDUCE_COVERAGE_AT = 0.25
REFUSE_ALL_AT = 0.6
LEAST_COVERAGE = 0.25
# A request that was let in, and then waited longer than foreseen, is not worth starting.
TOO_LATE_AT = 0.9
# In deadlines. Work that ignores its own, such as a stalled cluster's, is abandoned here.
ABANDON_AT = 1.75
MAX_QUEUE = 1024

T = TypeVar("T")


class OverloadedError(Exception):
    """The request was turned away. `reason` is a label for the metrics."""

    def __init__(self, reason: str, message: str = "The server is busy. Try again in a moment."):
        super().__init__(message)
        self.reason = reason


class Allowance(NamedTuple):
    """What a request may still spend when its turn comes."""

    seconds: float
    coverage: float
    cheap_only: bool


def allowance_after(waited: float, deadline: float) -> Allowance:
    pressure = waited / deadline
    if pressure >= TOO_LATE_AT:
        raise OverloadedError("late")
    strain = (pressure - REDUCE_COVERAGE_AT) / (REFUSE_ALL_AT - REDUCE_COVERAGE_AT)
    coverage = 1 - (1 - LEAST_COVERAGE) * min(max(strain, 0.0), 1.0)
    return Allowance(deadline - waited, coverage, cheap_only=pressure >= REFUSE_EXPENSIVE_AT)


class Admission:
    def __init__(self, threads: int, deadline: float) -> None:
        self._threads = threads
        self._deadline = deadline
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix="search")
        self._lock = threading.Lock()
        self._usual_seconds = 0.0
        self.pending = 0

    async def run(self, work: Callable[[Allowance], T]) -> T:
        """Do `work` on a thread, or raise OverloadedError."""
        self._take_place()
        future = self._pool.submit(self._timed, work, time.monotonic())
        future.add_done_callback(self._leave_place)
        try:
            async with asyncio.timeout(self._deadline * ABANDON_AT):
                return await asyncio.wrap_future(future)
        except TimeoutError:
            message = "The search took too long. Try again, or narrow the query."
            raise OverloadedError("timeout", message) from None

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def _take_place(self) -> None:
        with self._lock:
            ahead = self.pending - self._threads
            foreseen_wait = ahead * self._usual_seconds / self._threads
            if ahead >= MAX_QUEUE or foreseen_wait >= self._deadline * REFUSE_ALL_AT:
                raise OverloadedError("full")
            self.pending += 1

    def _leave_place(self, _: Future[T]) -> None:
        with self._lock:
            self.pending -= 1

    def _timed(self, work: Callable[[Allowance], T], arrived: float) -> T:
        started = time.monotonic()
        allowance = allowance_after(started - arrived, self._deadline)
        try:
            return work(allowance)
        finally:
            with self._lock:
                self._usual_seconds += 0.02 * (time.monotonic() - started - self._usual_seconds)
