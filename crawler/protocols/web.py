"""http and https, with the limits and the address check that a crawl of strangers' sites needs."""

import asyncio
import socket
import ssl
import time
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from ipaddress import ip_address
from typing import Self

import aiohttp
from aiohttp.abc import ResolveResult
from aiohttp.connector import Connection
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings
from yarl import URL

from crawler.protocols.errors import (
    NoAnswerError,
    NoConnectionError,
    PrivateAddressError,
    TooLargeError,
)
from crawler.spiders.web import crawl_of

_LONGEST_HEADER = 64 * 1024
# The body is handed on decoded, so these no longer describe it.
_TRANSPORT_HEADERS = (b"content-encoding", b"transfer-encoding")

MayReach = Callable[[str, str], bool]

_before_sending: ContextVar[Callable[[], None] | None] = ContextVar("before_sending", default=None)


class WebHandler:
    """Obeys Scrapy's meta keys `download_timeout`, `download_maxsize` and `proxy`, and two more.

    `download_truncate` keeps the start of a body that is too large. `download_guard` is called
    once the connection is open, and may raise to stop the request from being sent.
    """

    lazy = True

    def __init__(
        self, settings: BaseSettings, may_reach: MayReach, tls: ssl.SSLContext | bool
    ) -> None:
        self._settings = settings
        self._tls = tls
        self._may_reach = may_reach
        self._timeout = settings.getfloat("DOWNLOAD_TIMEOUT")
        self._max_size = settings.getint("DOWNLOAD_MAXSIZE")
        self._resolver = _CheckingResolver(may_reach)
        self._sessions: dict[bool, aiohttp.ClientSession] = {}

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        crawl = crawl_of(crawler)
        return cls(crawler.settings, crawl.may_reach, crawl.options.tls)

    async def download_request(self, request: Request) -> Response:
        timeout = request.meta.get("download_timeout", self._timeout)
        try:
            async with asyncio.timeout(timeout or None):
                return await self._download(request)
        except aiohttp.ClientConnectorCertificateError as error:
            reason = getattr(error.certificate_error, "verify_message", error.certificate_error)
            raise NoAnswerError(
                f"its TLS certificate is not trusted: {reason}; for a private CA set TLS_CA_FILE"
            ) from None
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            raise NoConnectionError(_why_no_connection(error)) from None
        except TimeoutError:
            raise NoAnswerError(f"no whole answer within {timeout:g} s") from None
        except aiohttp.ClientResponseError as error:
            # Its own text holds the request's headers, and so the credentials.
            raise NoAnswerError(f"a broken answer: {' '.join(error.message.split())}") from None
        except (aiohttp.ClientError, OSError, UnicodeError) as error:
            raise NoAnswerError(f"a broken answer: {type(error).__name__}") from None

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()

    async def _download(self, request: Request) -> Response:
        url, proxy = URL(request.url, encoded=True), request.meta.get("proxy")
        await self._check_address(url.raw_host or "", is_proxied=bool(proxy))
        headers = {
            name.decode(): b", ".join(values).decode(errors="replace")
            for name, values in dict.items(request.headers)
        }
        login = headers.pop("Proxy-Authorization", None)
        if login and url.scheme == "http":
            headers["Proxy-Authorization"] = login
        _before_sending.set(request.meta.get("download_guard"))
        started = time.monotonic()
        async with self._session(is_proxied=bool(proxy)).request(
            request.method,
            url,
            data=request.body or None,
            headers=headers,
            allow_redirects=False,
            proxy=proxy,
            proxy_headers={"Proxy-Authorization": login} if login else None,
        ) as answer:
            request.meta["download_latency"] = time.monotonic() - started
            body = await self._read(answer, request)
        kept = [each for each in answer.raw_headers if each[0].lower() not in _TRANSPORT_HEADERS]
        return Response(request.url, answer.status, kept, body, request=request)

    async def _read(self, answer: aiohttp.ClientResponse, request: Request) -> bytes:
        """The size is that of the decompressed body, which is inflated a piece at a time."""
        limit = request.meta.get("download_maxsize", self._max_size) or float("inf")
        may_truncate = request.meta.get("download_truncate")
        pieces, size = [], 0
        if may_truncate or (answer.content_length or 0) <= limit:
            while size <= limit and (piece := await answer.content.readany()):
                pieces.append(piece)
                size += len(piece)
            if size <= limit or may_truncate:
                return b"".join(pieces)
        raise TooLargeError(f"more than {limit:,} bytes")

    async def _check_address(self, host: str, *, is_proxied: bool) -> None:
        """Covers what never reaches our resolver: an address, or a name that a proxy resolves."""
        if _is_address(host):
            if not self._may_reach(host, host):
                raise PrivateAddressError(f"{host} is not a public address")
        elif is_proxied and not self._may_reach(host, "127.0.0.1"):
            with suppress(OSError):
                await self._resolver.resolve(host, 0, socket.AF_UNSPEC)

    def _session(self, *, is_proxied: bool) -> aiohttp.ClientSession:
        if is_proxied not in self._sessions:
            settings = self._settings
            keeps_cookies = settings.getbool("COOKIES_ENABLED")
            session = self._sessions[is_proxied] = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(
                    limit=0,
                    ssl=self._tls,
                    resolver=None if is_proxied else self._resolver,
                    ttl_dns_cache=300,
                ),
                cookie_jar=aiohttp.CookieJar(unsafe=True, quote_cookie=False)
                if keeps_cookies
                else aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(
                    sock_connect=settings.getfloat("DOWNLOAD_CONNECT_TIMEOUT") or None
                ),
                request_class=_GuardedRequest,
                max_field_size=_LONGEST_HEADER,
                max_line_size=_LONGEST_HEADER,
            )
            # Its own second try after a dropped connection would ignore the host's delay.
            session._retry_connection = False
        return self._sessions[is_proxied]


class _GuardedRequest(aiohttp.ClientRequest):
    async def send(self, conn: Connection) -> aiohttp.ClientResponse:
        if guard := _before_sending.get():
            guard()
        return await super().send(conn)


class _CheckingResolver(aiohttp.ThreadedResolver):
    """The addresses that are checked are the ones connected to, so DNS can't change its mind."""

    def __init__(self, may_reach: MayReach) -> None:
        super().__init__()
        self._may_reach = may_reach

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        # As in browsers, whatever the system's resolver would say.
        is_local = host.rstrip(".").endswith(".localhost")
        found = await super().resolve("localhost" if is_local else host, port, family)
        for result in found:
            if not self._may_reach(host, result["host"]):
                raise PrivateAddressError(f"{host} is at {result['host']}, not a public address")
        return found


def _is_address(host: str) -> bool:
    if not host[-1:].isdigit() and ":" not in host:
        return False
    try:
        ip_address(host)
    except ValueError:
        return False
    return True


def _why_no_connection(error: Exception) -> str:
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return "its host name is unknown"
    if isinstance(error, aiohttp.ClientSSLError):
        return "the TLS handshake failed"
    if isinstance(error, aiohttp.ClientProxyConnectionError):
        return "the proxy can't be reached"
    if isinstance(getattr(error, "os_error", None), ConnectionRefusedError):
        return "the connection was refused"
    return "the host can't be reached"
