"""Fits a parsed query's words to what one index holds.

Symbols that no page has are dropped, which is also how an index of an earlier analyzer answers.
Unspaced text is cut into words, and words gain the other spellings that pages have for them.
"""

from collections.abc import Mapping, Sequence

from indexlib.errors import OutOfTimeError
from indexlib.query import spellings
from indexlib.query.lookup import Lookup
from indexlib.query.segmentation import segment
from indexlib.query.synonyms import is_synonyms
from indexlib.query.tree import (
    BRANCHES,
    WORD_OR_PHRASE,
    And,
    Filter,
    Near,
    Node,
    Not,
    Or,
    Phrase,
    Word,
    all_of,
    any_of,
    forms_in,
    negation,
    wanted_leaves,
)
from indexlib.query.words import is_exact_name, is_operator, is_punctuation, name_of, plain_words

Leaf = Word | Phrase
Counts = Mapping[str, int]

# In a longer query, only this many rare words are tried in halves.
_MOST_SPLIT_WORDS = 6


def fit(clauses: list[Node], lookup: Lookup) -> list[Node]:
    """The top-level clauses, as this index can best answer them."""
    try:
        if _need_no_fitting(clauses, lookup):
            return clauses
        fitted = _Fitter(lookup).neighbours(clauses)
    except OutOfTimeError:  # the search that follows says so
        return clauses
    return fitted if _has_words(fitted) else clauses


def _need_no_fitting(clauses: list[Node], lookup: Lookup) -> bool:
    """A quick test for the usual query, which fitting would leave as it is."""
    words: Sequence[Node] = clauses
    only = clauses[0] if len(clauses) == 1 else None
    if isinstance(only, Phrase):
        is_quoted_text = not (only.is_name or only.wholes or only.spellings)
        return is_quoted_text and "".join(only.forms).isalnum()
    if isinstance(only, BRANCHES):
        words = only.children
    forms = []
    for word in words:
        if not isinstance(word, Word) or not _is_plain(word):
            return False
        forms.append(word.form)
    if (fewest := min(lookup.counts(forms).values(), default=0)) < spellings.RARE_WORD_PAGES:
        return False
    if len(forms) == 1 or isinstance(only, Or) or not (joined := spellings.joined_forms(forms)):
        return True
    return spellings.is_by_chance(max(lookup.counts(joined).values()), fewest)


def _is_plain(word: Word) -> bool:
    return word.form.isalpha() and not (word.relatives or word.wholes or word.spellings)


