"""One question to each of some shards, put to another replica where the first is dead or slow."""

import asyncio
from collections import Counter, defaultdict
from random import random
from time import monotonic

from indexlib.search.cluster.actor import Outcome, Question
from indexlib.search.cluster.replicas import Replica, Replicas
from indexlib.search.cluster.workers import Worker

# A second replica is asked too once a round has taken this many times the usual time.
SLOW_FACTOR = 4
LEAST_SLOW_SECONDS = 0.05
_FORGETFULNESS = 0.05


class Round:
    """Starts at once. `outcomes` fills up, by shard, until `ended` is done or cancelled.

    A worker gets its questions in one message. Costly ones go apart, to run on several cores.
    """

    def __init__(
        self, replicas: Replicas, questions: dict[int, Question], is_costly: bool = False
    ) -> None:
        self.questions = questions
        self.outcomes: dict[int, Outcome] = {}
        self._replicas = replicas
        self._is_costly = is_costly
        self._asked: set[Replica] = set()
        self._calls: dict[asyncio.Task[None], list[int]] = {}
        self.ended = replicas.network.run(self._run())

    async def _run(self) -> None:
        kind = next(iter(self.questions.values())).method if self.questions else ""
        started, usual = monotonic(), self._replicas.usual_seconds.get(kind, 0.0)
        patience = max(LEAST_SLOW_SECONDS, SLOW_FACTOR * usual)
        is_slow = False
        while unanswered := [shard for shard in self.questions if shard not in self.outcomes]:
            awaited = {shard for shards in self._calls.values() for shard in shards}
            self._ask([shard for shard in unanswered if is_slow or shard not in awaited])
            if not any({*shards} - self.outcomes.keys() for shards in self._calls.values()):
                return
            done, _ = await asyncio.wait(
                self._calls, timeout=patience, return_when=asyncio.FIRST_COMPLETED
            )
            is_slow = not done
            for call in done:
                del self._calls[call]
                if not call.cancelled():
                    call.result()
        self._replicas.usual_seconds[kind] = usual + _FORGETFULNESS * (
            monotonic() - started - usual
        )

    def _ask(self, shards: list[int]) -> None:
        messages: dict[object, dict[int, Replica]] = defaultdict(dict)
        given: Counter[Worker] = Counter()

        def busyness(replica: Replica) -> float:
            # A call that lost a race is left to run, so a slow worker stays the busier one.
            return len(replica.worker.calls) + given[replica.worker] + random()

        for shard in shards:
            if others := {*self._replicas.ready(shard)} - self._asked:
                replica = min(others, key=busyness)
                self._asked.add(replica)
                given[replica.worker] += 1
                messages[replica if self._is_costly else replica.worker][shard] = replica
        for message in messages.values():
            first = next(iter(message.values()))
            self._calls[first.worker.start(self._call(first, message))] = list(message)

    async def _call(self, first: Replica, replicas: dict[int, Replica]) -> None:
        hidden = self._replicas.hidden
        outcomes = await first.worker.ask(
            first.task.key,
            {
                one.name: one.worded(self.questions[shard], hidden)
                for shard, one in replicas.items()
            },
        )
        for shard, replica in replicas.items():
            if (outcome := outcomes.get(replica.name)) and replica.stands_by(outcome, hidden):
                self.outcomes.setdefault(shard, outcome)
