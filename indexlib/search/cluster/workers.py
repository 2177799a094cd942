"""The coordinator's line to each worker. Queries go straight there, not through the scheduler."""

import asyncio
import logging
from collections.abc import Coroutine
from concurrent.futures import Future
from threading import Thread
from typing import Any, TypeVar

from indexlib.search.cluster.actor import GONE, Outcome, Parcel, Question

PING_SECONDS = 0.5
SILENT_SECONDS = 5.0

_MOST_CONNECTIONS = 1 << 16

T = TypeVar("T")

logger = logging.getLogger(__name__)


class Network:
    """Dask's connection pool, on an event loop that outlives any one connection to a scheduler."""

    def __init__(self, connection_arguments: dict[str, Any]) -> None:
        import distributed  # here, so that `connect` has been the one to say if it is missing

        self.dask: Any = distributed
        self.loop = asyncio.new_event_loop()
        self._thread = Thread(target=self.loop.run_forever, name="cluster calls", daemon=True)
        self._thread.start()
        self.pool = self.run(self._open_pool(connection_arguments)).result()

    def run(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(work, self.loop)

    def close(self) -> None:
        self.run(self._end_calls()).result()
        self.loop.call_soon_threadsafe(self.loop.stop)
        self._thread.join()
        self.loop.close()

    async def _open_pool(self, connection_arguments: dict[str, Any]) -> Any:
        return await self.dask.core.ConnectionPool(
            _MOST_CONNECTIONS, connection_args=connection_arguments
        )

    async def _end_calls(self) -> None:
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await self.pool.close()
        await asyncio.gather(*tasks, return_exceptions=True)


class Worker:
    """It is up until a call to it breaks or it falls silent, and again once it answers a ping."""

    def __init__(self, network: Network, address: str, name: str) -> None:
        self.address = address
        self.name = name
        self.is_up = True
        self.has_answered = False
        self.has_left = False
        self.calls: set[asyncio.Task[None]] = set()
        self._network = network
        self._rpc = network.pool(address)
        self._watch = network.run(self._ping_forever())

    def start(self, call: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Run a call, which is cancelled if the worker goes down."""
        task = asyncio.create_task(call)
        self.calls.add(task)
        task.add_done_callback(self.calls.discard)
        return task

    async def ask(self, key: str, questions: dict[str, Question]) -> dict[str, Outcome]:
        """Through the actor with this key. There are no outcomes if the worker can't be reached."""
        parcel = self._network.dask.protocol.to_serialize(Parcel(questions))
        try:
            # This is the message that `distributed.Actor` sends. Its own futures can't be
            # cancelled, and never end if the actor has gone.
            reply = await self._rpc.actor_execute(actor=key, function="answer", args=[parcel])
        except OSError:
            self._give_up("broke its connection")
            return {}
        except KeyError:
            return dict.fromkeys(questions, GONE)
        if reply["status"] != "OK":
            raise reply["exception"]
        outcomes: Parcel[Outcome] = reply["result"]
        return outcomes.by_actor

    def forget(self) -> None:
        """From any thread."""
        self.has_left = True
        self._watch.cancel()
        self._network.loop.call_soon_threadsafe(self._hang_up)

    def _hang_up(self) -> None:
        self._give_up("has left the cluster")
        self._network.pool.remove(self.address)

    async def _ping_forever(self) -> None:
        while True:
            try:
                async with asyncio.timeout(SILENT_SECONDS):
                    await self._rpc.identity()
                self.is_up = self.has_answered = True
            except OSError:  # which a timeout is
                self._give_up("does not answer")
            await asyncio.sleep(PING_SECONDS)

    def _give_up(self, reason: str) -> None:
        if self.is_up:
            logger.warning("worker %s %s; its shards are placed again", self.address, reason)
        self.is_up = False
        for call in self.calls:
            call.cancel()
