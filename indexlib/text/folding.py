"""One spelling for tokens that differ only in case, accents, width or composition."""

import re
import unicodedata
from functools import cache

# Letters whose stroke or ligature Unicode doesn't decompose.
_PLAIN_LETTERS = str.maketrans(
    {"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "þ": "th"}
)


@cache
def _optional_marks() -> re.Pattern[str]:
    """Marks that writers often leave out. Those of Indic scripts, Thai and kana spell words."""
    return re.compile(
        "(?<!и)\u0306"  # й is a letter of its own
        "|[\u0300-\u0305\u0307-\u036f\u1ab0-\u1aff\u1dc0-\u1dff"  # accents
        "\u0591-\u05c7"  # Hebrew points
        "\u0610-\u061a\u061c\u0640\u064b-\u065f\u0670"  # Arabic vowels and stretching
        " \u00ad\u200c-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff]"  # the invisible
    )


def fold(token: str) -> str:
    if token.isascii():
        return token.lower()
    decomposed = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", token).casefold())
    bare = _optional_marks().sub("", decomposed).translate(_PLAIN_LETTERS)
    return unicodedata.normalize("NFC", bare) or token
