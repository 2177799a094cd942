"""Whether a request is the operator's: by the admin token, or by a session that it started."""

import asyncio
import hmac

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request

from indexlib.server.access import pseudonym, refuse_other_sites
from indexlib.server.guesses import LONGEST_WAIT, GuessLimiter
from indexlib.server.options import ServerOptions
from indexlib.server.sessions import Sessions

SESSION_COOKIE = "freshdex_admin"
NO_TOKEN = "administration is off; set FRESHDEX_ADMIN_TOKEN and start the server again"
_USER = "admin"


class Admin:
    def __init__(self, options: ServerOptions) -> None:
        self._token = (options.admin_token or "").encode(errors="surrogateescape")
        self._pseudonym_key = options.pseudonym_key
        self._sessions = Sessions(options.data, self._token)
        folder = options.workers_folder
        self._guesses = GuessLimiter(f"{folder}/guesses" if folder else ":memory:")

    @property
    def enabled(self) -> bool:
        return bool(self._token)

    async def accepts(self, request: Request, token: bytes) -> bool:
        """Whether this is the token. After wrong guesses it waits first, or raises a 429."""
        if not (self.enabled and token):
            return False
        client = pseudonym(request, self._pseudonym_key)
        wait = self._guesses.take_turn(client)
        if wait is None:
            reason = "too many wrong tokens are being tried; try again in a few seconds"
            raise HTTPException(429, reason, {"Retry-After": f"{LONGEST_WAIT:.0f}"})
        if wait:
            await asyncio.sleep(wait)
        if is_right := hmac.compare_digest(token, self._token):
            self._guesses.was_right(client)
        return is_right

    async def has_bearer(self, request: Request) -> bool:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return False
        return await self.accepts(request, token.strip().encode("latin-1"))

    async def require_bearer(self, request: Request) -> None:
        if not self.enabled:
            raise HTTPException(403, NO_TOKEN)
        if not await self.has_bearer(request):
            reason = "send the admin token as the header `Authorization: Bearer TOKEN`"
            raise HTTPException(401, reason, {"WWW-Authenticate": "Bearer"})

    async def start_session(self) -> str:
        """Returns the value for SESSION_COOKIE."""
        return await run_in_threadpool(self._sessions.start, _USER)

    async def end_session(self, request: Request) -> None:
        await run_in_threadpool(self._sessions.end, _cookie(request))

    async def has_session(self, request: Request) -> bool:
        user = await run_in_threadpool(self._sessions.user, _cookie(request))
        return self.enabled and user == _USER

    def form_key(self, request: Request) -> str:
        """A hidden field for this session's forms, which no other site can know."""
        return hmac.new(self._token, f"form:{_cookie(request)}".encode(), "sha256").hexdigest()

    async def require_own_form(self, request: Request, form_key: str) -> None:
        refuse_other_sites(request)
        is_ours = hmac.compare_digest(form_key.encode(), self.form_key(request).encode())
        if not (await self.has_session(request) and is_ours):
            raise HTTPException(403, "sign in on the status page, and try again")

    def close(self) -> None:
        self._guesses.close()


def _cookie(request: Request) -> str:
    return request.cookies.get(SESSION_COOKIE, "")
