"""The operator's pages that list, add, edit, refresh and drop sources."""

import math
import time
from collections.abc import Mapping
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from indexlib.errors import UsageError
from indexlib.server import source_edits
from indexlib.server.crawl_view import SourceProgress
from indexlib.server.forms import Form, read_form
from indexlib.server.operator_page import current_config, operator_page, sources_folder
from indexlib.server.service import Service
from indexlib.server.source_form import FormError, SourceForm
from indexlib.server.templating import redirect
from indexlib.sources.editing import drop_source
from indexlib.sources.model import Config, Source

SOURCES_PER_PAGE = 50
QUICKEST_RELOAD_SECONDS = 3
# A page that reloads itself keeps the server busy for a tenth of the time at most.
_REST_PER_SECOND = 10
_SHOW = "/status/sources/show"
# What can keep an edit from being saved, such as a read-only file or a full disk.
_NOT_SAVED = (FormError, UsageError, OSError)


async def list_sources(request: Request) -> Response:
    given, config = Form(request.query_params), (await current_config(request)).config
    progress = await _progress(request, config)
    sources = {source.name: source for source in config.sources}
    names = [*(sources | dict(progress))]
    pages = max(1, math.ceil(len(names) / SOURCES_PER_PAGE))
    page = min(given.number("page", 1), pages)
    shown = names[(page - 1) * SOURCES_PER_PAGE : page * SOURCES_PER_PAGE]
    return await operator_page(
        request,
        "sources.html",
        rows=[(name, sources.get(name), progress.get(name)) for name in shown],
        page=page,
        pages=pages,
        done=given.text("done"),
    )


async def show(request: Request) -> Response:
    given, started = Form(request.query_params), time.monotonic()
    source = await _source(request, given)
    progress = await _progress(request, (await current_config(request)).config)
    rest = math.ceil((time.monotonic() - started) * _REST_PER_SECOND)
    return await operator_page(
        request,
        "source.html",
        source=source,
        progress=progress.get(source.name),
        reload_seconds=max(QUICKEST_RELOAD_SECONDS, rest),
        done=given.text("done"),
    )


async def add_form(request: Request) -> Response:
    return await _form_page(request, SourceForm.showing({}))


async def add(request: Request) -> Response:
    form = SourceForm.sent(await read_form(request))
    try:
        name = await run_in_threadpool(source_edits.add_source, sources_folder(request), form)
    except _NOT_SAVED as error:
        return await _form_page(request, form, error)
    return redirect(request, _SHOW, name=name, done="add")


async def edit_form(request: Request) -> Response:
    return await _edit_page(request, await _source(request, Form(request.query_params)))


async def edit(request: Request) -> Response:
    sent = await read_form(request)
    name, form = sent.text("name", required=True), SourceForm.sent(sent)
    try:
        await run_in_threadpool(source_edits.change_source, sources_folder(request), name, form)
    except _NOT_SAVED as error:
        # The source may have been dropped meanwhile, and what was typed is still shown.
        source = await _find(request, name) or Source(name=name)
        return await _edit_page(request, source, form, error)
    return redirect(request, _SHOW, name=name, done="edit")


async def drop_form(request: Request) -> Response:
    source = await _source(request, Form(request.query_params))
    return await operator_page(request, "source_drop.html", source=source)


async def drop(request: Request) -> Response:
    name = (await read_form(request)).text("name", required=True)
    if source := await _find(request, name):  # a double click finds it gone
        try:
            await run_in_threadpool(drop_source, sources_folder(request), name)
        except _NOT_SAVED as error:
            return await operator_page(request, "source_drop.html", 400, source=source, error=error)
    return redirect(request, "/status/sources", done="drop")


async def refresh(request: Request) -> Response:
    source = await _source(request, await read_form(request))
    if (crawl := Service.of(request).options.crawl) is None:
        raise UsageError("this server has no crawler; start it with `freshdex up`")
    await run_in_threadpool(crawl.request_refresh, source.name)
    return redirect(request, _SHOW, name=source.name, done="refresh")


async def _edit_page(
    request: Request, source: Source, form: SourceForm | None = None, error: Exception | None = None
) -> Response:
    try:
        saved, fixed_seeds = await run_in_threadpool(
            source_edits.open_source, sources_folder(request), source.name
        )
    except UsageError:
        if form is None:
            raise
        saved, fixed_seeds = form, []
    values = {"source": source, "fixed_seeds": fixed_seeds, "too_long": saved.too_long}
    return await _form_page(request, form or saved, error, **values)


async def _form_page(
    request: Request, form: SourceForm, error: Exception | None = None, **values: Any
) -> Response:
    values |= {"form": form, "error": error, "wrong_key": getattr(error, "key", None)}
    return await operator_page(request, "source_form.html", 400 if error else 200, **values)


async def _find(request: Request, name: str) -> Source | None:
    sources = (await current_config(request)).config.sources
    return next((source for source in sources if source.name == name), None)


async def _source(request: Request, given: Form) -> Source:
    if source := await _find(request, given.text("name", required=True)):
        return source
    raise HTTPException(404, "freshdex.toml has no source of this name")


async def _progress(request: Request, config: Config) -> Mapping[str, SourceProgress]:
    crawl = Service.of(request).options.crawl
    return await run_in_threadpool(crawl.progress, config) if crawl else {}
