"""One query's dealings with the shards. It does without a shard throughout, or not at all."""

from concurrent.futures import wait
from contextvars import ContextVar
from math import inf
from time import monotonic
from typing import Any

from indexlib.errors import FreshdexError
from indexlib.search.cluster.hedged_requests import Round

# With no deadline, or a distant one, a shard that takes longer than this is left out.
LONGEST_WAIT = 30.0
# Replies that were cut short by the deadline, and then the winners, are awaited a little past it.
GRACE_SHARE = 0.25
LEAST_GRACE = 0.1


class ShardsAwayError(FreshdexError):
    def __init__(self, shards: set[int]) -> None:
        super().__init__(
            f"no replica of shard {', '.join(map(str, sorted(shards)))} answers. "
            "Try again once it has been placed again, or keep more replicas."
        )


class Trip:
    def __init__(self, deadline: float | None = None) -> None:
        self.ends_at = inf if deadline is None else monotonic() + deadline
        self.grace = max(LEAST_GRACE, GRACE_SHARE * (deadline or 0))
        self.timed_out = False
        self.missing: set[int] = set()
        self.relied_on: set[int] = set()

    def wait(self, *rounds: Round, share: float = 1.0) -> dict[int, Any]:
        """The answers that have come within a share of the time left, by shard."""
        left = max(0.0, self.ends_at - monotonic())
        seconds = left + self.grace if share == 1 else max(left * share, LEAST_GRACE)
        for ended in wait([each.ended for each in rounds], min(seconds, LONGEST_WAIT)).done:
            ended.result()
        answers = {}
        for each in rounds:
            for shard, outcome in each.outcomes.copy().items():
                if outcome.error:
                    raise outcome.error
                answers[shard] = outcome.value
        return answers

    def collect(self, *rounds: Round, share: float = 1.0) -> dict[int, Any]:
        """Like `wait`, but the shards that haven't answered are missing from now on.

        ShardsAwayError if the query has used one of them, and so must start again.
        """
        answers = self.wait(*rounds, share=share)
        for each in rounds:
            self.timed_out |= each.ended.cancel() and bool(each.questions.keys() - answers.keys())
        lost = {shard for each in rounds for shard in each.questions} - answers.keys()
        self.missing |= lost
        if lost & self.relied_on:
            raise ShardsAwayError(lost)
        return answers


current_trip: ContextVar[Trip | None] = ContextVar("current_trip", default=None)
