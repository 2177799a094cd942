"""Write the tokenizer's table of character classes. The build runs this; it is not imported."""

import sys
import unicodedata
from pathlib import Path

SEPARATOR, LETTER, MARK, UNSPACED = range(4)
PAGE = 256

# Scripts that put no spaces between words. Korean does, but glues particles to them.
UNSPACED_RANGES = [
    (0x0E00, 0x0EFF),  # Thai, Lao
    (0x1000, 0x109F),  # Myanmar
    (0x1100, 0x115F),  # Hangul leading consonants
    (0x1780, 0x17FF),  # Khmer
    (0x3005, 0x31FF),  # kana, Bopomofo
    (0x3400, 0x9FFF),  # Han
    (0xAC00, 0xD7AF),  # Hangul syllables
    (0xF900, 0xFAFF),  # Han, compatibility
    (0xFF66, 0xFF9D),  # half-width katakana
    (0x20000, 0x3FFFF),  # Han, extensions
]
# Letters that normalisation composes with the letter before them.
COMPOSING_RANGES = [(0x1160, 0x11FF), (0xFF9E, 0xFF9F)]
# Word breaks, though their categories don't say so: zero-width space, modifier apostrophe.
BREAKS = {0x200B, 0x02BC}


def classify(code: int) -> int:
    """Unassigned code points count as letters, so that Unicode versions hardly differ."""
    category = unicodedata.category(chr(code))
    if category[0] in "PSZ" or category in ("Cc", "Co", "Cs") or code in BREAKS:
        return SEPARATOR
    if 0x1F000 <= code <= 0x1FAFF:  # emoji, present and future
        return SEPARATOR
    if category[0] == "M" or category == "Cf" or _within(code, COMPOSING_RANGES):
        return MARK
    return UNSPACED if _within(code, UNSPACED_RANGES) else LETTER


def _within(code: int, ranges: list[tuple[int, int]]) -> bool:
    return any(first <= code <= last for first, last in ranges)


def table_source() -> str:
    """Two levels: each page of code points names one of the distinct pages of classes."""
    distinct: dict[tuple[int, ...], int] = {}
    pages = [
        distinct.setdefault(tuple(map(classify, range(start, start + PAGE))), len(distinct))
        for start in range(0, sys.maxunicode + 1, PAGE)
    ]
    rows = ",\n".join("{" + ",".join(map(str, page)) + "}" for page in distinct)
    return (
        f"inline constexpr u8 kClassPageOf[] = {{{','.join(map(str, pages))}}};\n"
        f"inline constexpr u8 kClassPages[][{PAGE}] = {{\n{rows}}};\n"
    )


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(table_source())
