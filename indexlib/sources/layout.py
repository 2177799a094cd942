"""Finds where the tables and keys of a TOML text are, which `tomllib` doesn't tell."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_STRING = r'''"""(?:\\.|[^\\])*?"{3,5}|\'\'\'.*?'{3,5}|"(?:\\.|[^"\\\n])*"|'[^'\n]*\''''
_TOKEN = re.compile(rf"{_STRING}|#[^\n]*|[\[\]{{}}\n]", re.S)
_KEY = r"""(?:[\w-]+|"[^"\n]*"|'[^'\n]*')"""
_START = re.compile(rf"[ \t]*(\[*)[ \t]*({_KEY}(?:[ \t]*\.[ \t]*{_KEY})*)")


class Statement(NamedTuple):
    """A table's header, or a key with its value."""

    start: int
    end: int
    is_header: bool
    keys: tuple[str, ...]  # the parts of its dotted name


def statements(text: str) -> Iterator[Statement]:
    """The statements of a valid TOML text, in order. Each is a run of whole lines."""
    start = depth = 0
    for token in _TOKEN.finditer(text + "\n"):
        first = token[0][0]
        depth += (first in "[{") - (first in "]}")
        if first == "\n" and not depth:
            if name := _START.match(text, start):
                keys = tuple(key.strip("\"'") for key in re.findall(_KEY, name[2]))
                yield Statement(start, token.end(), bool(name[1]), keys)
            start = token.end()
