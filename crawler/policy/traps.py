"""Endless URL spaces, recognised by their shape or by how little new content they yield.

A page is barren if it says nothing that its section of the site has not said. A link is given up
only if it was found on a barren page and its pattern has yielded nothing else for a long while.
So whatever a page with real content links to is fetched, however large the site.
"""

import calendar
import re
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from crawler.policy.scope import origin_of, path_of

MAX_PATH_SEGMENTS = 32
MAX_REPEATS = 3  # of a run of path segments, or of a query's parameter with the same value

_REPEATED_RUN = re.compile(rf"((?:/[^/]+){{1,4}}?)\1{{{MAX_REPEATS}}}(?=/|$)")
_VARYING = re.compile(r"([0-9a-fA-F][0-9a-fA-F-]{15,}|\d+)")
_WORD = re.compile(r"\w+")
_COUNTER_OR_ID = re.compile(r"\d+(?:st|nd|rd|th|am|pm|t\d+|z)?|(?=.*\d)(?:[0-9a-f]{8,}|\w{20,})")
_CALENDAR_WORDS = frozenset(
    name.lower()
    for names in (calendar.month_name, calendar.month_abbr, calendar.day_name, calendar.day_abbr)
    for name in names
)

_PHRASE_WORDS = 4
_NEW_PHRASES = 10  # as many as one short sentence brings
_NEW_SHARE = 0.04
_FREE_COPIES = 3  # a manual kept in a few versions is no trap
_ALWAYS_READ_CHARACTERS = 1_000
_OPENING_CHARACTERS = 300  # these settle it for most pages
_ALWAYS_READ_PAGES = 16
_READ_ONE_IN = 16
_LONGEST_READ = 50_000
_REMEMBERED_PER_SECTION = 20_000
_REMEMBERED_IN_ALL = 1_000_000


class Patterns(NamedTuple):
    """Two regular expressions that match a URL and its like, fit to paste into `deny`."""

    shape: str  # the same path but for numbers, with the same query parameters
    section: str  # the same top folder, and likewise with or without a query

    @classmethod
    def of(cls, url: str) -> "Patterns":
        origin = f"^{_escaped(origin_of(url))}"
        path, _, query = path_of(url).partition("?")
        top, is_folder, _ = path[1:].partition("/")
        section = f"/{_generalised(top)}/[^?]*" if is_folder else "/[^/?]*"
        if not query:
            return cls(f"{origin}{_generalised(path)}$", f"{origin}{section}$")
        names = (_generalised(part.partition("=")[0]) for part in query.split("&"))
        parameters = "&".join(f"{name}[^&]*" for name in names)
        return cls(rf"{origin}{_generalised(path)}\?{parameters}$", rf"{origin}{section}\?")

    def exhausted(self, barren_runs: list[int], limit: int) -> str | None:
        """The pattern to give up, given how many barren pages in a row each has yielded."""
        shape, section = barren_runs
        if shape >= limit:
            return self.shape
        return self.section if section >= 1.5 * limit else None


def endless_shape(url: str) -> str | None:
    """A `deny` pattern, if the URL has grown as they do where links are resolved wrongly."""
    path, _, query = path_of(url).partition("?")
    segments = path.count("/")
    if segments > MAX_PATH_SEGMENTS:
        return f"^{_escaped(origin_of(url))}(/[^/?]*){{{MAX_PATH_SEGMENTS + 1}}}"
    # Numbers repeat honestly, as in /0/0/0/0/7.html.
    run = _REPEATED_RUN.search(path) if segments > MAX_REPEATS else None
    if run and not run[1].replace("/", "").isdigit():
        return f"({_escaped(run[1])}){{{MAX_REPEATS + 1}}}"
    if query.count("&") >= MAX_REPEATS:
        parameter, times = Counter(query.split("&")).most_common(1)[0]
        if times > MAX_REPEATS:
            return f"({_escaped(parameter)}.*){{{MAX_REPEATS + 1}}}"
    return None


