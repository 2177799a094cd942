"""A page's language. It chooses the stemmer, so None is better than a wrong guess."""

import re

import pycld2

_SAMPLE_CHARACTERS = 1200
_SLICES = 4
_LEAST_BYTES = 60
_LEAST_BYTES_TO_OVERRULE = 150
_LEAST_PERCENT = 50
_PLAUSIBLE_PERCENT = 20
_LEAST_NON_LATIN_LETTERS = 4
_RENAMED = {"iw": "he", "jw": "jv", "in": "id", "nb": "no"}
_TAG = re.compile(r"\s*([a-z]{2})(?:[-_][\w-]*)?\s*", re.I)
_NON_LATIN_LETTER = re.compile(r"[\u0370-\u1dff\u3040-\ud7ff]")


def language_of(text: str, declared: str | None = None) -> str | None:
    """The ISO 639-1 code: as declared unless the text disagrees, or else a confident guess."""
    claimed = language_code(declared)
    sample = _sample(text)
    if claimed in (None, "en") and _is_plainly_english(sample):
        return "en"
    non_latin = 0 if sample.isascii() else len(_NON_LATIN_LETTER.findall(sample))
    # Another script is strong evidence by itself, and doesn't depend on `lang` for its stemmer.
    is_latin = non_latin < max(_LEAST_NON_LATIN_LETTERS, len(sample) / 10)
    try:
        is_reliable, size, guesses = pycld2.detect(
            sample, isPlainText=True, bestEffort=not is_latin
        )
    except (pycld2.error, ValueError):
        return claimed
    shares = {language_code(code): percent for _, code, percent, _ in reversed(guesses)}
    _, code, percent, _ = guesses[0]
    is_sure = is_reliable and percent >= _LEAST_PERCENT
    if not is_sure or (claimed and shares.get(claimed, 0) >= _PLAUSIBLE_PERCENT):
        return claimed
    is_long = size >= (_LEAST_BYTES_TO_OVERRULE if claimed else _LEAST_BYTES)
    if is_latin and not (is_long and (code == "en" or _is_prose(sample))):
        return claimed
    # Best effort can mistake a language for its neighbour, so it overrules only a stray `en`.
    if not is_latin and claimed not in (None, "en") and not is_long:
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


def _is_prose(sample: str) -> bool:
    """Names and code can look like any language, but they have few plain lower-case words."""
    words = [word.rstrip(",.") for word in sample.split()]
    return sum(len(word) > 1 and word.isalpha() and word.islower() for word in words) >= max(
        5, len(words) * 0.4
    )


def _sample(text: str) -> str:
    """Slices from all over the text, since its start may be a title or a notice in English."""
    if len(text) <= _SAMPLE_CHARACTERS:
        return text
    length = _SAMPLE_CHARACTERS // _SLICES
    step = len(text) // _SLICES
    return " ".join(text[start : start + length] for start in range(0, step * _SLICES, step))
