"""The operator's status page, and taking pages down from it."""

import math
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from indexlib.errors import FreshdexError
from indexlib.search.results import PageCounts
from indexlib.server.auth import SESSION_COOKIE
from indexlib.server.forms import Form, read_form
from indexlib.server.handlers.api import lift_takedown, take_down
from indexlib.server.readers import reader_of
from indexlib.server.security import refuse_other_sites
from indexlib.server.service import Service
from indexlib.server.sessions import SESSION_SECONDS
from indexlib.server.status_page import read_statistics
from indexlib.server.templating import redirect, render, set_cookie

TAKEDOWNS_PER_PAGE = 100


async def status(request: Request) -> Response:
    given = Form(request.query_params)
    return await _status_page(
        request,
        done=given.text("done"),
        hidden=given.number("hidden", 0),
        page=given.number("page", 1),
    )


async def _status_page(request: Request, page: int = 1, **notes: Any) -> Response:
    service = Service.of(request)
    values = notes | await run_in_threadpool(read_statistics, service.options.data)
    pages = max(1, math.ceil(len(values["takedowns"]) / TAKEDOWNS_PER_PAGE))
    page = min(page, pages)
    shown = values["takedowns"][(page - 1) * TAKEDOWNS_PER_PAGE : page * TAKEDOWNS_PER_PAGE]
    values |= {"takedowns": shown, "page": page, "pages": pages}
    response = render(
        request,
        "status.html",
        csrf_token=service.auth.csrf_token(request),
        counts=await run_in_threadpool(_count_pages, request),
        keep_logs=service.options.keep_logs,
        **values,
    )
    response.headers["Cache-Control"] = "no-store"
    return response


def _count_pages(request: Request) -> PageCounts:
    """Empty without a usable index, since the operator needs this page then too."""
    try:
        return Service.of(request).index(reader_of(request)).count_pages()
    except (FreshdexError, OSError):
        return PageCounts(0, {}, {})


async def sign_in(request: Request) -> Response:
    refuse_other_sites(request)
    if not await Service.of(request).auth.accepts(
        request, (await read_form(request)).text("token")
    ):
        return sign_in_page(request, wrong=True)
    return await _start_session(request, "/status")


async def sign_in_by_link(request: Request) -> Response:
    """Always redirects, so that no token stays in the address bar or the history."""
    service, token = Service.of(request), Form(request.query_params).text("token")
    # A token that the operator set lasts, so it must never be sent in a URL.
    if service.options.has_sign_in_link and await service.auth.accepts(request, token):
        return await _start_session(request, "/")
    return redirect(request, "/status")


async def _start_session(request: Request, next_path: str) -> Response:
    auth, response = Service.of(request).auth, redirect(request, next_path)
    set_cookie(request, response, SESSION_COOKIE, await auth.start_session(), SESSION_SECONDS)
    return response


async def sign_out(request: Request) -> Response:
    refuse_other_sites(request)
    await Service.of(request).auth.end_session(request)
    response = redirect(request, "/")
    set_cookie(request, response, SESSION_COOKIE, "", 0)
    return response


async def change_takedown(request: Request) -> Response:
    form = await read_form(request)
    url, prefix = form.text("url", required=True), form.flag("prefix")
    if form.choice("action", ("remove", "restore")) == "remove":
        removal = await take_down(request, url, prefix)
        if removal.warnings:
            return await _status_page(request, hidden=removal.hidden, warnings=removal.warnings)
        return redirect(request, "/status", done="remove", hidden=removal.hidden)
    # A double click finds nothing to lift. That is no error, and must not restore a copy instead.
    lifted = await lift_takedown(request, url, prefix, copy=form.flag("copy"))
    page = form.number("page", 1)
    if lifted.still_hidden_by or lifted.still_a_copy_of:
        return await _status_page(request, page, lifted=lifted)
    return redirect(request, "/status", done="restore", page=page)


async def back_to_status(request: Request) -> Response:
    """A warning is shown at the form's address, so a browser may load that address again."""
    return redirect(request, "/status")


def sign_in_page(request: Request, *, wrong: bool = False) -> Response:
    has_link = Service.of(request).options.has_sign_in_link
    response = render(request, "sign_in.html", 401, has_link=has_link, wrong=wrong)
    response.headers["WWW-Authenticate"] = "Bearer"
    return response
