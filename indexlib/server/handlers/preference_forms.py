"""The preferences page, and the forms that change a visitor's preferences."""

from starlette.requests import Request
from starlette.responses import Response

from indexlib.errors import UsageError
from indexlib.server.forms import Form, read_form
from indexlib.server.languages import LANGUAGE_NAMES
from indexlib.server.preferences import COOKIE, PAGE_SIZES, Preferences
from indexlib.server.security import refuse_other_sites
from indexlib.server.templating import redirect, render, set_cookie

COOKIE_SECONDS = 365 * 24 * 3600


async def show(request: Request) -> Response:
    given = Form(request.query_params)
    return _form(request, Preferences.of(request), given.text("q"), saved=given.flag("saved"))


async def save(request: Request) -> Response:
    refuse_other_sites(request)
    form = await read_form(request)
    try:
        chosen = Preferences() if form.flag("reset") else Preferences.from_form(form)
        return _save_and_redirect(request, chosen, form.text("q"))
    except UsageError as error:
        typed = Preferences(form.text("language"), form.words("sites"), form.words("hidden_sites"))
        return _form(request, typed, form.text("q"), status=400, problem=str(error))


async def rate_site(request: Request) -> Response:
    """Prefer or hide one site, from the menu of a result."""
    refuse_other_sites(request)
    form = await read_form(request)
    rating = form.choice("rating", ("neutral", "prefer", "hide"))
    chosen = Preferences.of(request)
    for site in form.sites("site"):
        chosen = chosen.with_site(site, rating)
    return _save_and_redirect(request, chosen, form.text("q"))


def _form(
    request: Request, preferences: Preferences, query: str, status: int = 200, **notes: object
) -> Response:
    choices = {"languages": LANGUAGE_NAMES, "page_sizes": PAGE_SIZES}
    values = {"preferences": preferences, "query": query, **choices, **notes}
    return render(request, "preferences.html", status, **values)


def _save_and_redirect(request: Request, chosen: Preferences, query: str) -> Response:
    response = (
        redirect(request, "/", q=query) if query else redirect(request, "/preferences", saved=1)
    )
    seconds = 0 if chosen == Preferences() else COOKIE_SECONDS
    set_cookie(request, response, COOKIE, chosen.to_cookie(), seconds)
    return response
