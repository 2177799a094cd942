"""Batches all that a worker's visits tell and ask the frontier into single steps."""

import asyncio
import os
import socket
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from crawler.frontier.contract import Count, Frontier, FrontierAwayError, Reply, Step, Table
from crawler.frontier.definition import REVISION
from crawler.worker.visit import Requeue, Visit

# The share of a lease's time within which it is safe to start a request.
_SAFE_SHARE = 0.8

Item = TypeVar("Item")


class _Question(NamedTuple):
    answer: asyncio.Future[Reply]
    claims: slice
    counts: slice
    gets: slice
    lookups: slice


class FrontierClient:
    def __init__(self, frontier: Frontier, lease_seconds: float) -> None:
        self.frontier = frontier
        self.lease_seconds = lease_seconds
        self.worker = f"{socket.gethostname()}-{os.getpid()}-{os.urandom(2).hex()}"
        self.pending = Step(self.worker)
        """The next step. Append to it, and call `flush` to have it sent soon."""
        self.flush: Callable[[], None] = lambda: None
        self.epoch = 0
        """Grows whenever the frontier may have taken this worker's leases back."""
        self.is_away = False
        self.revision = 0
        self.is_definition_outdated = False
        self._stepped_at = time.monotonic()
        self._questions: list[_Question] = []
        self._is_closed = False

    @property
    def has_pending(self) -> bool:
        step = self.pending
        return bool(step.adds or step.revisits or step.settlements or step.releases or step.puts)

    def still_holds(self, visit: Visit) -> bool:
        return visit.epoch == self.epoch and not self._has_been_silent()

    def ask(
        self,
        *,
        claims: Sequence[tuple[int, int]] = (),
        counts: Sequence[Count] = (),
        gets: Sequence[tuple[Table, str]] = (),
        lookups: Sequence[str] = (),
    ) -> asyncio.Future[Reply]:
        """The answers to these alone, from the next step that gets through."""
        if self._is_closed:
            raise Requeue
        step = self.pending
        question = _Question(
            asyncio.get_running_loop().create_future(),
            _append(step.claims, claims),
            _append(step.counts, counts),
            _append(step.gets, gets),
            _append(step.lookups, lookups),
        )
        self._questions.append(question)
        self.flush()
        return question.answer

    def step(self, take: int = 0, holding: Collection[int] = ()) -> Reply:
        """Send all that is pending. If the frontier is away, it stays pending.

        After a disconnection, the frontier takes back all leases but those in `holding`.
        """
        started = time.monotonic()
        self.epoch += self._has_been_silent()
        step = replace(self.pending, take=take, counts=[*self.pending.counts, Count(REVISION)])
        if self.is_away:
            # Those that it is about to settle count too.
            step.holding = [*holding, *(each.lease.token for each in step.settlements)]
        try:
            reply = self.frontier.step(step)
        except FrontierAwayError:
            self.note_disconnection()
            raise
        self.pending, self.is_away, self._stepped_at = Step(self.worker), False, started
        expected = self.revision + sum(c.add for c in step.counts if c.name == REVISION)
        self.revision = reply.counts[-1]
        self.is_definition_outdated |= self.revision != expected
        self._answer(reply)
        return reply

    def note_disconnection(self) -> None:
        self.is_away = True
        self.epoch += 1

    def stop_answering(self) -> None:
        """No more steps will come, so the visits that wait for one raise Requeue."""
        self._is_closed = True
        for question in self._questions:
            if not question.answer.done():
                question.answer.set_exception(Requeue())
        self._questions.clear()

    def _answer(self, reply: Reply) -> None:
        for answer, claims, counts, gets, lookups in self._questions:
            if not answer.done():
                answer.set_result(
                    Reply(
                        owners=reply.owners[claims],
                        counts=reply.counts[counts],
                        values=reply.values[gets],
                        seen=reply.seen[lookups],
                    )
                )
        self._questions.clear()

    def _has_been_silent(self) -> bool:
        return time.monotonic() - self._stepped_at > _SAFE_SHARE * self.lease_seconds


def _append(items: list[Item], more: Sequence[Item]) -> slice:
    items += more
    return slice(len(items) - len(more), len(items))
