"""The pages that visitors see."""

import re
from collections.abc import Sequence

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from indexlib.errors import NoIndexError
from indexlib.server.parameters import MAX_OFFSET, Parameters
from indexlib.server.preferences import Preferences
from indexlib.server.rendering import render
from indexlib.server.results import FACET_TITLES, facets_of, narrowed, page_numbers, plain_words
from indexlib.server.routes.api import find_document
from indexlib.server.service import Service

MAX_MARKED_WORDS = 20
MAX_STORED_CHARACTERS = 500_000
HOME_PATIENCE_SECONDS = 1.0


async def front(request: Request) -> Response:
    given = Parameters(request.query_params)
    query = given.text("q").strip()
    if category := given.text("category"):
        query = narrowed(query, "category", category)
    return await _results(request, given, query) if query else await _home(request)


async def _home(request: Request) -> Response:
    service = Service.of(request)
    try:
        version, documents = await service.ask(lambda index: (index.version, len(index)))
    except NoIndexError:
        return render(request, "waiting.html")
    categories = await service.directory.categories(version, patience=HOME_PATIENCE_SECONDS)
    return render(request, "home.html", documents=documents, categories=categories)


async def _results(request: Request, given: Parameters, query: str) -> Response:
    preferences = Preferences.of(request)
    size = preferences.page_size
    page = given.number("page", 1, 1, MAX_OFFSET // size)
    offset = (page - 1) * size
    answer = await Service.of(request).search(
        query,
        source="page",
        k=size,
        offset=offset,
        facets=True,
        exact_total=True,
        context=preferences.context(),
    )
    return render(
        request,
        "results.html",
        query=query,
        answer=answer,
        offset=offset,
        page=page,
        pages=page_numbers(answer, page, size),
        facets=facets_of(answer),
        facet_titles=FACET_TITLES,
        preferences=preferences,
        plain_query=plain_words(query),
        count_clicks=Service.of(request).options.keep_logs,
    )


async def stored(request: Request) -> Response:
    given = Parameters(request.query_params)
    document = await find_document(request, given.required("id"))
    text, words = document.text[:MAX_STORED_CHARACTERS], given.words("mark")[:MAX_MARKED_WORDS]
    return await run_in_threadpool(
        lambda: render(
            request, "stored.html", document=document, text=text, spans=_spans(text, words)
        )
    )


def _spans(text: str, words: Sequence[str]) -> list[tuple[int, int]]:
    longest_first = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    # Only ASCII counts as the inside of a word, so that scripts without spaces are marked too.
    pattern = rf"(?<![a-z0-9])(?:{longest_first})(?![a-z0-9])"
    return [match.span() for match in re.finditer(pattern, text, re.IGNORECASE)] if words else []


async def directory(request: Request) -> Response:
    given = Parameters(request.query_params)
    words, chosen = given.text("find").strip(), given.text("category")
    service = Service.of(request)
    version = await service.ask(lambda index: index.version)
    everything = await service.directory.categories(version)
    found = await service.directory.categories(version, words)
    if chosen:
        found = {name: sites for name, sites in found.items() if name == chosen}
    return render(
        request, "directory.html", everything=everything, found=found, words=words, chosen=chosen
    )


async def syntax_help(request: Request) -> Response:
    return render(request, "help.html")


ROUTES = [
    Route("/", front),
    Route("/stored", stored),
    Route("/directory", directory),
    Route("/help", syntax_help),
]
