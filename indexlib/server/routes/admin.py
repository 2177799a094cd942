"""The operator's status page, and taking pages down from it."""

import math
import sys
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from indexlib.server.access import refuse_other_sites
from indexlib.server.admin import SESSION_COOKIE
from indexlib.server.parameters import Parameters, read_form
from indexlib.server.rendering import redirect, render, set_cookie
from indexlib.server.routes.api import lift_takedown, take_down
from indexlib.server.service import Service
from indexlib.server.sessions import SESSION_SECONDS
from indexlib.server.status import read_figures

TAKEDOWNS_PER_PAGE = 100


async def status(request: Request) -> Response:
    service = Service.of(request)
    if not (await service.admin.has_session(request) or await service.admin.has_bearer(request)):
        return _sign_in_page(request)
    given = Parameters(request.query_params)
    return await _status_page(
        request,
        done=given.text("done"),
        hidden=given.number("hidden", 0, 0, sys.maxsize),
        page=given.number("page", 1, 1, sys.maxsize),
    )


async def _status_page(request: Request, page: int = 1, **notes: Any) -> Response:
    service = Service.of(request)
    values = notes | await run_in_threadpool(read_figures, service.options.data)
    pages = max(1, math.ceil(len(values["takedowns"]) / TAKEDOWNS_PER_PAGE))
    page = min(page, pages)
    shown = values["takedowns"][(page - 1) * TAKEDOWNS_PER_PAGE : page * TAKEDOWNS_PER_PAGE]
    values |= {"takedowns": shown, "page": page, "pages": pages}
    response = render(
        request,
        "status.html",
        form_key=service.admin.form_key(request),
        keep_logs=service.options.keep_logs,
        **values,
    )
    response.headers["Cache-Control"] = "no-store"
    return response


async def sign_in(request: Request) -> Response:
    refuse_other_sites(request)
    admin = Service.of(request).admin
    if not await admin.accepts(request, (await read_form(request)).text("token").strip().encode()):
        return _sign_in_page(request, wrong=True)
    response = redirect(request, "/status")
    set_cookie(request, response, SESSION_COOKIE, await admin.start_session(), SESSION_SECONDS)
    return response


async def sign_out(request: Request) -> Response:
    refuse_other_sites(request)
    await Service.of(request).admin.end_session(request)
    response = redirect(request, "/")
    set_cookie(request, response, SESSION_COOKIE, "", 0)
    return response


async def change_takedown(request: Request) -> Response:
    service, form = Service.of(request), await read_form(request)
    await service.admin.require_own_form(request, form.text("form_key"))
    if form.choice("action", ("remove", "restore")) == "remove":
        removal = await take_down(request, form)
        if removal.warnings:
            return await _status_page(request, hidden=removal.hidden, warnings=removal.warnings)
        return redirect(request, "/status", done="remove", hidden=removal.hidden)
    # A second click finds nothing to lift, which is no error. Nor may it then restore a copy.
    lifted = await lift_takedown(request, form, copy=form.flag("copy"))
    page = form.number("page", 1, 1, sys.maxsize)
    if lifted.still_hidden_by or lifted.still_a_copy_of:
        return await _status_page(request, page, lifted=lifted)
    return redirect(request, "/status", done="restore", page=page)


async def back_to_status(request: Request) -> Response:
    """A warning is shown at the form's address, which a browser may then load again."""
    return redirect(request, "/status")


def _sign_in_page(request: Request, *, wrong: bool = False) -> Response:
    enabled = Service.of(request).admin.enabled
    response = render(
        request, "sign_in.html", 401 if enabled else 403, enabled=enabled, wrong=wrong
    )
    response.headers["WWW-Authenticate"] = "Bearer"
    return response


ROUTES = [
    Route("/status", status),
    Route("/status/sign-in", sign_in, methods=["POST"]),
    Route("/status/sign-out", sign_out, methods=["POST"]),
    Route("/status/takedowns", back_to_status),
    Route("/status/takedowns", change_takedown, methods=["POST"]),
]
