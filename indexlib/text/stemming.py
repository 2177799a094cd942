"""Stemming that needs no knowledge of the query's language.

Most scripts imply their stemmer. Latin doesn't, so a page in a language of `_LATIN` is stemmed in
that language and its terms carry the language's tag; any other page is stemmed as English. A query
word is then stemmed once for each tag in the index, and meets each page on that page's own terms.
"""

from collections.abc import Sequence
from functools import cache

from Stemmer import Stemmer

# Index files store a language's tag: its position here, counted from 2. Only append.
_LATIN = {
    "ca": "catalan",
    "cs": "czech",
    "da": "danish",
    "de": "german",
    "es": "spanish",
    "fi": "finnish",
    "fr": "french",
    "hu": "hungarian",
    "id": "indonesian",
    "it": "italian",
    "nl": "dutch",
    "no": "norwegian",
    "pl": "polish",
    "pt": "portuguese",
    "ro": "romanian",
    "sv": "swedish",
    "tr": "turkish",
}
_TAGS = {code: tag for tag, code in enumerate(_LATIN, start=2)}
_TAGS |= {"nb": _TAGS["no"], "nn": _TAGS["no"]}
_ALGORITHMS = {0: "english"} | dict(enumerate(_LATIN.values(), start=2))

_FIRST_BEYOND_LATIN = "\u0370"
_FIRST_UNSTEMMED = "\u0c00"
_SCRIPTS = [
    ("\u0370", "\u03ff", "greek"),
    ("\u0400", "\u052f", "russian"),
    ("\u0530", "\u058f", "armenian"),
    ("\u0600", "\u06ff", "arabic"),
    ("\u0900", "\u097f", "hindi"),
    ("\u0b80", "\u0bff", "tamil"),
]


def language_tag(language: str | None) -> int:
    return _TAGS.get(language or "", 0)


def stem(form: str, tag: int) -> str:
    """The stem of a folded word, on a page with this tag."""
    if form < _FIRST_BEYOND_LATIN:
        return _stemmer(_ALGORITHMS[tag]).stemWord(form) or form
    for first, last, algorithm in _SCRIPTS if form < _FIRST_UNSTEMMED else ():
        if first <= form[0] <= last:
            return _stemmer(algorithm).stemWord(form) or form
    return form


def stem_all(forms: list[str], tag: int) -> list[str]:
    """`stem` applied to many words at once."""
    stems = _stemmer(_ALGORITHMS[tag]).stemWords(forms)
    return [
        latin if latin and form < _FIRST_BEYOND_LATIN else stem(form, tag)
        for form, latin in zip(forms, stems, strict=True)
    ]


class QueryStemmer:
    def __init__(self, tags: Sequence[int]) -> None:
        self._latin = [_stemmer(_ALGORITHMS[tag]).stemWord for tag in tags]

    def stems(self, form: str) -> list[str]:
        """The stems of one word under several language tags."""
        if form < _FIRST_BEYOND_LATIN:
            return [stem_word(form) or form for stem_word in self._latin]
        return [stem(form, 0)] * len(self._latin)


@cache
def _stemmer(algorithm: str) -> Stemmer:
    # Threads may share one, since it holds the GIL. Its cache is off: words seldom come twice.
    return Stemmer(algorithm, 0)
