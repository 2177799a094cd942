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
_AFTER_BREAK = re.compile(rb"\n[\n ]+")

BREAK = "\0"


def join_blocks(text: str) -> str:
    """Tidy a text whose blocks are separated by BREAK, and whose own line ends mean nothing."""
    if not text.isascii():
        text = _ODD_CHARACTER.sub(_replacement, text.replace("\xa0", " "))
    # On bytes, each of these is one quick pass, where a loop over the blocks would be slow.
    data = text.encode(errors="replace").translate(_BREAK_AT_NUL)
    data = _SPACES.sub(b" ", _AFTER_BREAK.sub(b"\n", data))
    return data.replace(b" \n", b"\n").strip().decode()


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


def _replacement(character: re.Match[str]) -> str:
    return " " if _ODD_SPACE.match(character[0]) else ""
