"""Plain BM25 for flat queries on one machine, straight from the string to the kernel.

Such a query takes the kernel less time than building its tree and its plan takes Python. The
answer is the general path's; a test holds the two equal. An index with duplicates does without it.
"""

from indexlib.kernels import _native
from indexlib.query.flat import PHRASE, SIDE_BY_SIDE, read_flat
from indexlib.query.lexer import AND, OR
from indexlib.query.parser import MOST_TERMS
from indexlib.query.planner import Planner
from indexlib.search.shard.local import LocalShards, native_weights

_SHAPE_BY_MATCH = {"all": AND, "any": OR, "auto": SIDE_BY_SIDE}
_KERNEL_SHAPES = {AND: 0, OR: 1, PHRASE: 2}  # as in kernels/bind_searching.cpp
_MOST_WORDS_KEPT = 20_000


class _Terms(dict[str, tuple[_native.Word, int, float]]):
    """Each word's lists and weight, looked up when it is first used."""

    def __init__(self, shards: LocalShards, planner: Planner) -> None:
        self._shards = shards
        self._planner = planner
        self._fields = planner.ranking.searched_fields

    def __missing__(self, form: str) -> tuple[_native.Word, int, float]:
        if len(self) >= _MOST_WORDS_KEPT:
            self.clear()
        word = self._shards.binder.word(form)
        term = self[form] = word, self._fields, self._planner.weigh(word.live_documents)[1]
        return term


class Shortcut:
    def __init__(self, shards: LocalShards, planner: Planner) -> None:
        self._shards = shards
        self._weights = native_weights(planner.ranking)
        self._terms = _Terms(shards, planner)

    def top(
        self, query: str, k: int, match: str, count_up_to: int
    ) -> tuple[list[tuple[int, float]], int] | None:
        """The best (number, score) and the matches counted; None if it takes the general path."""
        flat = read_flat(query) if len(query) <= MOST_TERMS and match in _SHAPE_BY_MATCH else None
        if flat is None:
            return None
        shape, forms = flat
        if shape == SIDE_BY_SIDE:
            shape = _SHAPE_BY_MATCH[match] if len(forms) > 1 else OR
        # Relaxing, counting a union and weighing a repeated word are the general path's work.
        if shape == SIDE_BY_SIDE or (shape == OR and count_up_to) or len(set(forms)) < len(forms):
            return None
        terms = list(map(self._terms.__getitem__, forms))
        shards = self._shards
        return shards.binder.native.top(
            self._weights, _KERNEL_SHAPES[shape], terms, shards.hidden, k, count_up_to
        )