@dataclass(slots=True)
class _Section:
    pages: int = 0
    read_until: int = _ALWAYS_READ_PAGES
    phrases: set[int] = field(default_factory=set)
    copies: Counter[int] = field(default_factory=Counter)


class Novelty:
    """Remembers, within a fixed room, what each section has lately said."""

    def __init__(self) -> None:
        self._sections: dict[str, _Section] = {}
        self._remembered = 0

    def is_barren(self, section_pattern: str, url: str, text: str, fingerprint: int | None) -> bool:
        if self._remembered > _REMEMBERED_IN_ALL:
            self._sections, self._remembered = {}, 0
        section = self._sections.get(section_pattern)
        if section is None:
            section = self._sections[section_pattern] = _Section()
            self._remembered += 16
        section.pages += 1
        if fingerprint is not None and (copies := self._earlier_copies(section, fingerprint)):
            return copies >= _FREE_COPIES
        # Reading long pages is costly, so they are sampled for as long as all is well.
        is_sampled = section.pages <= section.read_until or section.pages % _READ_ONE_IN == 0
        if not is_sampled and len(text) > _ALWAYS_READ_CHARACTERS:
            return False
        if self._says_something_new(section, url, text):
            return False
        section.read_until = section.pages + _ALWAYS_READ_PAGES
        return True

    def _earlier_copies(self, section: _Section, fingerprint: int) -> int:
        if len(section.copies) > _REMEMBERED_PER_SECTION:
            self._remembered -= len(section.copies)
            section.copies.clear()
        earlier = section.copies.get(fingerprint, 0)
        section.copies[fingerprint] = earlier + 1
        self._remembered += not earlier
        return earlier

    def _says_something_new(self, section: _Section, url: str, text: str) -> bool:
        opening = _phrases(url, text[: text.find(" ", _OPENING_CHARACTERS) + 1] or text)
        new = self._learn(section, opening)
        if new >= _NEW_PHRASES:
            return True
        phrases = _phrases(url, text) if len(text) > _OPENING_CHARACTERS else opening
        new += self._learn(section, phrases)
        return new >= _NEW_PHRASES or new > _NEW_SHARE * len(phrases)

    def _learn(self, section: _Section, phrases: set[int]) -> int:
        """Say how many of the phrases are new."""
        new = phrases - section.phrases
        before = len(section.phrases)
        if before > _REMEMBERED_PER_SECTION and len(new) >= _NEW_PHRASES:
            section.phrases = phrases
        else:
            section.phrases |= new
        self._remembered += len(section.phrases) - before
        return len(new)


def _phrases(url: str, text: str) -> set[int]:
    """Hashes of the runs of a few words, leaving out dates, counters and echoes of the URL."""
    if len(text) > _LONGEST_READ:
        text = text[: _LONGEST_READ // 2] + text[-_LONGEST_READ // 2 :]
    words = _WORD.findall(text.lower())
    noise = {word for word in set(words) if not word.isalpha() and _COUNTER_OR_ID.fullmatch(word)}
    noise.update(_CALENDAR_WORDS, _WORD.findall(path_of(url).lower()))
    words = [word for word in words if word not in noise]
    if len(words) < _PHRASE_WORDS:
        return set(map(hash, words))
    return set(map(hash, zip(*(words[skip:] for skip in range(_PHRASE_WORDS)), strict=False)))


def _generalised(part: str) -> str:
    pieces = _VARYING.split(part)
    pieces[::2] = map(_escaped, pieces[::2])
    pieces[1::2] = (r"\d+" if piece.isdigit() else r"[\w-]+" for piece in pieces[1::2])
    return "".join(pieces)


@lru_cache(maxsize=1024)
def _escaped(text: str) -> str:
    """Escaped for a regular expression, which may then stand between a shell's single quotes."""
    return re.escape(text).replace(r"\-", "-").replace("'", r"\x27")
