"""A worker's view of the shared frontier's clock."""

import time

from crawler.frontier.shared import wire

_TOLERANCE = 1.0  # seconds; less than this is the latency of a reply


class FrontierClock:
    """Runs on this machine's monotonic clock, from the time that Redis last reported."""

    def __init__(self) -> None:
        self._offset = time.time() - time.monotonic()
        self._latest_offset: float | None = None

    def now(self) -> float:
        return time.monotonic() + self._offset

    def observe(self, microseconds: int) -> None:
        offset = microseconds / 1e6 - time.monotonic()
        if self._latest_offset is None or abs(offset - self._offset) > _TOLERANCE:
            self._offset = offset
        self._latest_offset = offset

    def expected(self) -> int | None:
        """What the frontier's clock should read now. A script tells a jump forward by this."""
        if self._latest_offset is None:
            return None
        return wire.microseconds(time.monotonic() + self._latest_offset)
