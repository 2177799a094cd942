"""Parses the commonest queries, which have only plain words, without the lexer.

They have no punctuation and no word in capitals, so nothing in them is ambiguous or looks pasted.
"""

import re

from indexlib.query.parser import MAX_TERMS
from indexlib.query.tree import And, Node, Or, Phrase, Word

_WORD = "[A-Za-z][a-z0-9]{0,60}+"
_PLAIN = re.compile(rf'{_WORD}(?:( AND | OR | ){_WORD}(?:\1{_WORD})*+)?|"({_WORD}(?: {_WORD})*+)"')


def parse_plain(query: str) -> tuple[list[str], list[Node]] | None:
    """The operands as typed, and the clauses that `parse` gives; None for any other query.

    The words may stand side by side, in one pair of quotes, or with one operator between them all.
    """
    if len(query) > MAX_TERMS or not (found := _PLAIN.fullmatch(query)):
        return None
    joint, quoted = found.groups()
    if quoted:
        forms = tuple(quoted.lower().split())
        return [quoted], [Phrase(forms, tuple(range(len(forms))), "", len(forms))]
    if not joint:
        return [query], [Word(query.lower())]
    operands = query.split(joint)
    words: list[Node] = [*map(Word, map(str.lower, operands))]
    return operands, words if joint == " " else [(And if joint == " AND " else Or)(tuple(words))]
