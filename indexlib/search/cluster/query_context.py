"""Per-query cluster state. A shard that fails is left out of every phase of the query."""

from concurrent.futures import wait
from contextvars import ContextVar
from math import inf
from time import monotonic
from typing import Any

from indexlib.errors import FreshdexError
from indexlib.search.cluster.hedged_requests import HedgedRequest

# With no deadline, or a distant one, a shard that takes longer than this is left out.
MAX_WAIT_SECONDS = 30.0
# Partial replies, and then the hits, are awaited for this share of the deadline beyond it.
GRACE_SHARE = 0.25
MIN_GRACE_SECONDS = 0.1


class ShardUnavailableError(FreshdexError):
    def __init__(self, shards: set[int]) -> None:
        super().__init__(
            f"no replica of shard {', '.join(map(str, sorted(shards)))} answers. "
            "Try again once it has been placed again, or keep more replicas."
        )


class QueryContext:
    """One query's deadline, the shards that are `missing`, and those that it has `relied_on`."""

    def __init__(self, deadline: float | None = None) -> None:
        self.ends_at = inf if deadline is None else monotonic() + deadline
        self.grace = max(MIN_GRACE_SECONDS, GRACE_SHARE * (deadline or 0))
        self.timed_out = False
        self.missing: set[int] = set()
        self.relied_on: set[int] = set()

    def wait(self, *requests: HedgedRequest, share: float = 1.0) -> dict[int, Any]:
        """Wait for up to `share` of the time left, and return the values so far, by shard."""
        left = max(0.0, self.ends_at - monotonic())
        seconds = left + self.grace if share == 1 else max(left * share, MIN_GRACE_SECONDS)
        for ended in wait([each.ended for each in requests], min(seconds, MAX_WAIT_SECONDS)).done:
            ended.result()
        answers = {}
        for each in requests:
            for shard, result in each.results.copy().items():
                if result.error:
                    raise result.error
                answers[shard] = result.value
        return answers

    def collect(self, *requests: HedgedRequest, share: float = 1.0) -> dict[int, Any]:
        """Like `wait`, but the shards that haven't answered are missing from now on.

        ShardUnavailableError if the query has used one of them, and so must start again.
        """
        answers = self.wait(*requests, share=share)
        for each in requests:
            self.timed_out |= each.ended.cancel() and bool(each.calls.keys() - answers.keys())
        lost = {shard for each in requests for shard in each.calls} - answers.keys()
        self.missing |= lost
        if lost & self.relied_on:
            raise ShardUnavailableError(lost)
        return answers


current_query: ContextVar[QueryContext | None] = ContextVar("current_query", default=None)
