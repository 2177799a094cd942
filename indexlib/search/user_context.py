"""Who is searching, and the filters and boosts that this adds to a query."""

from collections.abc import Sequence
from typing import NamedTuple

from indexlib.query.filters import filter_of, without_scheme
from indexlib.query.tree import Node, Not, any_of


class Context(NamedTuple):
    """Who is asking, and from where. All but `hidden_sites` boost without filtering."""

    page: str | None = None  # the URL that the user is on
    languages: Sequence[str] = ()
    sites: Sequence[str] = ()
    hidden_sites: Sequence[str] = ()


def hiding(sites: Sequence[str]) -> list[Node]:
    """Clauses that exclude these sites."""
    return [Not(site) for site in _filters("site", sites)]


def preferences(context: Context, page_language: str) -> list[tuple[Node, str]]:
    """The filters whose matches are boosted, each with the name of its weight."""
    wanted = [
        (_filters("lang", context.languages or [page_language]), "preferred_language"),
        (_filters("site", context.sites), "preferred_site"),
    ]
    if context.page:
        address = without_scheme(context.page).partition("?")[0]
        site, folder = address.partition("/")[0], address.rpartition("/")[0]
        wanted += [(_filters("site", [place]), "current_page") for place in (site, f"{folder}/")]
    return [(any_of(filters), weight) for filters, weight in wanted if filters]


def _filters(name: str, values: Sequence[str]) -> list[Node]:
    values = [values] if isinstance(values, str) else values
    return [found for value in values if (found := filter_of(name, value))]
