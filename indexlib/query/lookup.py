"""What fitting a query may ask of an index."""

from collections.abc import Callable
from typing import Protocol

from indexlib.query.tree import Phrase, Word


class Lookup(Protocol):
    @property
    def counts(self) -> Callable[[list[str]], dict[str, int]]:
        """Gives, for each folded word, about how many pages have it."""

    def occurs(self, leaf: Word | Phrase) -> bool:
        """Whether any page matches."""
