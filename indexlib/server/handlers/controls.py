"""The operator's page that lists, adds and drops synonyms and pins."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from indexlib.errors import FreshdexError, InputError, UsageError
from indexlib.ranking.file import RankingFile, checked_group, checked_pin
from indexlib.ranking.pins import MAX_PINNED
from indexlib.search.addresses import section_at
from indexlib.search.pins import names_for
from indexlib.search.results import Document
from indexlib.server import ranking_edits
from indexlib.server.forms import Form, read_form
from indexlib.server.handlers.api import wait_for_reload
from indexlib.server.operator_page import operator_page
from indexlib.server.readers import reader_of
from indexlib.server.results import plain_words
from indexlib.server.service import Service
from indexlib.server.templating import redirect
from indexlib.terminal import printable
from indexlib.urls import route_of, without_fragment

_FIELDS = ("term", "synonyms", "query", "urls")
_COMMA = re.compile("[,;，、\n]")


async def show(request: Request) -> Response:
    """With `q`, the forms start from that query. `add` names the one that gets the focus."""
    given = Form(request.query_params)
    query, done = given.text("q").strip(), given.text("done")
    typed = {} if done else {"term": plain_words(query), "query": query}
    return await _page(request, typed, query=query, done=done, adding=given.text("add"))


async def change(request: Request) -> Response:
    form, data = await read_form(request), Service.of(request).options.data
    action = form.choice("action", tuple(_ACTIONS))
    try:
        query = await run_in_threadpool(_ACTIONS[action], request, form)
    except (InputError, UsageError, OSError) as error:
        typed = {name: form.text(name) for name in _FIELDS}
        return await _page(request, typed, 400, error=error)
    await wait_for_reload(data)
    return redirect(request, "/status/controls", done=action, q=query)


# Each action returns a query that shows its effect.


def _add_synonyms(request: Request, form: Form) -> str:
    terms = _filled([form.text("term"), *_COMMA.split(form.text("synonyms"))])
    ranking_edits.add_synonyms(Service.of(request).options.data, checked_group(terms))
    return terms[0]


def _drop_synonyms(request: Request, form: Form) -> str:
    group = checked_group(_listed(form))
    ranking_edits.drop_synonyms(Service.of(request).options.data, group)
    return group[0]


def _add_pin(request: Request, form: Form) -> str:
    pin = checked_pin(printable(form.text("query")), _filled(form.text("urls").splitlines()))
    if len(pin.urls) > MAX_PINNED:
        raise InputError(f"a query may have {MAX_PINNED} pinned pages at most.")
    pin = pin._replace(urls=tuple(dict.fromkeys(_indexed_id(request, url) for url in pin.urls)))
    ranking_edits.add_pin(Service.of(request).options.data, pin)
    return pin.query


def _drop_pin(request: Request, form: Form) -> str:
    query, *urls = _listed(form)
    pin = checked_pin(query, urls)
    ranking_edits.drop_pin(Service.of(request).options.data, pin)
    return pin.query


_ACTIONS = {
    "add-synonyms": _add_synonyms,
    "drop-synonyms": _drop_synonyms,
    "add-pin": _add_pin,
    "drop-pin": _drop_pin,
}


def _filled(texts: Iterable[str]) -> list[str]:
    return [each for text in texts if (each := printable(text).strip())]


def _listed(form: Form) -> list[Any]:
    """The entry to drop. It is sent as JSON, since a form would alter odd characters."""
    with suppress(ValueError, RecursionError):
        if isinstance(entry := json.loads(form.text("entry")), list) and entry:
            return entry
    raise UsageError("the form names no entry. Load this page again.")


def _page_at(request: Request, url: str) -> Document | None:
    index = Service.of(request).index(reader_of(request))
    return next(filter(None, map(index.find, names_for(url))), None)


def _indexed_id(request: Request, url: str) -> str:
    """The id of the URL's page, with the anchor of its section. Raises InputError for neither."""
    if not (page := _page_at(request, url)):
        raise InputError(
            f"{url} is not in the index. Copy the address from a result, "
            "or find the reason under “Check a URL”."
        )
    anchor = url.partition("#")[2]
    if section_at(page, url):
        return f"{without_fragment(page.id) if route_of(url) else page.id}#{anchor}"
    if anchor and "#" not in page.id and ":~:" not in anchor:
        raise InputError(f"{page.id} has no section #{anchor}. Mend the anchor, or leave it out.")
    return page.id


def _read(request: Request) -> dict[str, Any]:
    try:
        saved = ranking_edits.saved_ranking(Service.of(request).options.data)
    except InputError as mistake:
        return {"saved": RankingFile(), "mistake": mistake}
    missing: set[str] = set()
    with suppress(FreshdexError, OSError):  # the page is also of use without an index
        urls = {url for pin in saved.pins for url in pin.urls}
        missing = {url for url in urls if not _page_at(request, url)}
    return {"saved": saved, "missing": missing}


async def _page(
    request: Request, typed: dict[str, str], status: int = 200, **notes: Any
) -> Response:
    values = notes | await run_in_threadpool(_read, request)
    return await operator_page(request, "controls.html", status, typed=typed, **values)
