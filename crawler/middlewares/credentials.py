"""Logins, tokens and cookies, each sent to the one host that it was given for."""

import base64
import json
import logging
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.settings import BaseSettings

from crawler.protocols.context import context_of
from crawler.spiders.web import WebSpider
from indexlib.errors import InputError, UsageError
from indexlib.sources.scope import host_of, origin_of
from indexlib.textfiles import read_text
from indexlib.urls import canonical_url, site_of

_EXAMPLE = (
    '{"wiki.example.org": {"basic": "user:password", "cookie": "a=b", "headers": {"X-Key": "k"}}}'
)

Headers = dict[str, str]


class HostCredentials:
    def __init__(self, by_place: dict[str, Headers]) -> None:
        """A place is an origin, a host and port with no scheme, or `host:*`."""
        self._by_place = by_place
        self._secrets: dict[str, set[bytes]] = {}
        for name, value in (header for sent in by_place.values() for header in sent.items()):
            self._secrets.setdefault(name, set()).add(value.encode())

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        by_place = _from_scrapy_settings(crawler.settings)
        for seed in crawler.spider.options.seeds if isinstance(crawler.spider, WebSpider) else ():
            if seed.login:
                login = unquote(seed.login)
                by_place[origin_of(seed.url)] = _basic(login if ":" in login else f"{login}:")
        by_place |= _from_setting(crawler.settings.get("HOST_CREDENTIALS"))
        if not by_place:
            raise NotConfigured
        return cls(by_place)

    def process_request(self, request: Request) -> None:
        # A redirect, or any other copy of a request, brings along the headers for its old host.
        for name, values in self._secrets.items():
            if request.headers.get(name) in values:
                del request.headers[name]
        url = request.url
        places = [f"{host_of(url)}:*", site_of(url)] if self._is_as_safe_as_seed(request) else []
        for place in (*places, origin_of(url)):
            request.headers.update(self._by_place.get(place, {}))

    def _is_as_safe_as_seed(self, request: Request) -> bool:
        """A link or a redirect from https to http must not put a secret on the wire in clear."""
        if not request.url.startswith("http:"):
            return True
        seeds = context_of(request).provenance.seeds_of_site(request.url)
        return any(seed.startswith("http:") for seed in seeds)


def _from_scrapy_settings(settings: BaseSettings) -> dict[str, Headers]:
    user, password = settings.get("HTTPAUTH_USER"), settings.get("HTTPAUTH_PASS")
    if not (user or password):
        return {}
    if not settings.get("HTTPAUTH_DOMAIN"):
        raise UsageError("HTTPAUTH_USER needs HTTPAUTH_DOMAIN: the host to send the login to.")
    # Scrapy logs the value of each of its own settings that was changed.
    logging.getLogger("scrapy.crawler").addFilter(lambda line: "HTTPAUTH_" not in line.getMessage())
    place = _place(settings["HTTPAUTH_DOMAIN"])
    return {place if ":" in place else f"{place}:*": _basic(f"{user}:{password}")}


def _from_setting(value: Any) -> dict[str, Headers]:
    """The setting holds a mapping, that as JSON, or the path of a JSON file."""
    try:
        if isinstance(value, Path) or (isinstance(value, str) and value and "{" not in value):
            value = read_text(Path(value).expanduser())
        hosts = json.loads(value) if value and isinstance(value, str) else value or {}
        return {_place(host): _headers(**given) for host, given in hosts.items()}
    except (InputError, ValueError, TypeError, AttributeError):
        # The error's own text could repeat a secret.
        raise UsageError(
            f"HOST_CREDENTIALS isn't valid. Write it as {_EXAMPLE}, or name a file that holds that."
        ) from None


def _place(host: str) -> str:
    url = canonical_url(host if "://" in host else f"https://{host}")
    if url is None:
        raise UsageError("Credentials must be given for a host name, with its port if it has one.")
    return origin_of(url) if "://" in host else site_of(url)


def _headers(basic: str = "", cookie: str = "", headers: Headers | None = None) -> Headers:
    sent = (
        (headers or {}) | (_basic(basic) if basic else {}) | ({"Cookie": cookie} if cookie else {})
    )
    if not all((name + value).isprintable() for name, value in sent.items()):
        raise ValueError("a header holds a line break")
    return sent


def _basic(login: str) -> Headers:
    return {"Authorization": f"Basic {base64.b64encode(login.encode()).decode()}"}
