"""Combines a query's top-level clauses into one tree, in the ways that `match` can ask for."""

from collections.abc import Callable

from indexlib.query.tree import (
    EVERYTHING,
    NOTHING,
    Filter,
    Node,
    Or,
    Phrase,
    Word,
    all_of,
    any_of,
    wanted_leaves,
)


def with_all_words(clauses: list[Node]) -> Node:
    """Every clause is required."""
    return all_of(clauses) if clauses else NOTHING


def with_some_words(clauses: list[Node]) -> Node:
    """Bare words become optional. Phrases, filters and explicit operators must still hold."""
    return _loosened(clauses, _is_bare_word)


def with_any_clause(clauses: list[Node]) -> Node:
    """Like `with_some_words`, but phrases become optional too."""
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


def _is_bare_word(node: Node) -> bool:
    return (
        isinstance(node, Word) or (isinstance(node, Phrase) and node.is_name)
    ) and not node.field


def _has_words(node: Node) -> bool:
    return any(not isinstance(leaf, Filter) for leaf in wanted_leaves(node))
