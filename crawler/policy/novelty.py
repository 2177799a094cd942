"""Judges whether a page says anything that its section of the site has not said."""

import calendar
import re
from collections import Counter
from dataclasses import dataclass, field
from enum import Enum, auto
from urllib.parse import unquote

from crawler.policy.figures import figures_of, without_dates
from indexlib.sources.scope import path_of

# Digits are split from letters outside ASCII, as in 2030年1月, and not from those in "item17".
_WORD = re.compile(r"[a-z_]*\d[\da-z_]*|[^\W\d]+")
_COUNTER_OR_ID = re.compile(r"\d+(?:st|nd|rd|th|am|pm|t\d+|z)?|(?=.*\d)(?:[0-9a-f]{8,}|\w{20,})")
_CALENDAR_WORDS = frozenset(
    name.lower()
    for names in (calendar.month_name, calendar.month_abbr, calendar.day_name, calendar.day_abbr)
    for name in names
)
_UUID = re.compile(r"-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-")
_VERSION_PARAMETER = re.compile(r"(?<=[?&])(?:v|ver|version|release|view|lang|hl)=[^&]*")

_PHRASE_WORDS = 4
_RUN_OF_FIGURES = 8
_NEW_PHRASES = 10  # as many as one short sentence brings
_NEW_SHARE = 0.04
_NEW_FIGURES = 4  # more than a page's clock, counter and request id
_SHORT_PAGE_WORDS = 25  # on such a page, a single figure may be the content
_THIN_PER_BARREN = 20
_FREE_COPIES = 3
_FREE_VERSIONS = 100
_VERSION_FOLDERS = 4  # a version is named in one of a path's first folders
_ALWAYS_READ_CHARACTERS = 1_000
_OPENING_CHARACTERS = 300  # these settle it for most pages
_ALWAYS_READ_PAGES = 16
_READ_ONE_IN = 16
_LONGEST_READ = 50_000
_REMEMBERED_PER_SECTION = 20_000
_REMEMBERED_IN_ALL = 1_000_000


class Yield(Enum):
    """What a page does to the run of barren pages under its URL's patterns."""

    NEW = auto()  # ends it
    VERSION = auto()  # leaves it: another version of a page that was new
    THIN = auto()  # leaves it, but the page's links are given up with those of barren pages
    BARREN = auto()  # lengthens it


@dataclass(slots=True)
class _Section:
    pages: int = 0
    thin_pages: int = 0
    read_until: int = _ALWAYS_READ_PAGES
    phrases: set[int] = field(default_factory=set)
    figures: set[int] = field(default_factory=set)
    last_figures: frozenset[str] = frozenset()  # of the last page that had no new words
    copies: Counter[int] = field(default_factory=Counter)  # by fingerprint
    versions: Counter[int] = field(default_factory=Counter)  # by a path without its version

    def __len__(self) -> int:
        tables = self.phrases, self.figures, self.last_figures, self.copies, self.versions
        return sum(map(len, tables))


class Novelty:
    """Remembers, within a fixed room, what each section has lately said."""

    def __init__(self) -> None:
        self._sections: dict[str, _Section] = {}
        self._remembered = 0

    def judge(self, section_pattern: str, url: str, text: str, fingerprint: int | None) -> Yield:
        if self._remembered > _REMEMBERED_IN_ALL:
            self._sections, self._remembered = {}, 0
        section = self._sections.get(section_pattern)
        if section is None:
            section = self._sections[section_pattern] = _Section()
            self._remembered += 16
        before, path = len(section), path_of(url)
        found = _allow_for_versions(section, path, _judge(section, path, text, fingerprint))
        self._remembered += len(section) - before
        if found is Yield.THIN:
            section.thin_pages += 1
            if section.thin_pages % _THIN_PER_BARREN == 0:
                return Yield.BARREN
        return found