class _Fitter:
    def __init__(self, lookup: Lookup) -> None:
        self._lookup = lookup
        self._splits_left = _MOST_SPLIT_WORDS

    def neighbours(self, nodes: list[Node]) -> list[Node]:
        """Fit nodes that stand side by side, and so may be the halves of a word."""
        nodes = _with_optional_punctuation(nodes)
        joins = spellings.joins(nodes) if len(nodes) > 1 else []
        forms: list[str] = []
        for node in nodes:
            if isinstance(node, WORD_OR_PHRASE):
                forms += (*forms_in(node), *node.wholes, *node.relatives)
        for _, _, leaf in joins:
            forms += forms_in(leaf)
        counts = self._lookup.counts(forms) if forms else {}
        joined: dict[int, list[Leaf]] = {}
        for start, end, leaf in joins:
            if spellings.is_in_use(leaf, nodes[start:end], counts) and self._lookup.occurs(leaf):
                for place in range(start, end):
                    joined.setdefault(place, []).append(leaf)
        fitted: list[Node] = []
        for place, node in enumerate(nodes):
            if isinstance(node, WORD_OR_PHRASE):
                fitted += self._leaf(node, counts, joined.get(place, []))
            else:
                fitted += self._branch(node)
        return fitted

    def _branch(self, node: Node) -> list[Node]:
        match node:
            case And(children) if children:
                fitted = self.neighbours(list(children))
                return [all_of(fitted)] if fitted else []
            case Or(children) if children:
                groups = [self._alone(child) for child in children]
                return [any_of([all_of(group) for group in groups if group])] * any(groups)
        return self._literal(node)

    def _alone(self, node: Node) -> list[Node]:
        return [node] if _need_no_fitting([node], self._lookup) else self.neighbours([node])

    def _literal(self, node: Node) -> list[Node]:
        """Only drop unknown symbols: what is excluded, or must be near, is taken as typed."""
        match node:
            case Word() | Phrase():
                counts = self._lookup.counts([*forms_in(node), *node.wholes])
                leaf = _without_unknown_symbols(node, counts)
                return [leaf._replace(spellings=())] if leaf else []
            case Near(left, right, distance):
                sides = [*self._literal(left), *self._literal(right)]
                leaves = [side for side in sides if isinstance(side, WORD_OR_PHRASE)]
                return [Near(leaves[0], leaves[1], distance)] if len(leaves) == 2 else sides
            case Not(child):
                return [negation(each) for each in self._literal(child)]
            case And(children) | Or(children) if children:
                kept = tuple(each for child in children for each in self._literal(child))
                return [type(node)(kept)] if kept else []
        return [node]

    def _leaf(self, typed: Leaf, counts: Counts, joined: list[Leaf]) -> list[Leaf]:
        if isinstance(typed, Word):
            if is_synonyms(typed.form):
                return [typed]
            if _is_plain(typed):
                return [self._with_spellings(typed, counts[typed.form], joined)]
        leaf = _without_unknown_symbols(typed, counts)
        if leaf is None:
            return []
        if isinstance(leaf, Phrase) and leaf.characters:
            return segment(leaf, self._lookup)
        if forms_in(leaf) != forms_in(typed):
            return [leaf]
        others = joined + [each for each in spellings.variants(leaf) if self._lookup.occurs(each)]
        if isinstance(leaf, Word) and leaf.relatives:
            others += filter(self._lookup.occurs, spellings.camel_case_run(leaf, counts))
        return [self._with_spellings(leaf, min(map(counts.__getitem__, forms_in(leaf))), others)]

    def _with_spellings(self, leaf: Leaf, pages: int, others: list[Leaf]) -> Leaf:
        """The leaf, which `pages` have, with the other spellings, and its halves if it is rare."""
        if pages < spellings.RARE_WORD_PAGES and self._splits_left and isinstance(leaf, Word):
            self._splits_left -= 1
            others = others + spellings.splits(leaf, pages > 0, self._lookup)
        if not others:
            return leaf._replace(spellings=()) if leaf.spellings else leaf
        # A word that pages only spell otherwise is not a typo.
        first, *others = dict.fromkeys([leaf, *others] if pages else others)
        return first._replace(spellings=tuple(others))


def _with_optional_punctuation(nodes: list[Node]) -> list[Node]:
    """Beside words, a symbol such as % or -- adds to the score but is not required."""
    symbols = {n: n.form for n in nodes if isinstance(n, Word) and is_punctuation(n.form)}
    if not symbols:
        return nodes
    kept = [node for node in nodes if node not in symbols]
    for place, node in enumerate(kept):
        if isinstance(node, WORD_OR_PHRASE):
            kept[place] = node._replace(wholes=(*node.wholes, *symbols.values()))
            return kept
    return kept if _has_words(kept) else nodes


def _has_words(nodes: list[Node]) -> bool:
    if nodes and isinstance(nodes[0], WORD_OR_PHRASE):
        return True
    return any(not isinstance(leaf, Filter) for node in nodes for leaf in wanted_leaves(node))


def _without_unknown_symbols(leaf: Leaf, counts: Counts) -> Leaf | None:
    """The leaf, less the operators, flags and whole names that no page has."""
    if leaf.wholes:
        leaf = leaf._replace(wholes=tuple(filter(counts.get, leaf.wholes)))
    unknown = {
        form
        for form in forms_in(leaf)
        if not counts[form] and (is_operator(form) or is_exact_name(form))
    }
    if not unknown:
        return leaf
    if isinstance(leaf, Word):
        if leaf.form.startswith("__"):  # __all__ never means "all"
            return leaf
        if not (words := plain_words(leaf.form)):
            return None
        if leaf.form.endswith("*"):
            return leaf._replace(form=f"{words[0]}*", width=1) if len(words) == 1 else leaf
        return name_of(words, leaf.field)
    kept = [pair for pair in zip(leaf.forms, leaf.offsets, strict=True) if pair[0] not in unknown]
    if not kept:
        return None
    forms, offsets = zip(*kept, strict=True)
    return leaf._replace(forms=forms, offsets=offsets)
