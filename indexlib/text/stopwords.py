"""Words that say little in a long query. All are indexed; they only stop counting in the score."""

from collections.abc import Iterable
from functools import cache

from indexlib.text.folding import fold


def stop_words_among(forms: Iterable[str], languages: Iterable[str]) -> set[str]:
    """The stop words found for the best-matching language, among English and `languages`."""
    distinct = set(forms)
    return max((distinct & _stop_list(code) for code in ("en", *languages)), key=len)


@cache
def _stop_list(language: str) -> frozenset[str]:
    from whoosh.lang.stopwords import stoplists

    return frozenset(map(fold, stoplists.get(language, ())))
