"""Text for people to read: counts, and other people's text made safe to print."""

# C0 and C1 controls, and the characters that reorder or break a line.
_UNSAFE = [*range(0x20), *range(0x7F, 0xA0), *range(0x2028, 0x202F), *range(0x2066, 0x206A)]
_TO_SPACE = dict.fromkeys(_UNSAFE, " ")
_TO_SPACE_KEEPING_LINES = {code: " " for code in _UNSAFE if chr(code) not in "\n\t"}


def printable(text: str, *, keep_lines: bool = False) -> str:
    """Put a space for each control character, so that offsets into the text stay valid."""
    return text.translate(_TO_SPACE_KEEPING_LINES if keep_lines else _TO_SPACE)


def counted(count: int, noun: str) -> str:
    """Such as "1 page" or "2,000 pages"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"
