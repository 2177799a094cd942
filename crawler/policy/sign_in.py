"""Recognises a site's login in its answers, and decides where a password may be sent."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from enum import IntEnum
from urllib.parse import parse_qsl

from crawler.policy.forms import Form, FormPage
from crawler.policy.walls import leads_to_a_wall
from indexlib.sources.scope import domain_of, host_of, origin_of, path_of, place_of

_LOGGED_OUT_STATUSES = (401, 403, 419, 440)
_LONGEST_BARE_FORM, _LONGEST_FORM_PAGE = 150, 1_500
_LOGIN_TITLE = re.compile(
    r"\b(?:log|sign)[ -]?[io]n\b|anmeld|connexion|iniciar sesi|inloggen|вход|войти|ログイン|登录",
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
    _forms: set[tuple[frozenset[str], str]] = field(default_factory=set)
    _names: set[bytes] = field(default_factory=set)

    def add_place(self, url: str) -> None:
        """Note a URL on the way to the form."""
        self._places.add(_place(url))

    def remove_place(self, url: str) -> None:
        """Note a URL that shows a page once the crawler is logged in."""
        self._places.discard(_place(url))

    def add_form(self, form: Form) -> None:
        self._forms.add(_signature(form))
        self._names |= {name.encode() for name in form.password_names or form.typed_names}

    def may_be_in(self, body: bytes) -> bool:
        """False for most pages, which then need not be parsed."""
        lower = body.lower()
        if b"<form" not in lower:
            return len(body) < 5_000 and b"http-equiv" in lower
        return b"SAMLRequest" in body or any(name in body for name in self._names)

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
        if not any(_signature(form) in self._forms for form in page.forms):
            return Sign.NONE
        if _LOGIN_TITLE.search(page.title) and len(page.text) <= _LONGEST_FORM_PAGE:
            return Sign.STRONG
        if page.offers_logout:
            return Sign.NONE
        is_bare = len(page.text) <= _LONGEST_BARE_FORM or _place(page.url) in self._places
        return Sign.STRONG if is_bare else Sign.WEAK  # else a page with a login box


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


def _signature(form: Form) -> tuple[frozenset[str], str]:
    """A form with no password field is too like a search box to be known by its fields alone."""
    return frozenset(form.typed_names), "" if form.password_names else _place(form.action)[0]
