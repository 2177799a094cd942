"""Binds a query tree to one shard's posting lists, as the nested tuples that the kernels take.

The tree is searched from the top for subexpressions whose matches are cached, so the largest
is used. The cache holds matches unscored and unmasked, and belongs to one version of one shard.
"""

from collections.abc import Sequence
from functools import lru_cache

from indexlib.errors import OutOfTimeError
from indexlib.kernels import _native
from indexlib.kernels.structs import BoundPhrase, BoundTerm, Condition
from indexlib.query import deadline
from indexlib.query.parser import MAX_PREFIXES
from indexlib.query.plan import FIELD_BITS, Term
from indexlib.query.synonyms import is_synonyms, phrases_in
from indexlib.query.tree import WORD_OR_PHRASE, And, Filter, Near, Node, Not, Or, Phrase, Word
from indexlib.search.shard.cache import SizedCache
from indexlib.search.shard.filters import select
from indexlib.search.shard.segments import OpenSegment
from indexlib.text import ANALYZER_VERSION
from indexlib.text.stemming import QueryStemmer

# As in kernels/matcher.hpp.
_PHRASE, _NEAR, _SET, _ALL, _ANY, _NOT = range(6)
_NOTHING = (_ANY, ())
_EVERYTHING = (_NOT, [_NOTHING])

_WORDS_BYTES = 64 << 20
_SIGHTINGS_KEPT = 8192
# Finding all the matches of a subexpression costs more than a pruned search, so it must recur.
_SIGHTINGS_TO_CACHE = 3
# Of the time left, what a query may spend on filling the cache for later ones.
_CACHING_SHARE = 0.25


class _WordFinder:
    """Looks up the forms that the cache of words can't: any but ASCII letters and digits."""

    def __init__(self, shard: _native.Shard, tags: Sequence[int], stemmer: QueryStemmer) -> None:
        self._shard = shard
        self._tags = tags
        self._stemmer = stemmer
        # One query's prefixes may overflow the cache, and must not be expanded again in each phase.
        self._find_prefix = lru_cache(MAX_PREFIXES)(shard.find_prefix)

    def __call__(self, words: _native.WordCache, form: str) -> _native.Word:
        if form.endswith("*"):
            return self._find_prefix(form[:-1])
        if is_synonyms(form):
            return self._shard.merge_synonyms([bound_phrase(words, p) for p in phrases_in(form)])
        return self._shard.find_word(form, self._tags, self._stemmer.stems(form))


def bound_phrase(words: _native.WordCache, leaf: Word | Phrase) -> BoundPhrase:
    if isinstance(leaf, Word):
        return [(words.word(leaf.form), 0)], leaf.width
    return [*zip(map(words.word, leaf.forms), leaf.offsets, strict=True)], leaf.width


class Binder:
    """Turns the parts of a query into what the kernels take. `native` is the kernels' shard."""

    def __init__(
        self, segments: Sequence[OpenSegment], tags: Sequence[int], cache_bytes: int
    ) -> None:
        self.native = _native.Shard()
        for segment in segments:
            segment.add_to(self.native)
        self._segments = segments
        stemmer = QueryStemmer(tags, segments[0].analyzer if segments else ANALYZER_VERSION)
        finder = _WordFinder(self.native, tags, stemmer)
        self.words = _native.WordCache(self.native, tags, stemmer.for_ascii, finder, _WORDS_BYTES)
        self._matches: SizedCache[tuple[Node, int], _native.DocumentSet] = SizedCache(cache_bytes)
        self._sightings: dict[int, int] = {}
        self._is_caching = cache_bytes > 0

    def terms(self, terms: Sequence[Term]) -> list[BoundTerm]:
        return [(self.words.word(form), fields, weight) for form, fields, weight in terms]

    def condition(self, node: Node, fields: int) -> Condition:
        """`node` as a condition. `fields` has a bit for each field that a bare word searches."""
        try:
            with deadline.share_of_time_left(_CACHING_SHARE):
                return self._condition(node, fields, may_fill_cache=True)
        except OutOfTimeError:
            return self._condition(node, fields, may_fill_cache=False)

    def matches(self, node: Node, fields: int) -> _native.DocumentSet:
        """Every document that matches `node`, visible or not. The result is cached."""
        if found := self._matches.get((node, fields)):
            return found
        if isinstance(node, Filter):
            found = select(self.native, self._segments, node)
        else:
            found = self.native.evaluate(self._bind(node, fields, may_fill_cache=True))
        return self._matches.put((node, fields), found, found.size)

    def _condition(self, node: Node, fields: int, may_fill_cache: bool) -> Condition:
        if isinstance(node, Filter):
            return _SET, self.matches(node, fields)
        if self._is_caching and not isinstance(node, Word):
            if cached := self._matches.get((node, fields)):
                return _SET, cached
            if may_fill_cache and isinstance(node, (Phrase, Near)) and self._recurs(node):
                return _SET, self.matches(node, fields)
        return self._bind(node, fields, may_fill_cache)

    def matches_among(
        self, documents: _native.DocumentSet, node: Node, fields: int
    ) -> _native.DocumentSet:
        """Those of `documents` that match. It tests each in turn, so it suits small sets."""
        return self.native.evaluate((_ALL, [(_SET, documents), self.condition(node, fields)]))

    def _recurs(self, node: Node) -> bool:
        if len(self._sightings) >= _SIGHTINGS_KEPT:
            self._sightings.clear()
        key = hash(node)
        self._sightings[key] = count = self._sightings.get(key, 0) + 1
        return count >= _SIGHTINGS_TO_CACHE

    def _bind(self, node: Node, fields: int, may_fill_cache: bool) -> Condition:
        if isinstance(node, WORD_OR_PHRASE):
            fields = FIELD_BITS.get(node.field, fields)
            own = _PHRASE, [bound_phrase(self.words, node)], fields
            if not node.spellings:
                return own
            return _ANY, [own, *(self._bind(each, fields, False) for each in node.spellings)]
        match node:
            case Near(left, right, distance):
                named = left.field or right.field
                sides = [bound_phrase(self.words, left), bound_phrase(self.words, right)]
                return _NEAR, sides, FIELD_BITS.get(named, fields), distance
            case And(()):
                return _EVERYTHING
            case And(children):
                return _ALL, [self._condition(child, fields, may_fill_cache) for child in children]
            case Or(children):
                return _ANY, [self._condition(child, fields, may_fill_cache) for child in children]
            case Not(child):
                return _NOT, [self._condition(child, fields, may_fill_cache)]
        return self._condition(node, fields, may_fill_cache)
