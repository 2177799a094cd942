"""Finds the other ways in which an index's pages join or split a query's words.

The index itself gives Wi-Fi and Node.js the terms of wifi and nodejs. The rest is cheaper here:
`512 GB` for 512GB, `filesystem` for "file system", and `EggCounter` inside a longer name.
"""

import re
from collections.abc import Mapping
from itertools import compress

from indexlib.query.lookup import Lookup
from indexlib.query.tree import WORD_OR_PHRASE, Node, Phrase, Word, forms_in
from indexlib.query.words import name_of
from indexlib.text.normalization import keyboard_spellings

Leaf = Word | Phrase
Counts = Mapping[str, int]

# A word that this many pages have is not tried in halves.
RARE_WORD_PAGES = 20
_LONGEST_SPLIT = 32
_MOST_JOINED = 3
_CHANCE_RATIO = 30
# These stand beside so many words that a compound is more likely chance: `a part`, `not able`.
_NEVER_LAST = {"a", "an", "the", "and", "or", "not", "as", "at", "by", "for", "of", "to"}
_NEVER_LAST |= {"are", "be", "is", "he", "i", "it", "we", "you"}
_NEVER_FIRST = _NEVER_LAST | {"can", "in", "me", "no", "on", "so", "with"}
_DIGITS_OR_LETTERS = re.compile(r"\d+|\D+")
_TRANSLITERATED_UMLAUT = re.compile("(?<=[aou])e")
_FIRST_UNSPACED = "\u0e00"


def joins(nodes: list[Node]) -> list[tuple[int, int, Leaf]]:
    """Each stretch of neighbouring leaves that may be written as one: its start, end and leaf."""
    found = []
    for start, first in enumerate(nodes):
        if not (forms := _plain_forms(first)) or not isinstance(first, WORD_OR_PHRASE):
            continue
        for end, last in enumerate(nodes[start + 1 : start + _MOST_JOINED], start + 2):
            more = _plain_forms(last)
            if not more or not isinstance(last, WORD_OR_PHRASE) or last.field != first.field:
                break
            if not _is_compound(forms[-1], more[0]):
                break
            forms = (*forms[:-1], forms[-1] + more[0], *more[1:])
            found.append((start, end, name_of(forms, first.field)))
            if len(more[0]) > 2:  # only initials and the like are joined in threes
                break
    return found


def joined_forms(forms: list[str]) -> list[str]:
    """The words that `joins` may give for these words, which have only letters."""
    joined = []
    for place in range(1, len(forms)):
        before, form = forms[place - 1], forms[place]
        if before not in _NEVER_FIRST and form not in _NEVER_LAST:
            joined.append(before + form)
        if place > 1 and len(before) < 3 and before not in _NEVER_LAST:
            joined.append(forms[place - 2] + before + form)
    return joined


def is_in_use(joined: Leaf, typed: list[Node], counts: Counts) -> bool:
    """Whether pages have the joined words, and not only by chance."""
    forms = forms_in(joined)
    pages = min(map(counts.__getitem__, forms))
    if not pages or not "".join(forms).isalpha():
        return pages > 0
    return not is_by_chance(pages, min(counts[form] for node in typed for form in forms_in(node)))


def is_by_chance(joined_pages: int, typed_pages: int) -> bool:
    """Whether a joined word is too rare, beside the rarest of its words, to be their compound."""
    return joined_pages * _CHANCE_RATIO < typed_pages


def variants(leaf: Leaf) -> list[Leaf]:
    """Spellings that follow from a leaf's own shape. An index may have none of them."""
    found = [each for each in leaf.spellings if isinstance(each, Word | Phrase)]
    forms, field = _plain_forms(leaf), leaf.field
    if isinstance(leaf, Word) and leaf.form.endswith("*"):  # a prefix is not normalised
        found += [Word(form, field) for form in keyboard_spellings(leaf.form)]
    if not forms or (isinstance(leaf, Word) and leaf.form.isalpha()):
        return found
    pieces = tuple(piece for form in forms for piece in _DIGITS_OR_LETTERS.findall(form))
    if len(forms) < len(pieces) <= len(forms) + 2 and sum(map(str.isalpha, "".join(forms))) > 1:
        found.append(name_of(pieces, field))
    if len(forms) > 1:
        if forms[0].isdigit():
            found.append(name_of((f"v{forms[0]}", *forms[1:]), field))
        elif forms[0][0] == "v" and forms[0][1:].isdigit():
            found.append(name_of((forms[0][1:], *forms[1:]), field))
        elif not any(form[0].isdigit() for form in forms):
            found.append(Word("".join(forms), field))
    return found


def camel_case_run(word: Word, counts: Counts) -> list[Leaf]:
    """The word's parts inside one longer name, unless only the word itself can have them all."""
    parts = word.relatives
    if len(set(parts)) < 2 or "".join(parts) != word.form:
        return []
    if min(counts[part] for part in parts) <= counts[word.form]:
        return []
    return [_in_one_name(parts, word.field)]


def splits(word: Word, is_known: bool, lookup: Lookup) -> list[Leaf]:
    """The ways to write a rare word in several that pages have."""
    form, field = word.form, word.field
    if not (form.isalpha() and 4 <= len(form) <= _LONGEST_SPLIT and form < _FIRST_UNSPACED):
        return []
    halves = [(form[:cut], form[cut:]) for cut in range(1, len(form) - 1)]
    # A word that no page has is the quickest to look up, and that is mostly the longer half.
    longer = [start if len(start) > len(end) else end for start, end in halves]
    counts = lookup.counts(longer)
    halves = [
        (start, end)
        for start, end in compress(halves, map(counts.get, longer))
        # The s of user's and the t of don't start no compound.
        if start not in ("s", "t") and _is_compound(start, end)
    ]
    if halves:
        counts = lookup.counts([half for pair in halves for half in pair])
        halves = [(start, end) for start, end in halves if counts[start] and counts[end]]
    found = [name_of(pair, field) for pair in halves]
    if len(word.relatives) > 2 and "".join(word.relatives) == form:
        found.append(name_of(word.relatives, field))
    if not is_known:
        found += [_in_one_name(pair, field) for pair in halves if pair[0] != pair[1]]
        if (plain := _TRANSLITERATED_UMLAUT.sub("", form)) != form and len(plain) > 3:
            found.append(Word(plain, field))
    return [leaf for leaf in found if lookup.occurs(leaf)]


def _in_one_name(parts: tuple[str, ...], field: str) -> Phrase:
    return Phrase(parts, (0,) * len(parts), field, 1, is_name=True)


def _plain_forms(node: Node) -> tuple[str, ...]:
    """The words of a leaf that is made only of words, in a script that spaces them."""
    if isinstance(node, Word):
        return (node.form,) if node.form.isalnum() and node.form < _FIRST_UNSPACED else ()
    if not (isinstance(node, Phrase) and node.is_name and len(node.forms) == node.width):
        return ()
    forms = node.forms
    return forms if all(form.isalnum() and form < _FIRST_UNSPACED for form in forms) else ()


def _is_compound(first: str, second: str) -> bool:
    """Whether two words may be one. `4 2` is not 42, and `a part` is not "apart"."""
    if first[-1].isdigit() or second[0].isdigit():
        return first[-1].isdigit() != second[0].isdigit()
    return first not in _NEVER_FIRST and second not in _NEVER_LAST
