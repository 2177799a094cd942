"""Logins, tokens and cookies, each sent to the one host that it was given for."""

import json
import logging
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings

from crawler.policy.masking import SecretMask
from crawler.protocols.context import context_of
from crawler.protocols.identity import Identity, Jar, credential_headers
from crawler.spiders.web import WebSpider
from crawler.worker.visit import Download, Visit, download_of
from indexlib.errors import InputError, UsageError
from indexlib.sources.scope import host_of, origin_of
from indexlib.textfiles import read_text
from indexlib.urls import canonical_url, site_of

_EXAMPLE = (
    '{"wiki.example.org": {"basic": "user:password", "cookie": "a=b", "headers": {"X-Key": "k"}}}'
)

_SENT_KEY = "freshdex_has_credentials"

Headers = dict[str, str]


class CredentialsMiddleware:
    """Sends each request as its source or its host says, and notes if its page is private."""

    def __init__(self, crawler: Crawler, by_place: dict[str, Headers]) -> None:
        """A place is an origin, a host and port with no scheme, or `host:*`."""
        self._crawler = crawler
        self._by_place = by_place
        self._mask = SecretMask()
        self._secrets: dict[str, set[bytes]] = {}
        for headers in by_place.values():
            self._mask.add_headers(headers)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        by_place = _from_scrapy_settings(crawler.settings)
        for seed in crawler.spider.options.seeds if isinstance(crawler.spider, WebSpider) else ():
            if seed.login:
                by_place[origin_of(seed.url)] = credential_headers(unquote(seed.login))
        return cls(crawler, by_place | _from_setting(crawler.settings.get("HOST_CREDENTIALS")))

    async def process_request(self, request: Request) -> None:
        # A redirect, or any other copy of a request, brings along the headers for its old host.
        for name, values in self._secrets.items():
            if request.headers.get(name) in values:
                del request.headers[name]
        headers = self._headers_of_host(request) if self._by_place else {}
        download, identity = download_of(request), None
        if download:
            identity = await self._identity(download, request, headers)
            context_of(request).identity = identity
            headers |= identity.headers if identity else {}
        for name, value in headers.items():
            request.headers[name] = value
            self._secrets.setdefault(name, set()).add(value.encode())
        request.meta[_SENT_KEY] = bool(headers or identity)
        if download and not download.is_side_request:
            _note_privacy(download.visit, request)

    async def _identity(
        self, download: Download, request: Request, of_host: Headers
    ) -> Identity | None:
        assert isinstance(self._crawler.spider, WebSpider)
        identity = await self._crawler.spider.worker.logins.identity_for(download, request.url)
        if identity is None:
            return Identity(Jar(origin_of(request.url)), self._mask) if of_host else None
        identity.mask.add_headers(of_host)
        owner = download.visit.owner
        if download.sent_as or (owner and owner.source.login):
            request.meta["dont_cache"] = True  # or the form could be kept in a page's place
        return identity

    def _headers_of_host(self, request: Request) -> Headers:
        url = request.url
        places = [f"{host_of(url)}:*", site_of(url)] if self._is_as_safe_as_seed(request) else []
        given = (self._by_place.get(place, {}) for place in (*places, origin_of(url)))
        return {name: value for headers in given for name, value in headers.items()}

    def _is_as_safe_as_seed(self, request: Request) -> bool:
        """A link or a redirect from https to http must not put a secret on the wire in clear."""
        if not request.url.startswith("http:"):
            return True
        seeds = context_of(request).provenance.seeds_of_site(request.url)
        return any(seed.startswith("http:") for seed in seeds)


def has_credentials(request: Request) -> bool:
    """A user's own middleware or DEFAULT_REQUEST_HEADERS may have added some too."""
    headers = request.headers
    has_own = request.cookies or b"Authorization" in headers or b"Cookie" in headers
    return bool(has_own or request.meta.get(_SENT_KEY))


def _note_privacy(visit: Visit, request: Request) -> None:
    visit.is_private = has_credentials(request)
    if visit.has_changed_privacy:  # a 304 would leave its row as it is
        for name in (b"If-None-Match", b"If-Modified-Since"):
            request.headers.pop(name, None)


def _from_scrapy_settings(settings: BaseSettings) -> dict[str, Headers]:
    user, password = settings.get("HTTPAUTH_USER"), settings.get("HTTPAUTH_PASS")
    if not (user or password):
        return {}
    if not settings.get("HTTPAUTH_DOMAIN"):
        raise UsageError("HTTPAUTH_USER needs HTTPAUTH_DOMAIN: the host to send the login to.")
    # Scrapy logs the value of each of its own settings that was changed.
    logging.getLogger("scrapy.crawler").addFilter(lambda line: "HTTPAUTH_" not in line.getMessage())
    place = _place(settings["HTTPAUTH_DOMAIN"])
    return {place if ":" in place else f"{place}:*": credential_headers(f"{user}:{password}")}


def _from_setting(value: Any) -> dict[str, Headers]:
    """The setting holds a mapping, that as JSON, or the path of a JSON file."""
    try:
        if isinstance(value, Path) or (isinstance(value, str) and value and "{" not in value):
            value = read_text(Path(value).expanduser())
        hosts = json.loads(value) if value and isinstance(value, str) else value or {}
        return {_place(host): credential_headers(**given) for host, given in hosts.items()}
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
