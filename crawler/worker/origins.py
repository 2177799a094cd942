"""What is known of each origin, starting with its robots.txt. Workers share it by the frontier."""

import asyncio
import json
import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from crawler.frontier.contract import Count, Table
from crawler.outcomes import Outcome
from crawler.policy import robots as robots_policy
from crawler.policy.mirrors import origin_hash
from crawler.policy.politeness import REST
from crawler.policy.robots import Robots
from crawler.policy.scope import WEB_SCHEMES, origin_of, scheme_of
from crawler.protocols.errors import PrivateAddressError, describe
from crawler.records import Kind
from crawler.worker.errands import Errand, run_errand
from crawler.worker.visit import Visit
from indexlib.urls import resolve_url

if TYPE_CHECKING:
    from crawler.worker.crawl import Crawl

_ORIGINS_IN_MEMORY = 10_000


@dataclass(slots=True)
class Origin:
    url: str  # scheme, host and port
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    expires_at: float = 0.0
    robots: Robots | None = None  # None: it can't be read, so nothing may be fetched
    trouble: str = ""  # why not
    error: Exception | None = None
    pages: int = 0
    mirror_of: str | None = None  # empty: it looked like a mirror, and is none
    soft_404s: set[int] = field(default_factory=set)  # signatures
    probed: set[str] = field(default_factory=set)  # folders

    @property
    def is_private(self) -> bool:
        return isinstance(self.error, PrivateAddressError)

    def page_count(self, add: int = 0) -> Count:
        return Count(f"pages {self.url}", add)

    @property
    def mirror_entry(self) -> tuple[Table, str]:
        return Table.SITES, f"mirror {self.url}"

    @property
    def soft_404_entry(self) -> tuple[Table, str]:
        return Table.SITES, f"soft-404 {self.url}"


def origin_entry(hashed_origin: int) -> tuple[Table, str]:
    return Table.SITES, f"origin {hashed_origin:x}"


class Origins:
    def __init__(self, crawl: "Crawl") -> None:
        self._crawl = crawl
        self._now = crawl.session.frontier.now
        self._origins: dict[str, Origin] = {}

    def __getitem__(self, url: str) -> Origin:
        key = origin_of(url)
        origin = self._origins.pop(key) if key in self._origins else Origin(key)
        self._origins[key] = origin
        if len(self._origins) > _ORIGINS_IN_MEMORY:
            del self._origins[next(iter(self._origins))]
        return origin

    def expire_all(self) -> None:
        """Have each origin loaded again at its next visit, which queues its sitemaps."""
        for origin in self._origins.values():
            origin.expires_at = 0.0

    async def up_to_date(self, visit: Visit) -> Origin:
        """The visit's origin. Its robots.txt is fetched, in the visit's turn, if that is due."""
        origin = self[visit.url]
        if self._now() >= origin.expires_at:
            async with origin.lock:
                if self._now() >= origin.expires_at:
                    await self._load(origin, visit)
        return origin

    async def _load(self, origin: Origin, visit: Visit) -> None:
        session, token = self._crawl.session, self._crawl.options.robots_token
        session.pending.puts.append((*origin_entry(origin_hash(origin.url)), origin.url.encode()))
        shared = await session.ask(
            gets=[(Table.ROBOTS, origin.url), origin.mirror_entry, origin.soft_404_entry],
            counts=[origin.page_count()],
        )
        cached, mirror_of, soft_404s = shared.values
        origin.pages = shared.counts[0]
        origin.mirror_of = None if mirror_of is None else mirror_of.decode()
        origin.soft_404s = set(json.loads(soft_404s or b"[]"))
        if token is None or scheme_of(origin.url) not in WEB_SCHEMES:
            origin.robots, origin.expires_at = Robots(), math.inf
        elif not (cached and self._adopt(origin, *json.loads(cached))):
            await self._fetch(origin, visit, token)
        if origin.robots is not None:
            self._crawl.discovery.add_sitemaps(visit, origin.robots.sitemaps)

    def _adopt(self, origin: Origin, fetched_at: float, text: str | None, trouble: str) -> bool:
        """Take a robots.txt, unless it is too old. Each new run reads the file anew."""
        lifetime = REST if text is None else self._crawl.options.robots_cache_seconds
        origin.robots = None if text is None else Robots(text)
        origin.trouble = trouble
        is_current = fetched_at >= self._crawl.run.started_at
        origin.expires_at = fetched_at + lifetime if is_current else 0.0
        return self._now() < origin.expires_at

    async def _fetch(self, origin: Origin, visit: Visit, token: str) -> None:
        errand = await self._follow_redirects(f"{origin.url}/robots.txt", visit)
        origin.error = errand.error
        if errand.is_outage:
            text, trouble = (
                None,
                describe(errand.error) if errand.error else f"HTTP {errand.status}",
            )
        else:
            is_found = 200 <= errand.status < 300
            text, trouble = Robots.parse(errand.body if is_found else b"", token).text, ""
        entry = self._now(), text, trouble
        self._adopt(origin, *entry)
        if not origin.is_private:
            encoded = json.dumps(entry).encode()
            self._crawl.session.pending.puts.append((Table.ROBOTS, origin.url, encoded))

    async def _follow_redirects(self, url: str, visit: Visit) -> Errand:
        """Past the last redirect that is followed, the file counts as absent."""
        errand = await self._try_a_few_times(url, visit)
        for _ in range(robots_policy.MAX_REDIRECTS):
            target = errand.location and resolve_url(errand.location, url)
            if not target or scheme_of(target) not in WEB_SCHEMES:
                break
            errand = await self._try_a_few_times(url := target, visit)
        return errand

    async def _try_a_few_times(self, url: str, visit: Visit) -> Errand:
        crawl, attempt = self._crawl, 0
        while True:
            errand = await run_errand(crawl, visit, url, Kind.ROBOTS, robots_policy.MAX_BYTES)
            is_last = (
                not errand.is_outage
                or errand.exchange is None
                or attempt >= crawl.options.retries
                or crawl.reason_to_postpone(visit) is not None
            )
            errand.log(crawl.ledger, attempt, None if is_last else Outcome.RETRIED)
            if is_last:
                return errand
            if errand.status not in (0, 429, 503):  # those have slowed the host down already
                await asyncio.sleep(0.25 * 2**attempt)
            attempt += 1
