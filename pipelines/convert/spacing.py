"""The one form of extracted text: a line for each block, single spaces, no control characters."""

from collections.abc import Iterable

_CONTROLS = dict.fromkeys([*range(0x20), *range(0x7F, 0xA0)], " ")
# A soft hyphen, direction marks and the like would split a word, though a reader sees one.
_INVISIBLE = dict.fromkeys([0xAD, 0x200E, 0x200F, 0x2060, 0xFEFF, 0xFFFE, 0xFFFF, 0x200B])
_SURROGATES = dict.fromkeys(range(0xD800, 0xE000), "\ufffd")
_REPLACEMENTS = _CONTROLS | _INVISIBLE | _SURROGATES


def one_line(text: str) -> str:
    line = " ".join(text.split())
    return line if line.isprintable() else " ".join(line.translate(_REPLACEMENTS).split())


def tidy_lines(blocks: Iterable[str]) -> list[str]:
    """Each block that holds any text, as one line."""
    return [line for block in blocks if block and not block.isspace() and (line := one_line(block))]


def tidy_text(text: str) -> str:
    return "\n".join(tidy_lines(text.splitlines()))
