"""Errors become responses: JSON with a reason for programs, a page for people."""

import logging
from collections.abc import Mapping
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from indexlib.errors import FreshdexError, NoIndexError, UsageError
from indexlib.server.admission import OverloadedError
from indexlib.server.rendering import render
from indexlib.server.service import Service

_RETRY = {"Retry-After": "1"}
_JSON_PATHS = ("/api/", "/healthz")

logger = logging.getLogger(__name__)


def _failure(
    request: Request,
    status: int,
    reason: str,
    headers: Mapping[str, str] | None = None,
    template: str = "failure.html",
) -> Response:
    if request.scope["path"].removeprefix(request.app.state.prefix).startswith(_JSON_PATHS):
        return JSONResponse({"error": reason}, status, headers)
    query = request.query_params.get("q", "")
    response = render(request, template, status, code=status, reason=reason, query=query)
    response.headers.update(headers or {})
    return response


async def _refused(request: Request, error: HTTPException) -> Response:
    return _failure(request, error.status_code, error.detail, error.headers)


async def _wrong_call(request: Request, error: Exception) -> Response:
    return _failure(request, 400, str(error))


async def _overloaded(request: Request, error: OverloadedError) -> Response:
    Service.of(request).metrics.refusals.labels(error.reason).inc()
    return _failure(request, 503, str(error), _RETRY)


async def _no_index(request: Request, _: NoIndexError) -> Response:
    reason = "there is no index yet; crawl or import some pages, then run `freshdex build`"
    return _failure(request, 503, reason, _RETRY, "waiting.html")


async def _broken(request: Request, error: Exception) -> Response:
    """The cause names files and hosts, so it goes to the operator and not to the visitor."""
    logger.error("%s", error)
    reason = "the stored data can't be used just now; the server's log gives the cause"
    return _failure(request, 503, reason, {"Retry-After": "30"})


async def _unforeseen(request: Request, _: Exception) -> Response:
    return _failure(request, 500, "something went wrong; the server's log gives the cause")


HANDLERS: dict[Any, Any] = {
    HTTPException: _refused,
    UsageError: _wrong_call,
    ClientDisconnect: _wrong_call,
    OverloadedError: _overloaded,
    NoIndexError: _no_index,
    FreshdexError: _broken,
    OSError: _broken,
    Exception: _unforeseen,
}
