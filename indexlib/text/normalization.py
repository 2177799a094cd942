"""Spellings that share a term, though each keeps its own form in the lexicon.

These rules run around the stemmer and not in `fold`, so the spelling that was typed ranks higher.
The letters are those of Lucene's Arabic, Persian, Hindi, Bengali and decimal digit normalisers.
"""

import re
import unicodedata

# Stands for * in a query's operator, since a form that ends in * is a prefix.
ASTERISK = "\u2217"

_LETTERS = str.maketrans(
    {
        ASTERISK: "*",
        **dict.fromkeys("\u06cc\u0649\u06d2\u06d0", "\u064a"),  # yeh
        **dict.fromkeys("\u06a9\u06aa", "\u0643"),  # kaf
        **dict.fromkeys("\u0629\u06c1\u06c3\u06be\u06d5", "\u0647"),  # heh and teh marbuta
        **dict.fromkeys("\u0671\u0672\u0673", "\u0627"),  # alef
        **dict.fromkeys("\u093c\u09bc\u0a3c\u0abc\u0b3c", ""),  # nukta
        "\u0901": "\u0902",  # Devanagari candrabindu is often written as anusvara
        "\u0981": "",  # Bengali candrabindu
        # Devanagari's candra and short vowels, which are for foreign words.
        **dict.fromkeys("\u0945\u0946", "\u0947"),
        **dict.fromkeys("\u0949\u094a", "\u094b"),
        **dict.fromkeys("\u090d\u090e", "\u090f"),
        **dict.fromkeys("\u0911\u0912", "\u0913"),
        "\u0972": "\u0905",
    }
)
# A Devanagari nasal before a consonant of its own group may be written as anusvara.
_NASAL = re.compile("न्(?=[क-ह])|ङ्(?=[क-घ])|ञ्(?=[च-झ])|ण्(?=[ट-ढ])|म्(?=[प-भ])")
_KEYBOARDS = [
    str.maketrans("\u06cc\u06a9", "\u064a\u0643"),
    str.maketrans("\u064a\u0643", "\u06cc\u06a9"),
]
# A final heh is read as teh marbuta, which the stemmer removes from more kinds of word.
_FINAL_HEH = re.compile("\u0647$")
_FROM_ARABIC_ON = re.compile("[^\0-\u05ff]")
_DIGIT = re.compile(r"(?![0-9])\d")

# Long vowels become short, and Devanagari's virama goes.
_VOWELS = str.maketrans("आईऊॠॡऐऔीूॄॣैौীূ", "अइउऋऌएओिुृॢेोিু", "\u094d")
_INDIC = re.compile("[\u0900-\u09ff]")

# Two words with a hyphen, a name with a short ending such as node.js, or initials. In a number, as
# in 4.2, the dot matters.
_SHORT_ENDINGS = (".js", ".io", ".net")
_JOINABLE = re.compile(
    r"[^\W_][^-.]*+-[^-.]+"
    rf"|[^\W_][^-.]++(?:{'|'.join(map(re.escape, _SHORT_ENDINGS))})"
    r"|(?:[^\W\d_]\.)+[^\W\d_]"
)


def normalize_letters(form: str) -> str:
    """One spelling for the letters and digits that keyboards and writers swap."""
    if not _FROM_ARABIC_ON.search(form):
        return form
    plain = _NASAL.sub("\u0902", unicodedata.normalize("NFD", form).translate(_LETTERS))
    plain = _FINAL_HEH.sub("\u0629", plain)
    plain = _DIGIT.sub(lambda digit: str(int(digit[0])), plain)
    return unicodedata.normalize("NFC", plain) or form


def keyboard_spellings(form: str) -> list[str]:
    """The other ways in which an Arabic and a Persian keyboard type a form."""
    return [typed for table in _KEYBOARDS if (typed := form.translate(table)) != form]


def normalize_stem(stem: str) -> str:
    """Drop the distinctions that the stemmer needs, but on which writers differ."""
    return stem.translate(_VOWELS) or stem if _INDIC.search(stem) else stem


def joined(form: str) -> str:
    """The form without its hyphen or dots, if it is a kind of name that is also written so."""
    if "-" not in form and form[1:2] != "." and not form.endswith(_SHORT_ENDINGS):
        return form  # as most dotted names are, which this finds sooner
    return form.replace("-", "").replace(".", "") if _JOINABLE.fullmatch(form) else form
