"""The one form of extracted text: a line for each block, single spaces, no control characters."""

from collections.abc import Iterable

from indexlib.kernels import _native

BREAK = "\0"


def join_blocks(text: str) -> str:
    """Tidy a text whose blocks are separated by BREAK, and whose own line ends mean nothing."""
    return _native.join_blocks(text.encode(errors="replace"))


def tidy_text(text: str) -> str:
    """Tidy a text whose blocks are its lines."""
    return join_blocks(BREAK.join(text.splitlines()))


def one_line(text: str) -> str:
    return _native.join_blocks(text.replace(BREAK, " ").encode(errors="replace"))


def tidy_lines(blocks: Iterable[str]) -> list[str]:
    """Each block that holds any text, as one line."""
    text = join_blocks(BREAK.join([block.replace(BREAK, " ") for block in blocks]))
    return text.split("\n") if text else []
