"""aiohttp's sessions: one for each cookie jar, over shared connection pools."""

import socket
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextvars import ContextVar
from typing import Any

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from aiohttp.connector import Connection
from scrapy import Request
from scrapy.settings import BaseSettings
from yarl import URL

from crawler.protocols.heads import MAX_HEAD_BYTES, LenientConnector
from crawler.protocols.identity import Identity, Jar
from crawler.protocols.tls import tls_context
from indexlib.errors import UsageError
from indexlib.interchange.content_encoding import ACCEPT_ENCODING

BindAddress = str | tuple[str, int] | None

# The handler sets these for each request, since aiohttp has no arguments for them.
before_sending: ContextVar[Callable[[], None] | None] = ContextVar("before_sending", default=None)
approved_addresses: ContextVar[list[str]] = ContextVar("approved_addresses")

_NO_JAR = object()
_JARS_PER_OWNER = 8  # requests of earlier logins may still be under way


class ClientSessions:
    """Obeys Scrapy's meta keys `cookiejar`, `dont_merge_cookies` and `bindaddress`."""

    def __init__(self, settings: BaseSettings) -> None:
        self._tls = tls_context(settings)
        self._keeps_cookies = settings.getbool("COOKIES_ENABLED")
        self._compresses = settings.getbool("COMPRESSION_ENABLED")
        self._bind_address = settings["DOWNLOAD_BIND_ADDRESS"]
        self._connect_timeout = settings.getfloat("DOWNLOAD_CONNECT_TIMEOUT") or None
        self._connectors: dict[Hashable, LenientConnector] = {}
        self._jars: dict[Hashable, aiohttp.CookieJar] = {}
        self._sessions: dict[tuple[Hashable, ...], aiohttp.ClientSession] = {}

    def for_request(
        self, request: Request, url: URL, identity: Identity | None
    ) -> aiohttp.ClientSession:
        """The session to send the request with. Its jar has taken the request's own cookies."""
        meta = request.meta
        has_jar = self._keeps_cookies and not meta.get("dont_merge_cookies")
        jar = meta.get("cookiejar") if has_jar else _NO_JAR
        # A source's login needs its own jar, whatever the settings say.
        if identity and (identity.jar is None or identity.jar.number or jar is None):
            jar = identity.jar or _NO_JAR
        local_address = _host_and_port(meta.get("bindaddress") or self._bind_address)
        key = jar, bool(meta.get("proxy")), local_address
        session = self._sessions.get(key) or self._sessions.setdefault(key, self._open(*key))
        if request.cookies:
            session.cookie_jar.update_cookies_from_headers(list(_cookie_lines(request)), url)
        return session

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()
        for connector in self._connectors.values():
            await connector.close()

    def _open(
        self, jar: Hashable, is_proxied: bool, local_address: tuple[str, int] | None
    ) -> aiohttp.ClientSession:
        if (is_proxied, local_address) not in self._connectors:
            self._connectors[is_proxied, local_address] = LenientConnector(
                limit=0,
                ssl=self._tls,
                resolver=None if is_proxied else _ApprovedResolver(),
                use_dns_cache=is_proxied,
                local_addr=local_address,
            )
        if jar is not _NO_JAR and jar not in self._jars:
            if isinstance(jar, Jar):
                self._drop_old_jars(jar.owner)
            self._jars[jar] = aiohttp.CookieJar(unsafe=True, quote_cookie=False)
        session = aiohttp.ClientSession(
            connector=self._connectors[is_proxied, local_address],
            connector_owner=False,
            headers={"Accept-Encoding": ACCEPT_ENCODING} if self._compresses else None,
            skip_auto_headers=None if self._compresses else ["Accept-Encoding"],
            auto_decompress=False,
            cookie_jar=aiohttp.DummyCookieJar() if jar is _NO_JAR else self._jars[jar],
            timeout=aiohttp.ClientTimeout(sock_connect=self._connect_timeout),
            request_class=_GuardedRequest,
            max_field_size=MAX_HEAD_BYTES,
            max_line_size=MAX_HEAD_BYTES,
            max_headers=MAX_HEAD_BYTES,
        )
        # Its own second try after a dropped connection would ignore the host's delay.
        session._retry_connection = False
        return session

    def _drop_old_jars(self, owner: str) -> None:
        jars = sorted(jar for jar in self._jars if isinstance(jar, Jar) and jar.owner == owner)
        for jar in jars[:-_JARS_PER_OWNER]:
            del self._jars[jar]
            for key in [key for key in self._sessions if key[0] == jar]:
                self._sessions.pop(key).detach()


def check_bind_address(address: BindAddress) -> None:
    if local := _host_and_port(address):
        try:
            with socket.socket(socket.AF_INET6 if ":" in local[0] else socket.AF_INET) as probe:
                probe.bind(local)
        except (OSError, OverflowError) as error:
            raise UsageError(
                f"DOWNLOAD_BIND_ADDRESS: can't use {local[0]} ({error}). "
                "Give one of this machine's addresses."
            ) from None


def _host_and_port(address: BindAddress) -> tuple[str, int] | None:
    if not address:
        return None
    return (address, 0) if isinstance(address, str) else (address[0], address[1])


def _cookie_lines(request: Request) -> Iterator[str]:
    """`request.cookies`, in either of Scrapy's two forms, as Set-Cookie headers."""
    cookies: Any = request.cookies
    if isinstance(cookies, Mapping):
        cookies = [{"name": name, "value": value} for name, value in cookies.items()]
    for cookie in cookies:
        text = {
            key: value.decode(errors="replace") if isinstance(value, bytes) else value
            for key, value in cookie.items()
        }
        parts = [f"{text['name']}={text['value']}"]
        parts += [f"{key}={text[key]}" for key in ("domain", "path") if text.get(key)]
        if text.get("secure", request.url.startswith("https:")):
            parts.append("Secure")
        yield "; ".join(parts)


class _GuardedRequest(aiohttp.ClientRequest):
    async def send(self, conn: Connection) -> aiohttp.ClientResponse:
        if guard := before_sending.get():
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
            for address in approved_addresses.get()
        ]

    async def close(self) -> None:
        """Nothing is held open."""
