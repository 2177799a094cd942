"""A site whose pages change at known moments, and that can tell how fresh a crawler kept them."""

import random
import time
from bisect import bisect_right
from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise

from aiohttp import web

from tests.support.host_farm import Arrival, article

_HORIZON = 3600.0


class ChangingSite:
    """Page /N changes as a Poisson process, every `intervals[N]` seconds on average.

    Even pages have an ETag. Odd ones have none, and show the time, which is no change.
    """

    def __init__(self, intervals: Sequence[float], seed: int = 0) -> None:
        rng, start = random.Random(seed), time.monotonic()
        self._changes: list[list[float]] = []
        for interval in intervals:
            count = round(_HORIZON / interval)
            self._changes.append(sorted(start + rng.uniform(0, _HORIZON) for _ in range(count)))

    def __call__(self, host: int, request: web.BaseRequest) -> web.Response | None:
        if request.path == "/":
            return article("Front page", map("/{}".format, range(len(self._changes))))
        if not request.path[1:].isdecimal():
            return None
        page = int(request.path[1:])
        version = bisect_right(self._changes[page], time.monotonic())
        name, etag = f"Page {page} version {version}", f'"{version}"'
        if page % 2:
            return article(name, footer=f"Generated at {datetime.now():%H:%M:%S.%f}")
        is_current = request.headers.get("If-None-Match") == etag
        response = web.Response(status=304) if is_current else article(name)
        response.headers["ETag"] = etag
        return response

    def freshness(self, log: Sequence[Arrival], start: float, end: float) -> float:
        """The share of pages whose last fetch was current, averaged from `start` to `end`."""
        current = 0.0
        for page, changes in enumerate(self._changes):
            visits = [arrival.at for arrival in log if arrival.path == f"/{page}"]
            for visit, next_visit in pairwise([*visits, end]):
                stale_at = next((change for change in changes if change > visit), end)
                current += max(min(stale_at, next_visit, end) - max(visit, start), 0.0)
        return current / len(self._changes) / (end - start)
