"""Recognises a site's login in its answers, and decides where a password may be sent."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from enum import IntEnum
from urllib.parse import parse_qsl

from crawler.policy.forms import FormPage, HtmlForm
from crawler.policy.walls import leads_to_a_wall
from indexlib.sources.scope import domain_of, host_of, origin_of, path_of, place_of

_LOGGED_OUT_STATUSES = (401, 403, 419, 440)
_LONGEST_FORM_PAGE = 1_500
_MOST_NEW_WORDS = 20  # that the form's page may gain, as in "Your session has expired"
_LOGIN_TITLE = re.compile(
    r"\b(?:log|sign)[ -]?[io]n\b|anmeld|connexion|iniciar sesi|inloggen|вход|войти|ログイン|登录",
    re.I,
)
_NOTICE_TITLE = re.compile(
    r"^(?:(?:log|sign)[ -]?in required|not logged in|please (?:log|sign) ?in"
    r"|(?:access|permission) denied|anmeldung erforderlich|connexion nécessaire)",
    re.I,
)
# These choose the page where one script serves a whole site.
_PAGE_PARAMETERS = frozenset(["title", "do", "action", "page", "p", "q", "r", "route", "view"])


class Sign(IntEnum):
    """How strongly an answer suggests that the crawler is not logged in."""

    NONE = 0
    WEAK = 1  # it may as well be an ordinary page or redirect
    STRONG = 2  # it is no page in any case


@dataclass
class LoginTraits:
    """What logging in has shown of a site's login."""

    _places: set[tuple[str, frozenset[tuple[str, str]]]] = field(default_factory=set)
    # For each form, the words of the page that it was on.
    _forms: dict[tuple[frozenset[str], str], set[str]] = field(default_factory=dict)
    _marks: set[bytes] = field(default_factory=set)  # the forms' fields and the places' names
    _has_logout_link: bool = False

    def add_place(self, url: str) -> None:
        """Note a URL on the way to the form."""
        self._places.add(place := _place(url))
        names = [value for _, value in place[1]] or [place[0].rpartition("/")[2]]
        self._marks |= {name.rpartition(":")[2].encode() for name in names}

    def add_landing_page(self, page: FormPage) -> None:
        """Note the page that a login ended at."""
        self.remove_place(page.url)
        self._has_logout_link = page.offers_logout

    def remove_place(self, url: str) -> None:
        """Note a URL that shows a page once the crawler is logged in."""
        self._places.discard(_place(url))

    def add_form(self, form: HtmlForm) -> None:
        self._forms[_signature(form)] = set(form.page.text.split())
        self._marks |= {name.encode() for name in form.password_names or form.typed_names}

    def may_be_in(self, body: bytes) -> bool:
        """False for most pages, which then need not be parsed."""
        if len(body) < 5_000 and b"http-equiv" in body.lower():
            return True
        return b"SAMLRequest" in body or any(mark in body for mark in self._marks)

    def sign_of_status(self, status: int) -> Sign:
        return Sign.STRONG if status in _LOGGED_OUT_STATUSES else Sign.NONE

    def sign_of_redirect(self, url: str, target: str) -> Sign:
        if _place(target) in self._places and _place(url) not in self._places:
            return Sign.STRONG
        is_elsewhere = place_of(target) != place_of(url)
        is_to_front_page = path_of(target) == "/" != path_of(url)
        is_suspect = is_elsewhere or is_to_front_page or leads_to_a_wall(url, target)
        return Sign.WEAK if is_suspect else Sign.NONE

    def sign_of_page(self, page: FormPage) -> Sign:
        if target := page.refresh_to:
            return self.sign_of_redirect(page.url, target)
        if (handover := page.self_posting_form()) and "SAMLRequest" in handover.names:
            return Sign.STRONG
        known = [self._forms[key] for key in map(_signature, page.forms) if key in self._forms]
        if not known:
            return self._sign_of_links(page)
        if _LOGIN_TITLE.search(page.title) and len(page.text) <= _LONGEST_FORM_PAGE:
            return Sign.STRONG
        if page.offers_logout:
            return Sign.NONE
        new_words = set(page.text.split()).difference(*known)
        is_bare = len(new_words) <= _MOST_NEW_WORDS or _place(page.url) in self._places
        return Sign.STRONG if is_bare else Sign.WEAK  # else a page with a login box

    def _sign_of_links(self, page: FormPage) -> Sign:
        """Some sites show a stranger a notice, or less of the page, with a link to log in."""
        if page.offers_logout or self._places.isdisjoint(map(_place, page.links)):
            return Sign.NONE
        if _NOTICE_TITLE.search(page.title):
            return Sign.STRONG
        return Sign.WEAK if self._has_logout_link else Sign.NONE


def may_receive_password(url: str, login_url: str, expected: Collection[str]) -> bool:
    """Whether a form may post to `url`.

    `expected` are the origins of the seeds, and of the login's own redirects. Other hosts of the
    login's domain count too. Plain http counts only where the login URL itself has it.
    """
    if not url.startswith(("https:", "http:") if login_url.startswith("http:") else "https:"):
        return False
    is_sibling = host_of(url) != host_of(login_url) and domain_of(url) == domain_of(login_url)
    return origin_of(url) in expected or place_of(url) == place_of(login_url) or is_sibling


def _place(url: str) -> tuple[str, frozenset[tuple[str, str]]]:
    path, _, query = path_of(url).partition("?")
    chosen = frozenset(pair for pair in parse_qsl(query) if pair[0] in _PAGE_PARAMETERS)
    return place_of(url) + path.partition(";")[0].rstrip("/"), chosen


def _signature(form: HtmlForm) -> tuple[frozenset[str], str]:
    """A form with no password field is too like a search box to be known by its fields alone."""
    return frozenset(form.typed_names), "" if form.password_names else _place(form.action)[0]
