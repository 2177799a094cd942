"""Deciding whether one page shows the words of another, from hashes of the other's words.

An outline has one 32-bit hash for each block of eight words. Blocks don't overlap, so the text
can't be guessed from them word by word, and they may be kept after a purge.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import xxhash

from indexlib.takedowns.generated_text import without_generated_text

_BLOCK_WORDS = 8
# A copy may add a quarter to a text. To a short one it may add this many words, up to doubling it.
_SHORT_ADDITION = 20

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3000-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\s{_UNSPACED}]+")
_PUNCTUATION = ".,;:!?()[]|·•—–\"'“”¶。、"

Words = Sequence[str]


class Outline(NamedTuple):
    """Hashes of a page's title and of its text, with the number of words in each."""

    title_length: int
    title: int
    length: int
    blocks: list[int]


class Wording:
    """The words of a page, without those that its server makes anew."""

    def __init__(self, title: str, text: str, url: str | None) -> None:
        self._title = _words(title)
        first_line, _, rest = without_generated_text(text, url).partition("\n")
        heading, body = _words(first_line), _words(rest)
        self._whole = [*heading, *body]
        repeats_title = _hash(heading) in _runs(self._title, len(heading))
        self._body = body if repeats_title and body else self._whole

    @cached_property
    def outline(self) -> Outline:
        """The outline. A heading that repeats the title counts as title, and not as text."""
        body = self._body
        blocks = [_hash(body[start:end]) for start, end in _blocks(len(body))]
        return Outline(len(self._title), _hash(self._title), len(body), blocks)

    def has_title_of(self, other: Outline) -> bool:
        """Whether this title contains the other page's."""
        return other.title_length > 0 and other.title in _runs(self._title, other.title_length)

    def shows(self, other: Outline) -> bool:
        """Whether this is the other page's text, with at most a little added."""
        allowed = max(other.length // 4, min(other.length, _SHORT_ADDITION))
        if not other.length or len(self._body) > other.length + allowed:
            return False
        return _contains(self._body, other) or _contains(self._whole, other)

    def shows_most_of(self, other: Outline) -> bool:
        """Whether this text has more than half of the other page's blocks."""
        return 2 * sum(block in self._all_runs for block in other.blocks) > len(other.blocks)

    @cached_property
    def _all_runs(self) -> set[int]:
        return {*_runs(self._whole, _BLOCK_WORDS)}


def _words(text: str) -> list[str]:
    words = (word.strip(_PUNCTUATION).rstrip("-") for word in _WORD.findall(text.casefold()))
    return [word for word in words if word]


def _hash(words: Words) -> int:
    return xxhash.xxh32_intdigest(" ".join(words).encode("utf-8", "replace"))


def _runs(words: Words, length: int) -> Iterator[int]:
    """The hash of each run of so many words."""
    return (_hash(words[start : start + length]) for start in range(len(words) - length + 1))


def _blocks(length: int) -> Iterator[tuple[int, int]]:
    """The bounds of each block. The last takes the remainder, which alone could be guessed."""
    return pairwise([0, *range(_BLOCK_WORDS, length - _BLOCK_WORDS + 1, _BLOCK_WORDS), length])


def _contains(words: Words, outline: Outline) -> bool:
    """Whether the words have all blocks in order, with at most one insertion at or in each."""
    added = 0
    for block, (start, end) in zip(outline.blocks, _blocks(outline.length), strict=True):
        first, last = start + added, end + added
        gaps = range(len(words) - outline.length - added + 1)
        for gap, split in ((gap, split) for gap in gaps for split in range(first, last)):
            if _hash([*words[first:split], *words[split + gap : last + gap]]) == block:
                added += gap
                break
        else:
            return False
    return True
