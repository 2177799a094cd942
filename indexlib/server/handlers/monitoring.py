"""The health check and the Prometheus metrics. Both bypass the queue of searches."""

from typing import Literal, TypedDict

from prometheus_client import CONTENT_TYPE_LATEST
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from indexlib.errors import FreshdexError, NoIndexError
from indexlib.server.service import Service


class Health(TypedDict):
    """The server runs. `waiting` means that there is no index yet."""

    status: Literal["ok", "waiting"]
    version: int | None
    documents: int


async def health(request: Request) -> Health:
    try:
        version, documents = await run_in_threadpool(_version_and_size, Service.of(request))
    except NoIndexError:
        return Health(status="waiting", version=None, documents=0)
    return Health(status="ok", version=version, documents=documents)


async def metrics(request: Request) -> Response:
    service = Service.of(request)
    try:
        version, documents = await run_in_threadpool(_version_and_size, service)
    except (FreshdexError, OSError):
        version = documents = 0
    service.metrics.version.set(version)
    service.metrics.documents.set(documents)
    service.metrics.waiting.set(service.admission.waiting)
    return Response(service.metrics.exposition(), media_type=CONTENT_TYPE_LATEST)


def _version_and_size(service: Service) -> tuple[int, int]:
    index = service.index()
    return index.version, index.count_visible()
