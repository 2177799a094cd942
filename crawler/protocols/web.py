"""http and https, with the limits and the address check that a crawl of strangers' sites needs."""

import asyncio
import socket
import time
from collections.abc import Callable
from contextvars import ContextVar
from typing import Self

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from aiohttp.connector import Connection
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings
from yarl import URL

from crawler.policy.addresses import AddressRule
from crawler.protocols.context import context_of
from crawler.protocols.errors import (
    BrokenAnswerError,
    NoAnswerError,
    NoConnectionError,
    TooLargeError,
)
from crawler.protocols.heads import MAX_HEAD_BYTES, LenientConnector
from crawler.protocols.resolving import AddressCheck
from crawler.protocols.tls import tls_context
from indexlib.interchange.content_encoding import (
    ACCEPT_ENCODING,
    ContentEncodingError,
    CutShortError,
    decode_content,
)

_NO_LIMIT = 2**62
# The body is handed on decoded, so these no longer describe it.
_TRANSPORT_HEADERS = (b"content-encoding", b"transfer-encoding")

_before_sending: ContextVar[Callable[[], None] | None] = ContextVar("before_sending", default=None)
_approved_addresses: ContextVar[list[str]] = ContextVar("approved_addresses")


class WebHandler:
    """Obeys Scrapy's meta keys `download_timeout`, `download_maxsize` and `proxy`."""

    lazy = True

    def __init__(self, settings: BaseSettings) -> None:
        self._settings = settings
        self._tls = tls_context(settings)
        self._check = AddressCheck(AddressRule(settings.getlist("PRIVATE_HOSTS")))
        self._timeout = settings.getfloat("DOWNLOAD_TIMEOUT")
        self._max_size = settings.getint("DOWNLOAD_MAXSIZE")
        self._sessions: dict[bool, aiohttp.ClientSession] = {}

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler.settings)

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
            raise BrokenAnswerError(f"a broken answer: {' '.join(error.message.split())}") from None
        except ContentEncodingError as error:
            raise BrokenAnswerError(f"a broken answer: {error}") from None
        except (aiohttp.ClientError, OSError, UnicodeError) as error:
            raise NoAnswerError(f"a broken answer: {type(error).__name__}") from None

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()

    async def _download(self, request: Request) -> Response:
        url, proxy = URL(request.url, encoded=True), request.meta.get("proxy")
        host, context = url.raw_host or "", context_of(request)
        if proxy:
            await self._check.check_for_proxy(host, context)
        else:
            _approved_addresses.set(await self._check.approved(host, context))
        headers = {
            name.decode(): b", ".join(values).decode(errors="replace")
            for name, values in dict.items(request.headers)
        }
        login = headers.pop("Proxy-Authorization", None)
        if login and url.scheme == "http":
            headers["Proxy-Authorization"] = login
        _before_sending.set(context.before_send)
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
        """The decoded body. The size limit holds for it, and for the bytes that are sent."""
        limit = request.meta.get("download_maxsize", self._max_size) or _NO_LIMIT
        may_truncate = context_of(request).may_truncate
        too_large = TooLargeError(f"more than {limit:,} bytes")
        if (answer.content_length or 0) > limit and not may_truncate:
            raise too_large
        pieces, size = [], 0
        while size <= limit and (piece := await answer.content.readany()):
            pieces.append(piece)
            size += len(piece)
        if size > limit and not may_truncate:
            raise too_large
        body = _decoded(answer, b"".join(pieces), limit)
        if len(body) > limit and not may_truncate:
            raise too_large
        return body

    def _session(self, *, is_proxied: bool) -> aiohttp.ClientSession:
        if is_proxied not in self._sessions:
            settings = self._settings
            keeps_cookies = settings.getbool("COOKIES_ENABLED")
            session = self._sessions[is_proxied] = aiohttp.ClientSession(
                connector=LenientConnector(
                    limit=0,
                    ssl=self._tls,
                    resolver=None if is_proxied else _ApprovedResolver(),
                    use_dns_cache=is_proxied,
                ),
                headers={"Accept-Encoding": ACCEPT_ENCODING},
                auto_decompress=False,
                cookie_jar=aiohttp.CookieJar(unsafe=True, quote_cookie=False)
                if keeps_cookies
                else aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(
                    sock_connect=settings.getfloat("DOWNLOAD_CONNECT_TIMEOUT") or None
                ),
                request_class=_GuardedRequest,
                max_field_size=MAX_HEAD_BYTES,
                max_line_size=MAX_HEAD_BYTES,
                max_headers=MAX_HEAD_BYTES,
            )
            # Its own second try after a dropped connection would ignore the host's delay.
            session._retry_connection = False
        return self._sessions[is_proxied]


class _GuardedRequest(aiohttp.ClientRequest):
    async def send(self, conn: Connection) -> aiohttp.ClientResponse:
        if guard := _before_sending.get():
            guard()
        return await super().send(conn)


class _ApprovedResolver(AbstractResolver):
    """Gives the addresses that were checked for this request, so DNS can't change its mind."""

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        return [
            ResolveResult(
                hostname=host,
                host=address,
                port=port,
                family=socket.AF_INET6 if ":" in address else socket.AF_INET,
                proto=0,
                flags=socket.AI_NUMERICHOST | socket.AI_NUMERICSERV,
            )
            for address in _approved_addresses.get()
        ]

    async def close(self) -> None:
        """Nothing is held open."""


def _decoded(answer: aiohttp.ClientResponse, body: bytes, limit: int) -> bytes:
    """Undo the Content-Encoding. A `body` longer than `limit` is only the start of the answer."""
    encoding = ",".join(answer.headers.getall("Content-Encoding", ()))
    if not encoding:
        return body
    try:
        return decode_content(body, encoding, limit)
    except ContentEncodingError as error:
        if answer.status >= 300:
            return b""  # the status of a redirect or an error holds without its page
        if isinstance(error, CutShortError) and len(body) > limit:
            return error.start
        raise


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
