"""The JSON API. openapi.json, beside the templates, describes it."""

import asyncio
import json
from pathlib import Path

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from indexlib import Context
from indexlib.errors import UsageError
from indexlib.query import deadline
from indexlib.query.parser import MOST_CHARACTERS
from indexlib.search.options import MATCH, RANKING
from indexlib.search.reloader import SECONDS_BETWEEN_LOOKS
from indexlib.search.results import Document
from indexlib.server.access import pseudonym, refuse_other_sites
from indexlib.server.parameters import MAX_HITS, MAX_OFFSET, Parameters
from indexlib.server.service import Service
from indexlib.storage.store import DataFolder, open_store
from indexlib.takedowns import removal


async def search(request: Request) -> Response:
    given = Parameters(request.query_params)
    answer = await Service.of(request).search(
        given.required("q"),
        source="api",
        k=given.number("k", 10, 1, MAX_HITS),
        offset=given.number("offset", 0, 0, MAX_OFFSET),
        match=given.choice("match", MATCH.choices),
        ranking=given.choice("ranking", RANKING.choices),
        exact_total=given.flag("exact_total"),
        facets=given.flag("facets"),
        explain=given.flag("explain"),
        per_site=given.number("per_site", 0, 1, MAX_HITS) or None,
        context=Context(
            page=given.text("from_page") or None,
            languages=given.words("prefer_lang"),
            sites=given.sites("prefer_site"),
            hidden_sites=given.sites("hide_site"),
        ),
    )
    return JSONResponse(answer.to_json())


async def suggest(request: Request) -> Response:
    given = Parameters(request.query_params)
    typed, k = _bounded(given.text("q")), given.number("k", 8, 1, 50)
    shape = given.choice("format", ("json", "opensearch"))
    found: list[str] = []
    timed_out = False
    if typed.strip():
        found, timed_out = await Service.of(request).complete(typed, k)
    if shape == "opensearch":
        return JSONResponse([typed, found], media_type="application/x-suggestions+json")
    marks = {"timed_out": True} if timed_out else {}
    return JSONResponse({"query": typed, "suggestions": found, **marks})


async def click(request: Request) -> Response:
    """Count a click. Results link straight to their pages, so there is no redirect to abuse."""
    service = Service.of(request)
    refuse_other_sites(request, service.options.cors_origins)
    given = Parameters(request.query_params)
    query, position = _bounded(given.required("q")), given.number("position", 1, 1, 2 * MAX_OFFSET)
    clicked = await find_document(request, given.required("id"))
    client = pseudonym(request, service.options.pseudonym_key)
    service.record_click(query, clicked.id, position, client)
    return Response(status_code=204)


async def document(request: Request) -> Response:
    found = await find_document(request, Parameters(request.query_params).required("url"))
    return JSONResponse(found._asdict(), headers={"Cache-Control": "no-cache"})


async def remove(request: Request) -> Response:
    await Service.of(request).admin.require_bearer(request)
    done = await take_down(request, Parameters(request.query_params))
    return JSONResponse(done._asdict())


async def restore(request: Request) -> Response:
    await Service.of(request).admin.require_bearer(request)
    done = await lift_takedown(request, Parameters(request.query_params))
    if not (done.restored or done.still_hidden_by):
        raise HTTPException(404, "there is no such takedown")
    if not done.restored:
        raise UsageError(f"the prefix {done.still_hidden_by[0]} hides it; restore that prefix")
    return JSONResponse(done._asdict())


async def directory(request: Request) -> Response:
    words = _bounded(Parameters(request.query_params).text("q"))
    service = Service.of(request)
    await service.read_directory()

    def listing() -> Response:
        categories = [
            {"name": name, "sites": [site._asdict() for site in deadline.checked(sites)]}
            for name, sites in deadline.checked(service.directory.categories(words).items())
        ]
        return JSONResponse({"categories": categories})

    return await service.compute(listing)


async def openapi(request: Request) -> Response:
    description = json.loads((Path(__file__).parents[1] / "openapi.json").read_bytes())
    description["servers"] = [{"url": Service.of(request).options.prefix or "/"}]
    return JSONResponse(description)


async def find_document(request: Request, id_or_url: str) -> Document:
    found = await Service.of(request).ask(lambda index: index.find(id_or_url))
    if found is None:
        raise HTTPException(404, "the index has no such page")
    return found


async def take_down(request: Request, given: Parameters) -> removal.Removal:
    data, prefix = Service.of(request).options.data, given.flag("prefix")
    done = await run_in_threadpool(removal.take_down, data, given.required("url"), prefix)
    await _until_searchers_know(data)
    return done


async def lift_takedown(
    request: Request, given: Parameters, *, copy: bool = True
) -> removal.Restoration:
    data, prefix = Service.of(request).options.data, given.flag("prefix")
    done = await run_in_threadpool(removal.restore, data, given.required("url"), prefix, copy=copy)
    await _until_searchers_know(data)
    return done


async def _until_searchers_know(data: DataFolder) -> None:
    """So that a search that follows the reply sees the change, whichever process answers it."""
    await asyncio.sleep(2 * SECONDS_BETWEEN_LOOKS[open_store(data).is_local])


def _bounded(query: str) -> str:
    if len(query) > MOST_CHARACTERS:
        raise UsageError(f"q may have {MOST_CHARACTERS:,} characters at most")
    return query


ROUTES = [
    Route("/api/search", search),
    Route("/api/suggest", suggest),
    Route("/api/click", click, methods=["POST"]),
    Route("/api/documents", document),
    Route("/api/documents", remove, methods=["DELETE"]),
    Route("/api/documents/restore", restore, methods=["POST"]),
    Route("/api/directory", directory),
    Route("/openapi.json", openapi),
]