def _judge(section: _Section, path: str, text: str, fingerprint: int | None) -> Yield:
    section.pages += 1
    if fingerprint is not None and (copies := _earlier_copies(section, fingerprint)):
        return Yield.BARREN if copies >= _FREE_COPIES else Yield.NEW
    # Reading long pages is costly, so they are sampled for as long as all is well.
    is_sampled = section.pages <= section.read_until or section.pages % _READ_ONE_IN == 0
    if not is_sampled and len(text) > _ALWAYS_READ_CHARACTERS:
        return Yield.NEW
    if len(text) > _LONGEST_READ:
        text = text[: _LONGEST_READ // 2] + text[-_LONGEST_READ // 2 :]
    if _has_new_words(section, path, text):
        return Yield.NEW
    found = _judge_figures(section, path, text)
    if found is not Yield.NEW:
        section.read_until = section.pages + _ALWAYS_READ_PAGES
    return found


def _earlier_copies(section: _Section, fingerprint: int) -> int:
    if len(section.copies) > _REMEMBERED_PER_SECTION:
        section.copies.clear()
    section.copies[fingerprint] += 1
    return section.copies[fingerprint] - 1


def _allow_for_versions(section: _Section, path: str, found: Yield) -> Yield:
    """/2.0/install may repeat /1.0/install, and still lead to a page that only 2.0 has."""
    if len(section.versions) > _REMEMBERED_IN_ALL // 4:
        section.versions.clear()
    for key in _paths_without_version(path):
        if found is Yield.NEW:
            section.versions.setdefault(key, 1)
        elif 0 < section.versions[key] < _FREE_VERSIONS:
            section.versions[key] += 1
            return Yield.VERSION
    return found


def _paths_without_version(path: str) -> list[int]:
    """Hashes of the path with each part left out that may name a version."""
    folders, has_query, query = path.partition("?")
    segments = folders.strip("/").split("/")
    keys = [
        hash((*segments[:at], None, *segments[at + 1 :], query))
        for at in range(min(len(segments) - 1, _VERSION_FOLDERS))
    ]
    if has_query and _VERSION_PARAMETER.search(path):
        keys.append(hash(_VERSION_PARAMETER.sub("", path)))
    return keys


def _has_new_words(section: _Section, path: str, text: str) -> bool:
    opening = _phrases(path, text[: text.find(" ", _OPENING_CHARACTERS) + 1] or text)
    new = _learn(section.phrases, opening)
    if new >= _NEW_PHRASES:
        return True
    phrases = _phrases(path, text) if len(text) > _OPENING_CHARACTERS else opening
    new += _learn(section.phrases, phrases)
    return new >= _NEW_PHRASES or new > _NEW_SHARE * len(phrases)


def _judge_figures(section: _Section, path: str, text: str) -> Yield:
    """Several new figures are content. A few may be content or a counter, so the page is thin."""
    numbers, stamps, is_dated = figures_of(path, text)
    figures = frozenset(numbers + stamps)
    changed, section.last_figures = figures - section.last_figures, figures
    # A table of small numbers brings no new ones, but new runs of them.
    new_runs = _learn(section.figures, _runs(numbers + stamps, _RUN_OF_FIGURES))
    new_figures = _learn(section.figures, set(map(hash, figures)))
    # One new figure is in so many new runs, at most.
    if new_figures >= _NEW_FIGURES or new_runs > _RUN_OF_FIGURES * (_NEW_FIGURES - 1):
        return Yield.NEW
    changed_numbers = changed.intersection(numbers)
    if len(text.split(maxsplit=_SHORT_PAGE_WORDS)) > _SHORT_PAGE_WORDS:
        is_thin = len(changed_numbers) > 1 or new_runs > 2 * _RUN_OF_FIGURES
    else:
        is_thin = bool(changed_numbers or new_runs) or len(changed) > is_dated
    return Yield.THIN if is_thin else Yield.BARREN


def _learn(known: set[int], hashes: set[int]) -> int:
    """Add the hashes, and say how many of them were new."""
    new = hashes - known
    if len(known) > _REMEMBERED_PER_SECTION and len(new) >= _NEW_PHRASES:
        known.clear()
    known |= hashes
    return len(new)


def _phrases(path: str, text: str) -> set[int]:
    """Hashes of the runs of a few words, leaving out figures, dates and echoes of the URL."""
    words = _WORD.findall(without_dates(_UUID.sub("", text.lower())))
    noise = {word for word in set(words) if not word.isalpha() and _COUNTER_OR_ID.fullmatch(word)}
    noise.update(_CALENDAR_WORDS, _WORD.findall(f"{path} {unquote(path)}".lower()))
    words = [word for word in words if word not in noise]
    return _runs(words, _PHRASE_WORDS) or set(map(hash, words))


def _runs(words: list[str], length: int) -> set[int]:
    return set(map(hash, zip(*(words[skip:] for skip in range(length)), strict=False)))
