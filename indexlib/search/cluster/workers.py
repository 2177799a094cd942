"""The coordinator's connections to the workers. Queries bypass Dask's scheduler."""

import asyncio
import logging
from collections.abc import Coroutine
from concurrent.futures import Future
from threading import Thread
from typing import Any, TypeVar

from indexlib.search.cluster.actor import GONE, ActorMessage, CallResult, ShardCall

PING_SECONDS = 0.5
SILENT_SECONDS = 5.0

_MAX_CONNECTIONS = 1 << 16

T = TypeVar("T")

logger = logging.getLogger(__name__)


class RpcLoop:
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
            _MAX_CONNECTIONS, connection_args=connection_arguments
        )

    async def _end_calls(self) -> None:
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await self.pool.close()
        await asyncio.gather(*tasks, return_exceptions=True)


class WorkerClient:
    """Calls one Dask worker. It is down from a failed call or ping until it answers a ping."""

    def __init__(self, rpc_loop: RpcLoop, address: str, name: str) -> None:
        self.address = address
        self.name = name
        self.is_up = True
        self.has_answered = False
        self.has_left = False
        self.in_flight: set[asyncio.Task[None]] = set()
        self._rpc_loop = rpc_loop
        self._rpc = rpc_loop.pool(address)
        self._watch = rpc_loop.run(self._ping_forever())

    def start(self, call: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Run a call, which is cancelled if the worker goes down."""
        task = asyncio.create_task(call)
        self.in_flight.add(task)
        task.add_done_callback(self.in_flight.discard)
        return task

    async def ask(self, key: str, calls: dict[str, ShardCall]) -> dict[str, CallResult]:
        """Send the calls through the actor `key`. Empty if the worker can't be reached."""
        message = self._rpc_loop.dask.protocol.to_serialize(ActorMessage(calls))
        try:
            # This is the message that `distributed.Actor` sends. Its own futures can't be
            # cancelled, and never end if the actor has gone.
            reply = await self._rpc.actor_execute(actor=key, function="answer", args=[message])
        except OSError:
            self._mark_down("broke its connection")
            return {}
        except KeyError:
            return dict.fromkeys(calls, GONE)
        if reply["status"] != "OK":
            raise reply["exception"]
        results: ActorMessage[CallResult] = reply["result"]
        return results.by_actor

    def forget(self) -> None:
        """Disconnect from a worker that has left the cluster. Any thread may call this."""
        self.has_left = True
        self._watch.cancel()
        self._rpc_loop.loop.call_soon_threadsafe(self._disconnect)

    def _disconnect(self) -> None:
        self._mark_down("has left the cluster")
        self._rpc_loop.pool.remove(self.address)

    async def _ping_forever(self) -> None:
        while True:
            try:
                async with asyncio.timeout(SILENT_SECONDS):
                    await self._rpc.identity()
                self.is_up = self.has_answered = True
            except OSError:  # includes TimeoutError
                self._mark_down("does not answer")
            await asyncio.sleep(PING_SECONDS)

    def _mark_down(self, reason: str) -> None:
        if self.is_up:
            logger.warning("worker %s %s; its shards are placed again", self.address, reason)
        self.is_up = False
        for task in self.in_flight:
            task.cancel()
