"""Tells a page's real deletion, move or edit from a wall that its site has put up.

A wall is whatever a site shows in place of all its pages on a bad day: an error, an empty page, a
maintenance notice, a login form, or a redirect to one. One answer can't tell the two apart, so the
answer in doubt, the suspect, is compared with the answers of witnesses: other pages that were good.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from urllib.parse import unquote

import xxhash

from crawler.policy.scope import origin_of, path_of
from crawler.policy.soft404 import reads_like_an_error

_LONGEST_NOTICE = 1_500
_SHORTEST_TELLING_TEXT = 60
_SHARED_WORDS = 0.7

_WALL_WORDS = re.compile(
    r"\b(?:maintenance|be (?:right )?back|back (?:soon|shortly)|unavailable|offline|outage"
    r"|try again|(?:log|sign)[ -]?[io]n|password|session (?:has )?(?:expired|timed)|subscribe to"
    r"|access denied|not authori[sz]ed|unauthori[sz]ed|forbidden|blocked|too many requests"
    r"|captcha|just a moment|checking your browser|are (?:a )?human|enable javascript"
    r"|suspended|domain (?:is|has|may be) |under construction|coming soon|went wrong"
    r"|wartung|anmeld|connexion|indisponible|mantenimiento|iniciar sesi|manuten|onderhoud"
    r"|inloggen|logowanie|обслуживани|технические работы|войти|صيانة|تسجيل الدخول)"
    r"|メンテナンス|ログイン|维护|登录|점검|로그인"
)
_WALL_IN_URL = re.compile(
    r"log[_-]?[io]n|sign[_-]?[io]n|maintenance|unavailable|captcha|suspended"
    r"|(?<![a-z])(?:sso|saml\d?|o?auth(?:\d|enticate|ori[sz]e)?|cas|idp|offline|error|challenge"
    r"|consent|denied|blocked|expired|50[023])(?![a-z])"
)
_PASSWORD_FIELD = re.compile(rb"type\s*=\s*[\"']?password", re.IGNORECASE)
_WORD = re.compile(r"\w+")
_DIGIT = re.compile(r"\d")


class Symptom(Enum):
    """What kind of answer a URL gave."""

    NONE = auto()  # what it gave before, or a light edit of that
    PAGE = auto()  # another page
    REDIRECT = auto()
    EMPTY = auto()
    MISSING = auto()
    DENIED = auto()
    FAILING = auto()  # any other error, or no answer


@dataclass(frozen=True)
class Reading:
    """One URL's answer, reduced to what the comparison needs."""

    url: str
    symptom: Symptom
    cause: str = ""  # of an error, in words
    # Of a page:
    title: str = ""
    text: str = ""
    has_password_field: bool = False
    keeps_title: bool = False
    has_links: bool = False  # to other pages of the crawl
    # Of a redirect:
    target: str = ""
    is_permanent: bool = False
    stays_in_scope: bool = False

    @cached_property
    def reads_like_a_wall(self) -> bool:
        if self.symptom is Symptom.REDIRECT:
            return leads_to_a_wall(self.url, self.target)
        if self.symptom is not Symptom.PAGE or len(self.text) > _LONGEST_NOTICE:
            return False
        return self.has_password_field or bool(
            _WALL_WORDS.search(f"{self.title}\n{self.text}".lower())
        )

    @property
    def could_be_real(self) -> bool:
        """Whether it looks like an ordinary edit or move, taken alone."""
        if self.symptom is Symptom.REDIRECT:
            return (self.is_permanent or self.stays_in_scope) and not self.reads_like_a_wall
        if self.symptom is Symptom.PAGE:
            return self.keeps_title or not (self.reads_like_a_wall or self._reads_like_an_error)
        return self.symptom is Symptom.NONE

    @property
    def may_spare_some_pages(self) -> bool:
        """A login leaves the public pages alone, so one good witness doesn't rule it out."""
        if self.symptom is Symptom.REDIRECT:
            return not self.is_permanent or self.reads_like_a_wall
        if self.symptom is Symptom.PAGE:
            return not self._reads_like_an_error
        return self.symptom is Symptom.DENIED

    @property
    def key(self) -> int:
        """A hash that is equal for two showings of one wall at one URL."""
        wording = " ".join([self.symptom.name, self._destination, *sorted(self._words)])
        return xxhash.xxh32_intdigest(wording.encode(errors="replace"))

    def describe(self) -> str:
        if self.symptom is Symptom.REDIRECT:
            return f"a redirect to {self._destination[:200]}"
        if self.symptom is Symptom.PAGE:
            shown = self.text if self.keeps_title or not self.title else self.title
            return f'the page "{" ".join(shown.split())[:80]}"'
        return "an empty page" if self.symptom is Symptom.EMPTY else self.cause

    def is_like(self, other: "Reading") -> bool:
        """Whether two URLs gave the same answer, but for request ids and echoes of the URL."""
        if self.symptom is not other.symptom:
            return self.target == other.url or other.target == self.url
        if self.symptom is Symptom.REDIRECT:
            if self.is_permanent and other.is_permanent and not self.reads_like_a_wall:
                return self.target == other.target
            return self._destination == other._destination
        if self.symptom is Symptom.PAGE:
            return self._shows_the_page_of(other)
        return self.symptom is not Symptom.NONE

    def _shows_the_page_of(self, other: "Reading") -> bool:
        are_walls = self.reads_like_a_wall and other.reads_like_a_wall
        has_one_title = self._without_echo(self.title) == other._without_echo(other.title)
        if self.text == other.text:
            return are_walls or has_one_title or len(self.text) >= _SHORTEST_TELLING_TEXT
        # Pages of one template, such as a price list's, are alike too, but keep their titles.
        if not (are_walls or (has_one_title and not self.keeps_title and not other.keeps_title)):
            return False
        return len(self._words & other._words) >= _SHARED_WORDS * len(self._words | other._words)

    @property
    def _reads_like_an_error(self) -> bool:
        return reads_like_an_error(self.title, self.text)

    @property
    def _destination(self) -> str:
        return self.target.partition("?")[0]

    @cached_property
    def _words(self) -> frozenset[str]:
        words = _WORD.findall(self._without_echo(self.text).lower())
        return frozenset(word for word in words if not _DIGIT.search(word))

    def _without_echo(self, text: str) -> str:
        path = unquote(path_of(self.url))
        text = unquote(text).replace(origin_of(self.url), "")
        return re.sub(rf"(?<!\w){re.escape(path)}(?![\w/])", "", text).strip()


