"""Hedged requests: call one replica of a shard, and another too if the first is dead or slow."""

import asyncio
from collections import Counter, defaultdict
from random import random
from time import monotonic

from indexlib.search.cluster.actor import CallResult, ShardCall
from indexlib.search.cluster.replicas import Replica, Replicas
from indexlib.search.cluster.workers import WorkerClient

# A second replica is called once a request has taken this many times the usual time.
HEDGE_FACTOR = 4
MIN_HEDGE_SECONDS = 0.05
_SMOOTHING = 0.05


class HedgedRequest:
    """One call to each of several shards. It starts at once.

    `results` fills up, by shard, until the future `ended` is done or cancelled. The calls for one
    worker share a message, unless they are costly: those are sent apart, to run on several cores.
    """

    def __init__(
        self, replicas: Replicas, calls: dict[int, ShardCall], is_costly: bool = False
    ) -> None:
        self.calls = calls
        self.results: dict[int, CallResult] = {}
        self._replicas = replicas
        self._is_costly = is_costly
        self._asked: set[Replica] = set()
        self._in_flight: dict[asyncio.Task[None], list[int]] = {}
        self.ended = replicas.rpc_loop.run(self._run())

    async def _run(self) -> None:
        kind = next(iter(self.calls.values())).method if self.calls else ""
        started, usual = monotonic(), self._replicas.usual_seconds.get(kind, 0.0)
        hedge_after = max(MIN_HEDGE_SECONDS, HEDGE_FACTOR * usual)
        is_slow = False
        while unanswered := [shard for shard in self.calls if shard not in self.results]:
            awaited = {shard for shards in self._in_flight.values() for shard in shards}
            self._ask([shard for shard in unanswered if is_slow or shard not in awaited])
            if not any({*shards} - self.results.keys() for shards in self._in_flight.values()):
                return
            done, _ = await asyncio.wait(
                self._in_flight, timeout=hedge_after, return_when=asyncio.FIRST_COMPLETED
            )
            is_slow = not done
            for task in done:
                del self._in_flight[task]
                if not task.cancelled():
                    task.result()
        self._replicas.usual_seconds[kind] = usual + _SMOOTHING * (monotonic() - started - usual)

    def _ask(self, shards: list[int]) -> None:
        messages: dict[object, dict[int, Replica]] = defaultdict(dict)
        given: Counter[WorkerClient] = Counter()

        def load(replica: Replica) -> float:
            # The slower of two hedged calls is not cancelled, so it counts against its worker.
            return len(replica.worker.in_flight) + given[replica.worker] + random()

        for shard in shards:
            if others := {*self._replicas.ready(shard)} - self._asked:
                replica = min(others, key=load)
                self._asked.add(replica)
                given[replica.worker] += 1
                messages[replica if self._is_costly else replica.worker][shard] = replica
        for message in messages.values():
            first = next(iter(message.values()))
            self._in_flight[first.worker.start(self._call(first, message))] = list(message)

    async def _call(self, first: Replica, replicas: dict[int, Replica]) -> None:
        hidden = self._replicas.hidden
        results = await first.worker.ask(
            first.task.key,
            {
                one.name: one.with_takedowns(self.calls[shard], hidden)
                for shard, one in replicas.items()
            },
        )
        for shard, replica in replicas.items():
            if (result := results.get(replica.name)) and replica.accepts(result, hidden):
                self.results.setdefault(shard, result)
