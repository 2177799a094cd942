"""Splits a query into operators, brackets and operands. What isn't syntax is read as words."""

import re
from typing import NamedTuple

from indexlib.query.filters import QUOTES, READERS, filter_of, without_scheme
from indexlib.query.tree import Node
from indexlib.query.words import leaves_of, phrase_of

TEXT_FIELDS = ("title", "url", "anchor")
DEFAULT_NEAR = 10

OPEN, CLOSE, AND, OR, NOT, NEAR, OPERAND = "(", ")", "AND", "OR", "NOT", "NEAR", "operand"

# A quote opens a phrase only at the start of a word, so that 5" disk has none.
_TOKEN = re.compile(
    rf"""\s*(?:(?P<close>\))
    |(?P<sign>[-+](?=[^\s\-+)]))?
     (?:(?P<name>(?i:{"|".join([*TEXT_FIELDS, *READERS])})):(?=[^\s):]))?
     (?:(?P<open>\()
       |[{QUOTES}](?P<quoted>[^{QUOTES}]*)[{QUOTES}]
       |(?P<bare>(?:[^\s()]|(?<=\w)\([^\s()]*\))+)))""",
    re.VERBOSE | re.ASCII,
)
_NEAR = re.compile(r"NEAR(?:/([0-9]+))?")
_MAX_NEAR = 10**6


class Token(NamedTuple):
    kind: str
    nodes: tuple[Node, ...] = ()  # of an operand: e-mail gives two
    distance: int = 0  # of NEAR


def tokens_of(query: str) -> list[Token]:
    """Tokenise a query. Brackets are balanced, and `title:(a b)` becomes `(title:a title:b)`."""
    tokens: list[Token] = []
    scopes = [""]
    for close, sign, name, opened, quoted, bare in _TOKEN.findall(" ".join(query.split())):
        if sign == "-":
            tokens.append(Token(NOT))
        if opened:
            scopes.append(name or scopes[-1])
            tokens.append(Token(OPEN))
        elif close:
            if len(scopes) > 1:
                scopes.pop()
                tokens.append(Token(CLOSE))
        elif not name and not sign and (operator := _operator(bare)):
            tokens.append(operator)
        elif nodes := _operand((name or scopes[-1]).lower(), quoted, bare):
            tokens.append(Token(OPERAND, nodes))
        elif sign == "-":
            tokens.pop()
    return tokens + [Token(CLOSE)] * (len(scopes) - 1)


def _operator(text: str) -> Token | None:
    if text in (AND, OR, NOT):
        return Token(text)
    if near := text.startswith(NEAR) and _NEAR.fullmatch(text):
        return Token(NEAR, distance=max(1, min(int(near[1] or DEFAULT_NEAR), _MAX_NEAR)))
    return None


def _operand(name: str, quoted: str, bare: str) -> tuple[Node, ...]:
    if name in READERS:
        if found := filter_of(name, quoted or bare.strip(QUOTES)):
            return (found,)
        return tuple(leaves_of(f"{name}:{quoted or bare}", ""))
    # A pasted URL finds its page by the words of that page's address, which leave out the scheme.
    if bare:
        return tuple(leaves_of(_address_words(bare), name))
    phrase = phrase_of(_address_words(quoted), name)
    return (phrase,) if phrase else ()


def _address_words(text: str) -> str:
    if not text.startswith(("http://", "https://")):
        return text
    from urllib.parse import unquote

    return unquote(without_scheme(text).partition("#")[0] if " " not in text else text)
