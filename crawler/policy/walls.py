"""Recognises walls: what a site shows in place of its pages on a bad day.

That may be an error, an empty page, a maintenance notice, a login form, or a redirect to one.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from urllib.parse import unquote

import xxhash

from crawler.policy.soft404 import reads_like_an_error
from indexlib.sources.scope import origin_of, path_of

_LONGEST_NOTICE = 1_500
_SHORTEST_TELLING_TEXT = 60
_SHARED_WORDS, _SHARED_WORDS_UNDER_ONE_TITLE = 0.7, 0.4
_LONGEST_PLAIN_NOTICE = 400

# These are enough by themselves, in a short text.
_NOTICE = re.compile(
    r"(?:down for|under(?:going)?|scheduled|planned) maintenance|maintenance mode|^maintenance$"
    r"|(?:service|temporarily|currently) unavailable|be right back|back (?:soon|shortly)"
    r"|try again (?:later|in)|(?:database|server|internal) error|database connection"
    r"|bad gateway|gateway time|went wrong|under construction|checking your browser"
    r"|^index of /|welcome to nginx|^it works!|(?:default|test) (?:web ?)?(?:site|page)"
    r"|domain (?:\w+ ){0,3}(?:parked|for sale|expired)|account (?:\w+ ){0,2}suspended"
    r"|wartungsarbeiten|en maintenance|en mantenimiento|технические работы|メンテナンス中|维护中",
    re.MULTILINE,
)
# These only raise a suspicion.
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
_PASSWORD_FIELD = re.compile(rb"type\s*=\s*[\"']?password")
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
    links: Sequence[str] = ()  # to other pages of the crawl; only for a front page
    is_edited: bool = False  # since the suspect was last well; only for a front page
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
        wording = f"{self.title}\n{self.text}".lower()
        return self.has_password_field or bool(
            _WALL_WORDS.search(wording) or _NOTICE.search(wording)
        )

    @property
    def is_notice(self) -> bool:
        """Whether the page is plainly one of passing trouble, with no need for a witness."""
        if self.symptom is not Symptom.PAGE or self.keeps_title:
            return False
        is_short = len(self.text) <= _LONGEST_PLAIN_NOTICE
        return bool(_NOTICE.search(f"{self.title}\n{self.text if is_short else ''}".lower())) and (
            len(self.text) <= _LONGEST_NOTICE
        )

    @property
    def is_sign_in_form(self) -> bool:
        """A page with a login box beside its text is none."""
        is_about_it = len(self.text) <= _SHORTEST_TELLING_TEXT or _WALL_WORDS.search(
            self.title.lower()
        )
        return self.has_password_field and bool(is_about_it)

    @property
    def says_not_found(self) -> bool:
        is_short = len(self.text) <= _LONGEST_PLAIN_NOTICE
        return is_short and not self.keeps_title and reads_like_an_error(self.title, "")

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
        """A hash to know this wall again by: of its title if that is new, else of its words."""
        has_new_title = bool(self.title) and not self.keeps_title
        return self._title_key if has_new_title else self._wording_key

    def has_key(self, key: int | None) -> bool:
        return key is not None and key in (self._wording_key, self.title and self._title_key)

    @property
    def _title_key(self) -> int:
        return xxhash.xxh32_intdigest(self.title.encode(errors="replace"))

    @property
    def _wording_key(self) -> int:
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
        took_one_title = has_one_title and not self.keeps_title and not other.keeps_title
        share = len(self._words & other._words) / max(len(self._words | other._words), 1)
        if took_one_title:
            return share >= _SHARED_WORDS_UNDER_ONE_TITLE or not self._words | other._words
        return are_walls and share >= _SHARED_WORDS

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


def page_reading(url: str, title: str, text: str, body: bytes, *, keeps_title: bool) -> Reading:
    has_field = len(text) <= _LONGEST_NOTICE and _PASSWORD_FIELD.search(body.lower()) is not None
    return Reading(url, Symptom.PAGE, "", title, text, has_field, keeps_title)


def leads_to_a_wall(url: str, target: str) -> bool:
    """Whether a redirect's target names a login or the like, or carries `url` to return to."""
    target, path = unquote(target).lower(), unquote(path_of(url)).lower()
    if len(path) > 1 and path in target.partition("?")[2]:
        return True
    return not set(_WALL_IN_URL.findall(target)) <= set(_WALL_IN_URL.findall(url.lower()))
