"""Authenticates the operator, by the admin token or by a session that was started with it."""

import asyncio
import hmac

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request

from indexlib.server.forms import read_form
from indexlib.server.options import ServerOptions
from indexlib.server.rate_limit import LONGEST_WAIT, RateLimiter
from indexlib.server.security import pseudonym, refuse_other_sites
from indexlib.server.sessions import Sessions

SESSION_COOKIE = "freshdex_admin"
NO_TOKEN = "administration is off; set FRESHDEX_ADMIN_TOKEN and start the server again"
_USER = "admin"


class SignInRequiredError(Exception):
    """The request needs a session, so the answer is the sign-in page."""


class AdminAuth:
    """The checks behind each level of `Access`. Without a token, all of them refuse."""

    def __init__(self, options: ServerOptions) -> None:
        self._token = (options.admin_token or "").encode(errors="surrogateescape")
        self._pseudonym_key = options.pseudonym_key
        self._sessions = Sessions(options.data, self._token)
        folder = options.workers_folder
        self._limiter = RateLimiter(f"{folder}/guesses" if folder else ":memory:")

    @property
    def enabled(self) -> bool:
        return bool(self._token)

    async def accepts(self, request: Request, token: bytes) -> bool:
        """Whether this is the token. After wrong guesses it waits first, or raises a 429."""
        if not (self.enabled and token):
            return False
        client = pseudonym(request, self._pseudonym_key)
        wait = self._limiter.reserve(client)
        if wait is None:
            reason = "too many wrong tokens are being tried; try again in a few seconds"
            raise HTTPException(429, reason, {"Retry-After": f"{LONGEST_WAIT:.0f}"})
        if wait:
            await asyncio.sleep(wait)
        if is_right := hmac.compare_digest(token, self._token):
            self._limiter.record_success(client)
        return is_right

    async def _has_token(self, request: Request) -> bool:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return False
        return await self.accepts(request, token.strip().encode("latin-1"))

    async def require_token(self, request: Request) -> None:
        """Raise a 401 unless the request has the bearer token, or a 403 if none is set."""
        if not self.enabled:
            raise HTTPException(403, NO_TOKEN)
        if not await self._has_token(request):
            reason = "send the admin token as the header `Authorization: Bearer TOKEN`"
            raise HTTPException(401, reason, {"WWW-Authenticate": "Bearer"})

    async def require_sign_in(self, request: Request) -> None:
        """Raise SignInRequiredError unless the request has a session or the bearer token."""
        if not (await self._has_session(request) or await self._has_token(request)):
            raise SignInRequiredError

    async def start_session(self) -> str:
        """Returns the value for SESSION_COOKIE."""
        return await run_in_threadpool(self._sessions.start, _USER)

    async def end_session(self, request: Request) -> None:
        await run_in_threadpool(self._sessions.end, _cookie(request))

    async def _has_session(self, request: Request) -> bool:
        user = await run_in_threadpool(self._sessions.user, _cookie(request))
        return self.enabled and user == _USER

    def csrf_token(self, request: Request) -> str:
        """A hidden field for this session's forms, which no other site can know."""
        return hmac.new(self._token, f"form:{_cookie(request)}".encode(), "sha256").hexdigest()

    async def require_own_form(self, request: Request) -> None:
        """Raise a 403 unless the request has a session, and its form that session's CSRF token."""
        refuse_other_sites(request)
        sent = (await read_form(request)).text("csrf_token")
        is_ours = hmac.compare_digest(sent.encode(), self.csrf_token(request).encode())
        if not (await self._has_session(request) and is_ours):
            raise HTTPException(403, "sign in on the status page, and try again")

    def close(self) -> None:
        self._limiter.close()


def _cookie(request: Request) -> str:
    return request.cookies.get(SESSION_COOKIE, "")
