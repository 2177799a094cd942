"""Turns parsed clauses into the trees to run, by the `match` option and the user's context."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from indexlib.query.filters import filter_of, without_scheme
from indexlib.query.tree import (
    EVERYTHING,
    NOTHING,
    Filter,
    Node,
    Not,
    Or,
    Phrase,
    Word,
    all_of,
    any_of,
    wanted_leaves,
)


class Context(NamedTuple):
    """Who is asking, and from where. All but `hidden_sites` boost without filtering."""

    page: str | None = None  # the URL that the user is on
    languages: Sequence[str] = ()
    sites: Sequence[str] = ()
    hidden_sites: Sequence[str] = ()


def with_all_words(clauses: list[Node]) -> Node:
    return all_of(clauses) if clauses else NOTHING


def with_some_words(clauses: list[Node]) -> Node:
    """Bare words become optional. Phrases, filters and explicit operators must still hold."""
    return _loosened(clauses, _is_bare_word)


def with_any_clause(clauses: list[Node]) -> Node:
    """Likewise, but a phrase is one more alternative. It still matches only as a phrase."""
    return _loosened(clauses, lambda node: isinstance(node, Word | Phrase) and not node.field)


def _loosened(clauses: list[Node], is_loose: Callable[[Node], bool]) -> Node:
    loose: list[Node] = []
    strict: list[Node] = []
    for clause in clauses:
        (loose if is_loose(clause) else strict).append(clause)
    if not loose:
        return with_all_words(clauses)
    # A page with the query's phrase has some of its words, even if it has no other.
    if any(map(_has_words, strict)):
        return all_of([*strict, Or((*loose, EVERYTHING))])
    return all_of([any_of(loose), *strict])


def hiding(sites: Sequence[str]) -> list[Node]:
    return [Not(site) for site in _filters("site", sites)]


def preferences(context: Context, page_language: str) -> list[tuple[Node, str]]:
    """The documents to boost, each with the name of its weight."""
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


def _is_bare_word(node: Node) -> bool:
    return (
        isinstance(node, Word) or (isinstance(node, Phrase) and node.is_name)
    ) and not node.field


def _has_words(node: Node) -> bool:
    return any(not isinstance(leaf, Filter) for leaf in wanted_leaves(node))
