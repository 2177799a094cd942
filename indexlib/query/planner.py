"""Flattens a logical tree into a physical plan."""

from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter
from typing import Generic, Protocol, TypeVar

from indexlib.query.plan import BROWSE, FIELD_BITS, INTERSECT, MAXSCORE, SCAN, Plan
from indexlib.query.prose import prose_frequencies
from indexlib.query.synonyms import is_synonyms
from indexlib.query.tree import (
    BRANCHES,
    EVERYTHING,
    And,
    Filter,
    Near,
    Node,
    Not,
    Or,
    Phrase,
    Word,
    all_of,
    forms_in,
    wanted_leaves,
)
from indexlib.segment import TEXT
from indexlib.text.stopwords import stop_words_among

# From this many words on, a query is prose, and its stop words don't score.
LONG_QUERY_WORDS = 5
# What the parts of a name such as HashMap or pg_dump are worth beside the name.
RELATIVE_SHARE = 0.25
# What another spelling of a word is worth beside the one that was typed.
SPELLING_SHARE = 0.25
# What the words of a term with synonyms are worth where they stand apart.
_APART_SHARE = 0.05
# Reading positions costs about this many times as much as reading postings.
_POSITION_COST = 4

# For each word, the number of live documents that have it in each field.
Frequencies = Mapping[str, Sequence[int]]
_Key = tuple[str, int]
_FORM_OF_KEY, _TERM_OF_ROW = itemgetter(0), itemgetter(2)


class Scoring(Protocol):
    """What the planner needs to know of a ranking."""

    @property
    def is_plain(self) -> bool: ...

    @property
    def is_prose(self) -> bool: ...

    @property
    def searched_fields(self) -> int: ...

    def term_weight(self, document_frequency: int, query_frequency: float) -> float: ...


R = TypeVar("R", bound=Scoring)


