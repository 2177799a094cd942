"""Recognises the commonest queries at a glance: plain words, all joined in one way."""

import re

from indexlib.query.lexer import AND, OR

SIDE_BY_SIDE, PHRASE = "side by side", "phrase"

# The tokenizer leaves such a word whole, and folding only lowers it.
_WORD = "[A-Z]?[a-z0-9]{1,60}"
_FLAT = re.compile(
    f'{_WORD}(?:((?: {_WORD})*)|((?: AND {_WORD})+)|((?: OR {_WORD})+))|"({_WORD}(?: {_WORD})*)"'
)
_SHAPES = ("", SIDE_BY_SIDE, AND, OR, PHRASE)


def read_flat(query: str) -> tuple[str, list[str]] | None:
    """How the words are joined, and the folded words; None for any other query."""
    flat = _FLAT.fullmatch(query)
    if flat is None:
        return None
    shape, forms = _SHAPES[flat.lastindex or 0], query.strip('"').lower().split()
    return shape, forms[::2] if shape in (AND, OR) else forms
