"""Setting preferences."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from indexlib.errors import UsageError
from indexlib.server.access import refuse_other_sites
from indexlib.server.languages import LANGUAGE_NAMES
from indexlib.server.parameters import Parameters, read_form
from indexlib.server.preferences import COOKIE, PAGE_SIZES, Preferences
from indexlib.server.rendering import redirect, render, set_cookie

COOKIE_SECONDS = 365 * 24 * 3600


async def show(request: Request) -> Response:
    given = Parameters(request.query_params)
    return _form(request, Preferences.of(request), given.text("q"), saved=given.flag("saved"))


async def save(request: Request) -> Response:
    refuse_other_sites(request)
    form = await read_form(request)
    try:
        chosen = Preferences() if form.flag("reset") else Preferences.from_form(form)
        return _remember(request, chosen, form.text("q"))
    except UsageError as error:
        typed = Preferences(form.text("language"), form.words("sites"), form.words("hidden_sites"))
        return _form(request, typed, form.text("q"), status=400, problem=str(error))


async def rate_site(request: Request) -> Response:
    """Prefer or hide one site, from the menu of a result."""
    refuse_other_sites(request)
    form = await read_form(request)
    standing = form.choice("standing", ("neutral", "prefer", "hide"))
    chosen = Preferences.of(request)
    for site in form.sites("site"):
        chosen = chosen.with_site(site, standing)
    return _remember(request, chosen, form.text("q"))


def _form(
    request: Request, preferences: Preferences, query: str, status: int = 200, **notes: object
) -> Response:
    choices = {"languages": LANGUAGE_NAMES, "page_sizes": PAGE_SIZES}
    values = {"preferences": preferences, "query": query, **choices, **notes}
    return render(request, "preferences.html", status, **values)


def _remember(request: Request, chosen: Preferences, query: str) -> Response:
    response = (
        redirect(request, "/", q=query) if query else redirect(request, "/preferences", saved=1)
    )
    seconds = 0 if chosen == Preferences() else COOKIE_SECONDS
    set_cookie(request, response, COOKIE, chosen.to_cookie(), seconds)
    return response


ROUTES = [
    Route("/preferences", show),
    Route("/preferences", save, methods=["POST"]),
    Route("/preferences/site", rate_site, methods=["POST"]),
]