class QueryPlanner(Generic[R]):
    """Plans queries for one index version and one ranking. `count` gives words' frequencies."""

    def __init__(
        self,
        ranking: R,
        documents: int,
        languages: Sequence[str],
        count: Callable[[list[str]], Frequencies],
    ) -> None:
        self.ranking = ranking
        self._documents = documents
        self._languages = languages
        self._count = count
        self._fields = ranking.searched_fields
        self._is_plain, self._is_prose = ranking.is_plain, ranking.is_prose

    def plan(self, tree: Node) -> Plan:
        """Choose the join, order and weigh its terms, and leave the rest as a condition."""
        leaves = wanted_leaves(tree)
        repeats = self._scored_words(leaves)
        required: dict[_Key, None] = {}
        checks: list[Node] = []
        self._split(tree.children if isinstance(tree, And) else (tree,), required, checks)
        join = INTERSECT
        if not required:
            join, checks = self._choose_union(checks, repeats)
        forms = [*map(_FORM_OF_KEY, repeats)]
        for check in checks:
            forms += forms_in(check)
        counts = self._count(forms)
        if self._is_prose:
            repeats = prose_frequencies(repeats, counts)

        cost, has_unknown_word, weigh = 0, False, self.ranking.term_weight
        rows = []
        for key, times in repeats.items():
            form, fields = key
            # Prefer the text's count: URLs and anchor texts repeat a word all over a site.
            if frequency := counts[form][TEXT] or max(counts[form]):
                cost += frequency
            else:
                has_unknown_word = True
            rows.append((key not in required, frequency, (form, fields, weigh(frequency, times))))
        rows.sort()
        condition = None
        if checks:
            condition = self._cheapest_first(all_of(checks), counts)
            cost += self._checking_cost(condition, counts) + self._documents * (join >= SCAN)
        terms = [*map(_TERM_OF_ROW, rows)]
        return Plan(
            tree,
            self._fields,
            join,
            terms,
            len(required),
            condition,
            cost,
            has_unknown_word,
            leaves,
        )

    def _key(self, form: str, field: str) -> _Key:
        return form, FIELD_BITS[field] if field else self._fields

    def _scored_words(self, leaves: list[Word | Phrase | Filter]) -> dict[_Key, float]:
        """Each scored word's query frequency: a fraction for parts of names, 0 for stop words."""
        repeats: dict[_Key, float] = {}
        extras: dict[_Key, float] = {}
        for leaf in leaves:
            if isinstance(leaf, Word):
                key = leaf.form, FIELD_BITS.get(leaf.field, self._fields)
                repeats[key] = repeats.get(key, 0) + 1
            elif isinstance(leaf, Phrase):
                # An unspaced word has no whole to score, so its pairs count in full.
                are_parts = leaf.is_name and not leaf.characters
                share = RELATIVE_SHARE if are_parts and not self._is_plain else 1
                fields = FIELD_BITS.get(leaf.field, self._fields)
                for form in leaf.forms:
                    repeats[form, fields] = repeats.get((form, fields), 0) + share
            else:
                continue
            if leaf.relatives or leaf.wholes or leaf.spellings:
                extras |= self._extras(leaf)
        if not self._is_plain and sum(repeats.values()) >= LONG_QUERY_WORDS:
            stops = stop_words_among((form for form, _ in repeats), self._languages)
            if any(form not in stops for form, _ in repeats):
                repeats |= {key: 0 for key in repeats if key[0] in stops}
        return extras | repeats if extras else repeats

    def _extras(self, leaf: Word | Phrase) -> dict[_Key, float]:
        """The query frequencies of the words that add to a leaf's score."""
        shares: dict[str, float] = {}
        for spelling in leaf.spellings:
            forms = forms_in(spelling)
            share = _APART_SHARE if isinstance(spelling, And) else SPELLING_SHARE
            # Letters can join by chance, but 512GB stands for both words of `512 GB`.
            is_sure = len(forms) == 1 and not (forms[0].isalpha() or is_synonyms(forms[0]))
            shares |= dict.fromkeys(forms, 2 if is_sure else share / len(forms))
        if not self._is_plain:
            shares |= dict.fromkeys(leaf.relatives, RELATIVE_SHARE) | dict.fromkeys(leaf.wholes, 1)
        return {self._key(form, leaf.field): share for form, share in shares.items()}

    def _split(self, nodes: Sequence[Node], required: dict[_Key, None], checks: list[Node]) -> None:
        """Find the words that a match of all the nodes has, and what is then left to check."""
        for node in nodes:
            if isinstance(node, Word) and not node.spellings:
                required[node.form, FIELD_BITS.get(node.field, self._fields)] = None
            elif isinstance(node, Phrase) and not node.spellings:
                fields = FIELD_BITS.get(node.field, self._fields)
                for form in node.forms:
                    required[form, fields] = None
                if len(node.forms) > 1:
                    checks.append(node)
            elif isinstance(node, And):
                self._split(node.children, required, checks)
            elif isinstance(node, Near):
                self._split((node.left, node.right), required, [])
                checks.append(node)
            elif not (isinstance(node, Or) and EVERYTHING in node.children):
                checks.append(node)

    def _choose_union(
        self, checks: list[Node], scored: dict[_Key, float]
    ) -> tuple[int, list[Node]]:
        """Choose the join when no single word is required. Returns it, and the checks left."""
        for check in checks:
            # MaxScore proposes just the documents that have one of the scored words.
            if isinstance(check, Or) and scored.keys() == {
                isinstance(child, Word) and self._key(child.form, child.field)
                for child in check.children
            }:
                return MAXSCORE, [other for other in checks if other is not check]
        if any(map(_needs_a_word, checks)):
            return MAXSCORE, checks
        return SCAN if scored or self._is_plain else BROWSE, checks

    def _cheapest_first(self, node: Node, counts: Frequencies) -> Node:
        """Pushes filters ahead of the words, rare words ahead of common, and negations last."""
        if isinstance(node, Not):
            return Not(self._cheapest_first(node.child, counts))
        if not isinstance(node, BRANCHES):
            return node
        children = [self._cheapest_first(child, counts) for child in node.children]
        children.sort(
            key=lambda child: (isinstance(child, Not), self._checking_cost(child, counts))
        )
        return type(node)(tuple(children))

    def _checking_cost(self, node: Node, counts: Frequencies) -> int:
        if isinstance(node, BRANCHES):
            return sum(self._checking_cost(child, counts) for child in node.children)
        if isinstance(node, Not):
            return self._checking_cost(node.child, counts)
        frequencies = [*map(max, map(counts.__getitem__, forms_in(node)))]
        if len(frequencies) > 1:
            return _POSITION_COST * len(frequencies) * min(frequencies)
        return sum(frequencies)


def _needs_a_word(node: Node) -> bool:
    """Whether every match has one of the words that the node asks for."""
    if isinstance(node, And):
        return any(map(_needs_a_word, node.children))
    if isinstance(node, Or):
        return all(map(_needs_a_word, node.children))
    return not isinstance(node, (Filter, Not))
