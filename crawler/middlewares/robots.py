"""robots.txt for requests outside the frontier: other spiders', the shell's and extensions'."""

import asyncio
import logging
import math
import time
from dataclasses import dataclass, field, replace
from typing import Any

from cachetools import LRUCache
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from crawler.config.model import CrawlSettings
from crawler.policy.politeness import REST
from crawler.policy.robots import MAX_BYTES, MAX_REDIRECTS, Robots
from crawler.protocols.context import CONTEXT_KEY, context_of
from crawler.protocols.errors import describe
from crawler.signals import send_robots_parsed
from indexlib.sources.scope import WEB_SCHEMES, origin_of, scheme_of
from indexlib.urls import canonical_url, resolve_url

logger = logging.getLogger(__name__)

_ORIGINS_IN_MEMORY = 10_000


@dataclass(slots=True)
class _Rules:
    """What is known of one origin's robots.txt."""

    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    robots: Robots | None = None  # None: it can't be read, so nothing may be fetched
    trouble: str = ""
    expires_at: float = -math.inf
    next_request_at: float = -math.inf


class RobotsCheck:
    """Obeys Scrapy's meta key `dont_obey_robotstxt`."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._settings = CrawlSettings.read(crawler.settings)
        self._origins: LRUCache[str, _Rules] = LRUCache(_ORIGINS_IN_MEMORY)

    async def check(self, request: Request) -> None:
        """Raise IgnoreRequest if robots.txt forbids the request. Wait out its Crawl-delay."""
        url = canonical_url(request.url) or request.url
        is_exempt = request.meta.get("dont_obey_robotstxt") or scheme_of(url) not in WEB_SCHEMES
        if is_exempt or not self._settings.ROBOTSTXT_OBEY:
            return
        origin = origin_of(url)
        rules = self._origins.setdefault(origin, _Rules())
        async with rules.lock:
            if time.monotonic() >= rules.expires_at:
                await self._load(rules, f"{origin}/robots.txt", request)
        if rules.robots is None:
            raise self._refusal(request, f"its robots.txt can't be read ({rules.trouble})")
        if not (rules.robots.allows(url) and rules.robots.allows(request.url)):
            raise self._refusal(request, f"{origin}/robots.txt forbids it")
        if delay := min(rules.robots.crawl_delay, self._settings.CRAWL_DELAY_MAX):
            turn = max(rules.next_request_at, time.monotonic())
            rules.next_request_at = turn + delay
            await asyncio.sleep(turn - time.monotonic())

    async def _load(self, rules: _Rules, url: str, cause: Request) -> None:
        rules.robots, lifetime = None, REST
        try:
            response = await self._download(url, cause)
        except Exception as error:  # whatever a download handler or a middleware may raise
            rules.trouble = describe(error)
        else:
            rules.trouble = f"HTTP {response.status}"
            if response.status < 500 and response.status not in (202, 206, 429):
                body = response.body if response.status < 300 else b""
                rules.robots = Robots.parse(body, self._settings.robot_name)
                lifetime = self._settings.ROBOTSTXT_CACHE_SECONDS
                send_robots_parsed(self._crawler, body, cause)
        rules.expires_at = time.monotonic() + lifetime

    async def _download(self, url: str, cause: Request) -> Response:
        """Past the last redirect that is followed, the file counts as absent."""
        meta: dict[str, Any] = {
            key: cause.meta[key] for key in ("proxy", "bindaddress") if key in cause.meta
        }
        meta |= dict.fromkeys(("dont_obey_robotstxt", "dont_redirect", "allow_offsite"), True)
        meta["download_maxsize"] = MAX_BYTES
        meta[CONTEXT_KEY] = replace(context_of(cause), may_truncate=True)
        for _ in range(MAX_REDIRECTS + 1):
            request = Request(url, NO_CALLBACK, meta=meta)
            response = await self._crawler.engine.download_async(request)
            location = response.headers.get("Location") if 300 <= response.status < 400 else None
            target = location and resolve_url(location.decode(errors="replace"), url)
            if not target or scheme_of(target) not in WEB_SCHEMES:
                break
            url = target
        return response

    def _refusal(self, request: Request, reason: str) -> IgnoreRequest:
        """A URL that the user gave is worth a warning, and a link is not."""
        level = logging.DEBUG if request.meta.get("depth") else logging.WARNING
        logger.log(level, "Not fetching %s: %s.", request.url, reason)
        self._crawler.stats.inc_value("robotstxt/forbidden")
        return IgnoreRequest(reason)
