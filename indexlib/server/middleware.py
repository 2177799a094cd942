"""The ASGI middleware that every request passes through."""

from functools import cache

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from indexlib.server.hosts import AllowedHosts
from indexlib.server.metrics import Metrics
from indexlib.server.options import ServerOptions

CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

_HEADERS = [
    (b"content-security-policy", CONTENT_SECURITY_POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"x-frame-options", b"DENY"),
    # The sites in the results never learn the query.
    (b"referrer-policy", b"same-origin"),
]
# Answers depend on the reader, and on takedowns that act at once.
_NO_CACHE = (b"cache-control", b"private, no-cache")


class SiteMiddleware:
    """Checks the host name, applies the prefix, adds security headers and counts the response."""

    def __init__(self, app: ASGIApp, options: ServerOptions, metrics: Metrics) -> None:
        self._app = app
        self._prefix = options.prefix
        self._hosts = AllowedHosts(options.allowed_hosts)
        self._counter = cache(metrics.requests.labels)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = message["headers"] = [*message["headers"], *_HEADERS]
                is_static = scope["path"].startswith(f"{self._prefix}/static/")
                if not is_static and _NO_CACHE[0] not in dict(headers):
                    headers.append(_NO_CACHE)
                route = scope["route"].path if "route" in scope else "other"
                self._counter(route, message["status"]).inc()
            await send(message)

        if reason := self._hosts.refusal(Headers(scope=scope)):
            return await JSONResponse({"error": reason}, 421)(scope, receive, send_with_headers)
        scope["root_path"] = self._prefix
        scope["path"] = self._prefix + self._below_prefix(scope["path"])
        return await self._app(scope, receive, send_with_headers)

    def _below_prefix(self, path: str) -> str:
        """Some proxies strip the prefix and others pass it on; both work."""
        if f"{path}/".startswith(f"{self._prefix}/"):
            return path.removeprefix(self._prefix) or "/"
        return path
