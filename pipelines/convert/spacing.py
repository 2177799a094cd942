"""The one form of extracted text: a line for each block, single spaces, no control characters."""

from indexlib.kernels._native import join_blocks, one_line, tidy_lines

__all__ = ["BREAK", "join_blocks", "one_line", "tidy_lines", "tidy_text"]

BREAK = "\0"
"""The separator of blocks in text whose line breaks have no meaning, such as HTML's."""


def tidy_text(text: str) -> str:
    """Tidy a text whose blocks are its lines."""
    return join_blocks(BREAK.join(text.splitlines()))