def page_reading(
    url: str, title: str, text: str, body: bytes, *, keeps_title: bool, has_links: bool
) -> Reading:
    has_field = len(text) <= _LONGEST_NOTICE and _PASSWORD_FIELD.search(body) is not None
    return Reading(url, Symptom.PAGE, "", title, text, has_field, keeps_title, has_links)


def leads_to_a_wall(url: str, target: str) -> bool:
    """Whether a redirect's target names a login or the like, or carries `url` to return to."""
    target, path = unquote(target).lower(), unquote(path_of(url)).lower()
    if len(path) > 1 and path in target.partition("?")[2]:
        return True
    return not set(_WALL_IN_URL.findall(target)) <= set(_WALL_IN_URL.findall(url.lower()))


class Poll:
    """Collects the answers of witnesses until they show whether the suspect's site is well."""

    def __init__(
        self, suspect: Reading, *, is_repeated: bool = False, was_confirmed: bool = False
    ) -> None:
        """`is_repeated`: another page has lately given the suspect's answer. `was_confirmed`: a
        majority of witnesses was well then."""
        self.was_confirmed = was_confirmed
        self._suspect = suspect
        self._is_repeated = is_repeated
        self.witnesses: list[Reading] = []

    @property
    def needs_majority(self) -> bool:
        suspect = self._suspect
        if self.was_confirmed or not suspect.may_spare_some_pages:
            return False
        is_repeated = self._is_repeated or any(map(suspect.is_like, self.witnesses))
        return is_repeated or not suspect.could_be_real

    def healthy(self, *, is_complete: bool = False) -> list[Reading]:
        """The witnesses that gave their own page, or moved to a place of their own."""
        readings = [self._suspect, *self.witnesses]
        unique = [each for each in readings if each.could_be_real and _is_unique(each, readings)]
        # A lone page under a new title may be a wall that no other answer has shown yet.
        return [
            each
            for each in unique
            if each is not self._suspect
            and (each.symptom is Symptom.NONE or each.keeps_title or len(unique) > 1 or is_complete)
        ]

    def early_result(self) -> bool | None:
        """True for an outage, False for a site that is well, None if more answers are needed."""
        healthy = len(self.healthy())
        failing = len(self.witnesses) - healthy
        if not self.needs_majority:
            return False if healthy else None
        if healthy >= failing + 3:
            return False
        return True if failing >= 3 * healthy + 5 else None

    def result(self, front_page: Reading | None) -> bool:
        """Whether it is an outage, once all witnesses have answered.

        The front page counts for less, since it often is public, cached or served apart.
        """
        suspect, readings = self._suspect, [self._suspect, *self.witnesses]
        healthy = len(self.healthy(is_complete=True))
        failing = len(self.witnesses) - healthy
        if healthy:
            return self.needs_majority and failing >= 2 * healthy
        if front_page is not None:
            readings.append(front_page)
        if any(_is_new_content(each, readings) for each in (suspect, front_page) if each):
            # The site was reorganised, unless it merely has news on a public front page.
            return self.needs_majority and failing >= 3
        if front_page and front_page.could_be_real and _is_unique(front_page, readings):
            is_notice = front_page.symptom is Symptom.PAGE and failing > 0
            return is_notice or failing >= (1 if suspect.reads_like_a_wall else 3)
        return len(readings) > 1 or not suspect.could_be_real


def _is_unique(reading: Reading, readings: Sequence[Reading]) -> bool:
    others = (each for each in readings if each is not reading)
    return reading.symptom is Symptom.NONE or not any(map(reading.is_like, others))


def _is_new_content(reading: Reading, readings: Sequence[Reading]) -> bool:
    is_page = reading.symptom is Symptom.PAGE and (reading.keeps_title or reading.has_links)
    return is_page and reading.could_be_real and _is_unique(reading, readings)
