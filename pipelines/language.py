"""A page's language. It chooses the stemmer, so no answer is better than a wrong one."""

import re

import pycld2

_SAMPLE_CHARACTERS = 1200
_SLICES = 4
_LEAST_BYTES = 60
_LEAST_BYTES_TO_OVERRULE = 150
_LEAST_PERCENT = 60
_PLAUSIBLE_PERCENT = 20
# The detector's score is about 1,000 for ordinary prose, and falls for names and code.
_LEAST_SCORE = 600
_RENAMED = {"iw": "he", "jw": "jv", "in": "id", "nb": "no"}
_TAG = re.compile(r"\s*([a-z]{2})(?:[-_][\w-]*)?\s*", re.I)
_LATIN_LETTER = re.compile(r"[a-zA-Z]")


def language_of(text: str, declared: str | None = None) -> str | None:
    """The ISO 639-1 code: the declared one unless the text belies it, else a confident guess."""
    claimed = language_code(declared)
    sample = _sample(text)
    if claimed in (None, "en") and _is_plainly_english(sample):
        return "en"
    try:
        is_reliable, size, guesses = pycld2.detect(sample, isPlainText=True)
    except (pycld2.error, ValueError):
        return claimed
    shares = {language_code(code): percent for _, code, percent, _ in reversed(guesses)}
    if claimed and (shares.get(claimed, 0) >= _PLAUSIBLE_PERCENT or not is_reliable):
        return claimed
    _, code, percent, score = guesses[0]
    if not is_reliable or percent < _LEAST_PERCENT:
        return claimed
    is_latin = len(_LATIN_LETTER.findall(sample[:200])) > len(sample[:200]) // 3
    if is_latin and size < (_LEAST_BYTES_TO_OVERRULE if claimed else _LEAST_BYTES):
        return claimed
    if is_latin and code != "en" and score < _LEAST_SCORE:
        return claimed
    return language_code(code) or claimed


def language_code(tag: str | None) -> str | None:
    """`pt` for `pt-BR`; None for anything but one language with a two-letter code."""
    match = _TAG.fullmatch(tag or "")
    code = match[1].lower() if match else "un"
    return None if code in ("un", "xx") else _RENAMED.get(code, code)


def _is_plainly_english(sample: str) -> bool:
    """A short cut for the commonest case, at a tenth of the detector's cost."""
    foreign = len(sample.encode(errors="replace")) - len(sample)
    return foreign < len(sample) / 50 and sample.count(" the ") >= 2 + len(sample) // 400


def _sample(text: str) -> str:
    """Slices from all over the text, since its start may be a title or a notice in English."""
    if len(text) <= _SAMPLE_CHARACTERS:
        return text
    length = _SAMPLE_CHARACTERS // _SLICES
    step = len(text) // _SLICES
    return " ".join(text[start : start + length] for start in range(0, step * _SLICES, step))
