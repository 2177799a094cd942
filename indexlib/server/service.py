"""What the handlers of one server process share: the index, its queue, the logs and the metrics."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, TypeVar

from starlette.requests import Request

from indexlib import Index, open_index
from indexlib.clicks.log import Log
from indexlib.clicks.tables import CLICKS, QUERIES
from indexlib.results.answer import Answer
from indexlib.server.access import Admin
from indexlib.server.admission import Admission, Allowance, OverloadedError
from indexlib.server.directory import Directory
from indexlib.server.metrics import Metrics
from indexlib.server.options import ServerOptions
from indexlib.urls import document_key

# A query is expensive if it reads more postings than the index has documents, and more than this.
CHEAP_POSTINGS = 20_000
# A coordinator's threads mostly wait for the shards.
CLUSTER_THREADS = 16

T = TypeVar("T")


class Service:
    def __init__(self, options: ServerOptions) -> None:
        self.options = options
        self.admin = Admin(options.admin_token)
        self.metrics = Metrics()
        self.directory = Directory(options.data)
        cores = max(2, (os.cpu_count() or 1) // options.workers)
        self.admission = Admission(CLUSTER_THREADS if options.cluster else cores, options.deadline)
        self._queries = Log(options.data, QUERIES, self.metrics.lost_log_rows.inc)
        self._clicks = Log(options.data, CLICKS, self.metrics.lost_log_rows.inc)
        self._index: Index | None = None
        self._opening = threading.Lock()

    @staticmethod
    def of(request: Request) -> "Service":
        service: Service = request.app.state.service
        return service

    @property
    def has_index(self) -> bool:
        return self._index is not None

    def index(self) -> Index:
        """The index, opened once there is one. This may block, so call it from a thread."""
        with self._opening:
            if self._index is None:
                options = self.options
                index = open_index(options.data, cluster=options.cluster, replicas=options.replicas)
                with ExitStack() as on_failure:
                    on_failure.enter_context(index).load()
                    on_failure.pop_all()
                self._index = index
            return self._index

    async def ask(self, question: Callable[[Index], T]) -> T:
        """Put a quick question to the index, in turn with the searches."""
        return await self.admission.run(lambda _: question(self.index()))

    async def search(self, query: str, source: str, offset: int, **arguments: Any) -> Answer:
        """`Index.search`, within what the load allows; measured and logged."""

        def work(allowance: Allowance) -> Answer:
            index = self.index()
            if allowance.cheap_only and index.cost(query) > max(CHEAP_POSTINGS, len(index)):
                message = "The server is too busy for so broad a query. Narrow it, or try again."
                raise OverloadedError("expensive", message)
            seconds, share = allowance.seconds, allowance.coverage
            return index.search(query, offset=offset, deadline=seconds, coverage=share, **arguments)

        started = time.monotonic()
        answer = await self.admission.run(work)
        self._record(answer, source, offset, time.monotonic() - started)
        return answer

    def record_click(self, query: str, document_id: str, position: int, client: int) -> None:
        self.metrics.clicks.inc()
        if self.options.keep_logs:
            key = document_key(document_id)
            self._clicks.add(query=query, id=document_id, key=key, position=position, client=client)

    def close(self) -> None:
        self.admission.close()
        self._queries.close()
        self._clicks.close()
        if self._index is not None:
            self._index.close()

    def _record(self, answer: Answer, source: str, offset: int, seconds: float) -> None:
        outcome = "partial" if answer.coverage < 1 else "full" if answer.total else "empty"
        self.metrics.searches.labels(outcome).inc()
        self.metrics.latency.observe(seconds)
        if self.options.keep_logs:
            self._queries.add(
                query=answer.query,
                source=source,
                offset=offset,
                total=answer.total,
                took_ms=seconds * 1000,
                coverage=answer.coverage,
                version=answer.version,
            )
