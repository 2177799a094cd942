"""Turns typed text into leaves of the tree, with the tokenizer that the index uses."""

import re

from indexlib.query.tree import Phrase, Word
from indexlib.text.folding import fold
from indexlib.text.tokens import CHARACTER, PAIR, PART, WHOLE, WORD, tokenize

# Clitics, as in user's and l'amour, are not searched for.
_CLITIC = re.compile(r"(?<=\w)['’](?:[dmst]|ll|re|ve)\b|\b[cdjlmnst]['’](?=\w)", re.IGNORECASE)


def leaves_of(text: str, field: str) -> list[Word | Phrase]:
    """The words of unquoted text that has no spaces."""
    if text.isalnum() and text.isascii() and (text.islower() or text.istitle()) and len(text) < 64:
        return [Word(text.lower(), field)]
    leaves: list[Word | Phrase] = []
    words, wholes, parts = _analyse(_CLITIC.sub(" ", text))
    next_free = 0
    for index, (form, position, width) in enumerate(words):
        if position < next_free:
            continue
        names = wholes.get(position, [])
        if not names:
            leaves.append(Word(form, field, width, _folded(parts.get(position, []))))
            continue
        # pg_dump is the phrase "pg dump", and scores more where it is written as one name.
        count = max(1, sum(map(bool, names[-1].split("_"))))
        forms = tuple(member[0] for member in words[index : index + count])
        leaves.append(Phrase(forms, tuple(range(len(forms))), field, count, _folded(names), True))
        next_free = position + count
    if text.endswith("*") and leaves:
        leaves[-1:] = _as_prefix(leaves[-1], text)
    return leaves


def phrase_of(text: str, field: str) -> Phrase | None:
    """The phrase for quoted text, or None if it has no words."""
    words, wholes, _ = _analyse(text)
    if not words:
        return None
    forms, offsets, widths = zip(*words, strict=True)
    names = _folded([name for names in wholes.values() for name in names])
    return Phrase(forms, offsets, field, offsets[-1] + widths[-1], names)


def _analyse(
    text: str,
) -> tuple[list[tuple[str, int, int]], dict[int, list[str]], dict[int, list[str]]]:
    """Each word with its position and width; then wholes and parts, unfolded, by position."""
    words: list[tuple[str, int, int]] = []
    others: dict[int, dict[int, list[str]]] = {WHOLE: {}, PART: {}}
    paired_until = 0
    for token, position, role in tokenize(text):
        # Unspaced text is sought by its pairs; a character alone only where it stands alone.
        if role == PAIR:
            if position >= paired_until:
                words.pop()
            words.append((fold(token), position, 2))
            paired_until = position + 2
        elif role == WORD or (role == CHARACTER and position >= paired_until):
            words.append((fold(token), position, 1))
        elif role != CHARACTER:
            others[role].setdefault(position, []).append(token)
    return words, others[WHOLE], others[PART]


def _folded(tokens: list[str]) -> tuple[str, ...]:
    return tuple(map(fold, tokens))


def _as_prefix(leaf: Word | Phrase, text: str) -> list[Word | Phrase]:
    typed = fold(text.rstrip("*"))
    form = leaf.form if isinstance(leaf, Word) else leaf.wholes[-1]
    if not typed.endswith(form):  # as in count(*)
        return [leaf]
    return [Word(f"{form}*", leaf.field, leaf.width if isinstance(leaf, Word) else 1)]
