"""Who is asking: the operator, a page of ours, or a client to be told apart from others."""

import hashlib
import hmac
import ipaddress
import time
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException
from starlette.requests import Request

SESSION_COOKIE = "freshdex_admin"
SESSION_SECONDS = 12 * 3600
NO_TOKEN = "administration is off; set FRESHDEX_ADMIN_TOKEN and start the server again"


def refuse_other_sites(request: Request, allowed_origins: tuple[str, ...] = ()) -> None:
    """Raise a 403 if a browser sent this on behalf of another site's page."""
    origin = request.headers.get("origin")
    if origin in allowed_origins:
        return
    if relation := request.headers.get("sec-fetch-site"):
        ours = relation in ("same-origin", "none")
    else:  # Browsers leave that header out on plain HTTP, except to localhost.
        hosts = (request.headers.get("host"), request.headers.get("x-forwarded-host"))
        ours = origin is None or origin.partition("://")[2] in hosts
    if not ours:
        raise HTTPException(403, "this request came from another site")


def pseudonym(request: Request, key: bytes) -> int:
    """The same number for the same client, for as long as this server runs."""
    client = request.client.host if request.client else ""
    try:
        address = ipaddress.ip_address(client)
    except ValueError:
        network = b""
    else:
        if isinstance(address, ipaddress.IPv6Address) and address.ipv4_mapped:
            address = address.ipv4_mapped
        # One IPv6 customer has up to a /48 to draw addresses from.
        network = address.packed[:6]
    return int.from_bytes(hashlib.blake2s(network, key=key, digest_size=4).digest())


def is_web_url(url: str | None) -> bool:
    """Whether a URL may become a link."""
    if url is None or not url.lower().startswith(("http://", "https://")):
        return False
    try:
        return bool(urlsplit(url).hostname)
    except ValueError:
        return False


class Admin:
    """The admin token, and the signed browser sessions that stand in for it."""

    def __init__(self, token: str | None) -> None:
        self._token = (token or "").encode(errors="surrogateescape")

    @property
    def enabled(self) -> bool:
        return bool(self._token)

    def accepts(self, token: bytes) -> bool:
        return self.enabled and hmac.compare_digest(token, self._token)

    def has_bearer(self, request: Request) -> bool:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        return scheme.lower() == "bearer" and self.accepts(token.strip().encode("latin-1"))

    def require_bearer(self, request: Request) -> None:
        if not self.enabled:
            raise HTTPException(403, NO_TOKEN)
        if not self.has_bearer(request):
            reason = "send the admin token as the header `Authorization: Bearer TOKEN`"
            raise HTTPException(401, reason, {"WWW-Authenticate": "Bearer"})

    def new_session(self) -> str:
        expiry = str(int(time.time()) + SESSION_SECONDS)
        return f"{expiry}.{self._sign('session', expiry)}"

    def has_session(self, request: Request) -> bool:
        expiry, _, signature = request.cookies.get(SESSION_COOKIE, "").partition(".")
        return self._signed("session", expiry, signature) and int(expiry) > time.time()

    def form_key(self, request: Request) -> str:
        """A hidden field for this session's forms, which no other site can know."""
        return self._sign("form", request.cookies.get(SESSION_COOKIE, ""))

    def require_own_form(self, request: Request, form_key: str) -> None:
        refuse_other_sites(request)
        session = request.cookies.get(SESSION_COOKIE, "")
        if not (self.has_session(request) and self._signed("form", session, form_key)):
            raise HTTPException(403, "sign in on the status page, and try again")

    def _sign(self, purpose: str, text: str) -> str:
        return hmac.new(self._token, f"{purpose}:{text}".encode(), "sha256").hexdigest()

    def _signed(self, purpose: str, text: str, signature: str) -> bool:
        expected = self._sign(purpose, text).encode()
        return self.enabled and hmac.compare_digest(signature.encode(), expected)
