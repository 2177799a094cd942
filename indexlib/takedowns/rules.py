"""What one takedown hides: the names that its rule covers, and the copies that were found."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

_SCHEMES = ("http://", "https://")


def in_both_schemes(name: str) -> list[str]:
    """A web URL as http and as https, the given one first. Any other name stands alone."""
    for scheme, other in (_SCHEMES, _SCHEMES[::-1]):
        if name.startswith(scheme):
            return [name, other + name.removeprefix(scheme)]
    return [name]


class Names(NamedTuple):
    """A set of ids and URLs: some whole, and all that start with one of the prefixes."""

    exact: frozenset[str] = frozenset()
    prefixes: tuple[str, ...] = ()

    @classmethod
    def of(cls, exact: Iterable[str], prefixes: Iterable[str] = ()) -> "Names":
        """With each web URL in both schemes."""
        return cls(
            frozenset(each for name in exact for each in in_both_schemes(name)),
            tuple(sorted({each for name in prefixes for each in in_both_schemes(name)})),
        )

    def __bool__(self) -> bool:
        return bool(self.exact or self.prefixes)

    def has(self, name: str | None) -> bool:
        return name is not None and (name in self.exact or name.startswith(self.prefixes))


class Rule(NamedTuple):
    """What the operator asked to hide.

    That is one `page`; a `path` and all below it; or every name that starts with some `text`.
    """

    target: str
    extent: Literal["page", "path", "text"] = "page"

    @classmethod
    def of(cls, target: str, *, prefix: bool) -> "Rule":
        """A prefix ends at a path segment, unless it is of ids that have no path."""
        if not prefix:
            return cls(target)
        return cls(target, "path" if "/" in target else "text")

    @property
    def is_prefix(self) -> bool:
        return self.extent != "page"

    def names(self) -> Names:
        """Return the ids and URLs that the rule covers."""
        target = self.target
        if self.extent == "page":
            return Names.of([target])
        if self.extent == "text" or target.endswith(tuple("/?&=#")):
            return Names.of([], [target])
        separators = "&#" if "?" in target else "/?#;"
        return Names.of([target], [target + separator for separator in separators])


class Findings(NamedTuple):
    """What tracing one rule through the corpus has found. Findings only ever grow."""

    since: int  # the corpus's highest sequence number when the rule was first traced
    copies: dict[str, str]  # each copy's id, and the id of the page that it copies
    former_copies: dict[str, list[str]]  # ids, and the index versions in which they are copies
    generic: list[str]  # fingerprints and URLs that turned out to be a site's generic page

    def merged(self, other: "Findings") -> "Findings":
        former = {
            name: sorted({*self.former_copies.get(name, ()), *other.former_copies.get(name, ())})
            for name in self.former_copies | other.former_copies
        }
        generic = sorted({*self.generic, *other.generic})
        return Findings(min(self.since, other.since), other.copies | self.copies, former, generic)
