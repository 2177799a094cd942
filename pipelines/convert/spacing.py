"""The one form of extracted text: a line for each block, single spaces, no control characters."""

import re
from collections.abc import Iterable

_ODD_SPACES = r"\x80-\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000"
# A soft hyphen, direction marks and the like would split a word, though a reader sees one.
_INVISIBLE = r"\xad\u200b\u200e\u200f\u2060\ufeff\ufffe\uffff"
_ODD_SPACE = re.compile(f"[{_ODD_SPACES}]")
_ODD_CHARACTER = re.compile(f"[{_ODD_SPACES}{_INVISIBLE}]")
_CONTROLS = bytes([*range(0x20), 0x7F])
_BREAK_AT_NUL = bytes.maketrans(_CONTROLS, b"\n".ljust(len(_CONTROLS)))
_SPACES = re.compile(rb"   *")
_ASCII = bytes(range(128))

BREAK = "\0"


def join_blocks(text: str) -> str:
    """Tidy a text whose blocks are separated by BREAK, and whose own line ends mean nothing."""
    # Each step is one quick pass over bytes, where a loop over the blocks would be slow.
    data = text.encode(errors="replace").translate(_BREAK_AT_NUL)
    if not data.isascii():
        for odd in set(_ODD_CHARACTER.findall(data.translate(None, _ASCII).decode())):
            data = data.replace(odd.encode(), b" " if _ODD_SPACE.match(odd) else b"")
    lines = filter(None, map(bytes.strip, data.split(b"\n")))
    return _SPACES.sub(b" ", b"\n".join(lines)).decode()


def tidy_text(text: str) -> str:
    """Tidy a text whose blocks are its lines."""
    return join_blocks(BREAK.join(text.splitlines()))


def one_line(text: str) -> str:
    if text.isprintable() and "  " not in text:
        return text.strip()
    line = " ".join(text.replace(BREAK, " ").split())
    return line if line.isprintable() else join_blocks(line)


def tidy_lines(blocks: Iterable[str]) -> list[str]:
    """Each block that holds any text, as one line."""
    return [line for line in map(one_line, blocks) if line]
