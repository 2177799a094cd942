"""Authenticates the operator, by the admin token or by a session that was started with it."""

import asyncio
import hashlib
import hmac
from collections.abc import Sequence

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request

from indexlib.server.forms import read_form
from indexlib.server.options import ServerOptions
from indexlib.server.rate_limit import LONGEST_WAIT, RateLimiter
from indexlib.server.security import pseudonym, refuse_other_sites
from indexlib.server.sessions import Sessions

SESSION_COOKIE = "freshdex_admin"
_USER = "admin"


class SignInRequiredError(Exception):
    """The request needs a session, so the answer is the sign-in page."""


class AdminAuth:
    """The admin token, the sessions, and the slowing of guesses at the token and at keys."""

    def __init__(self, options: ServerOptions) -> None:
        self.token = options.admin_token.encode(errors="surrogateescape")
        self._pseudonym_key = options.pseudonym_key
        self._sessions = Sessions(options.home, self.token)
        folder = options.workers_folder
        self._limiter = RateLimiter(f"{folder}/guesses" if folder else ":memory:")

    async def place_among(
        self, request: Request, token: bytes, secrets: Sequence[bytes]
    ) -> int | None:
        """Which of the secrets `token` is. After wrong guesses it waits first, or raises a 429."""
        if not token:
            return None
        client = pseudonym(request, self._pseudonym_key)
        wait = self._limiter.reserve(client)
        if wait is None:
            reason = "too many wrong tokens are being tried; try again in a few seconds"
            raise HTTPException(429, reason, {"Retry-After": f"{LONGEST_WAIT:.0f}"})
        if wait:
            await asyncio.sleep(wait)
        # Digests have one length, so the time taken tells nothing about any secret.
        digest = hashlib.sha256(token).digest()
        matches = [hmac.compare_digest(digest, hashlib.sha256(each).digest()) for each in secrets]
        if not any(matches):
            return None
        self._limiter.record_success(client)
        return matches.index(True)

    async def accepts(self, request: Request, token: str) -> bool:
        """Whether this is the admin token."""
        return await self.place_among(request, token.strip().encode(), [self.token]) is not None

    async def start_session(self) -> str:
        """Returns the value for SESSION_COOKIE."""
        return await run_in_threadpool(self._sessions.start, _USER)

    async def end_session(self, request: Request) -> None:
        await run_in_threadpool(self._sessions.end, _cookie(request))

    async def has_session(self, request: Request) -> bool:
        cookie = _cookie(request)
        return bool(cookie) and await run_in_threadpool(self._sessions.user, cookie) == _USER

    def csrf_token(self, request: Request) -> str:
        """A hidden field for this session's forms, which no other site can know."""
        return hmac.new(self.token, f"form:{_cookie(request)}".encode(), "sha256").hexdigest()

    async def require_own_form(self, request: Request) -> None:
        """Raise a 403 unless the request has a session, and its form that session's CSRF token."""
        refuse_other_sites(request)
        sent = (await read_form(request)).text("csrf_token")
        is_ours = hmac.compare_digest(sent.encode(), self.csrf_token(request).encode())
        if not (await self.has_session(request) and is_ours):
            raise HTTPException(403, "sign in on the status page, and try again")

    def close(self) -> None:
        self._limiter.close()


def bearer_token(request: Request) -> bytes | None:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip().encode("latin-1") if scheme.lower() == "bearer" else None


def _cookie(request: Request) -> str:
    return request.cookies.get(SESSION_COOKIE, "")
