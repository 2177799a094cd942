"""Queues the URLs that seeds, pages, redirects, sitemaps and feeds lead to."""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from crawler.config.options import Options
from crawler.frontier.definition import Definition
from crawler.frontier.rebuild import queue_by_shortest_paths
from crawler.frontier.records import Kind, UrlMeta
from crawler.outcomes import Outcome
from crawler.policy.actions import action_of_url, links_to_follow
from crawler.policy.walls import leads_to_a_wall
from crawler.worker.fetch_log import FetchLog
from crawler.worker.frontier_client import FrontierClient
from crawler.worker.pending_acks import PendingAcks
from crawler.worker.stats import CrawlStats
from crawler.worker.visit import Redirect, Visit, VisitResult
from indexlib.sources.scope import (
    WEB_SCHEMES,
    origin_of,
    roots_after_redirect,
    roots_of_landing,
    scheme_of,
)
from indexlib.urls import canonical_url, site_of
from pipelines.items import PageItem

_REMEMBERED_URLS = 200_000
_REMEMBERED_REDIRECTS = 10_000
_DEEPEST_SITEMAP_INDEX = 5
_BETWEEN_DEPTH_CHECKS = 60.0  # seconds, in a crawl that never ends


@dataclass
class Discovery:
    options: Options
    definition: Definition
    client: FrontierClient
    acks: PendingAcks
    log: FetchLog
    stats: CrawlStats
    on_hint: Callable[[str, float], None]  # given a URL, and when a listing says it was modified
    replace_seed: Callable[[str, str], None]

    def __post_init__(self) -> None:
        self._guessed = {seed.url for seed in self.options.seeds if seed.is_scheme_guessed}
        # Most links repeat. These need neither be judged again nor sent to the frontier.
        self._offered: set[str] = set()
        self._offered_as_listings: set[str] = set()
        self._redirecting: set[str] = set()  # pages that have turned into redirects in this run
        self._has_cut_links = False
        self._depth_check_at = -math.inf

    def forget(self) -> None:
        """Offer all URLs afresh: the scope has changed, or the frontier may have lost some."""
        self._offered.clear()
        self._offered_as_listings.clear()

    def check_depths(self) -> None:
        """Have `queue_cut_links` look again: the sources are new to this worker."""
        has_limit = any(each.depth is not None for each in self.definition.sources.values())
        self._has_cut_links = has_limit or bool(self.options.max_depth)
        self._depth_check_at = -math.inf

    def add_seeds(self, seeds: Iterable[str]) -> None:
        self.client.pending.adds += [UrlMeta(seed=url).task(url) for url in seeds]

    def try_plain_http(self, visit: Visit) -> bool:
        """Replace a seed that was typed without a scheme, and say whether it was one."""
        if visit.url not in self._guessed:
            return False
        plain = canonical_url("http" + visit.url.removeprefix("https")) or visit.url
        self.stats.seeds = (self.stats.seeds - {visit.url}) | {plain}
        self.replace_seed(visit.url, plain)
        self.client.is_definition_outdated = True
        return True

    def add_sitemaps(self, visit: Visit, named: Sequence[str]) -> None:
        """Those that a robots.txt names, or else the one at the usual place."""
        origin, scope, found_by = origin_of(visit.url), self.definition.scope, visit.meta.found_by
        if not scope.has_host(origin, found_by):
            return  # the host only serves another's sitemap
        meta = UrlMeta(visit.meta.depth, found_by, kind=Kind.SITEMAP)
        urls = (canonical_url(url, origin) for url in named)
        self._offer_sitemaps(visit, filter(None, urls), meta, {origin})
        usual = f"{origin}/sitemap.xml"
        guesses = self.options.guesses_sitemap and not named
        if guesses and origin.startswith("http") and scope.covers(usual, found_by):
            self._offer(visit, [usual], meta._replace(kind=Kind.PROBE))

    def follow(self, visit: Visit, result: VisitResult) -> None:
        if result.redirect:
            self._follow_redirect(visit, result.redirect)
        elif result.page and result.outcome is not Outcome.SOFT_404:
            self._land(visit, result.page)
            self._follow_listing(visit, result.page)
            if not self._is_outside(visit.url, visit.meta):
                self._follow_links(visit, result.page, result.is_barren)

    def queue_cut_links(self, *, is_last_chance: bool) -> bool:
        """Check the links that a depth limit cut, when the crawl is idle. Says whether it did.

        A page may have been reached by a long path first, and by a short one later.
        """
        started = time.monotonic()
        if not self._has_cut_links or (not is_last_chance and started < self._depth_check_at):
            return False
        frontier, worker = self.client.frontier, self.client.worker
        queue_by_shortest_paths(frontier, worker, self.options.data, self.wants)
        self._has_cut_links, ended = False, time.monotonic()
        self._depth_check_at = ended + max(_BETWEEN_DEPTH_CHECKS, 20 * (ended - started))
        return True

    def admits(self, url: str) -> bool:
        """Whether the rules let in a page, at whatever depth."""
        is_barred = self._is_too_long(url) or action_of_url(url)
        return not is_barred and self.definition.scope.refusal(url, depth=None) is None

    def wants(self, url: str, meta: UrlMeta) -> bool:
        """Whether to queue a URL that was reached in this way."""
        is_past_a_limit = self._is_too_long(url) or 0 < self.options.max_depth < meta.depth
        return not is_past_a_limit and self.definition.refusal(url, meta) is None

    def _follow_links(self, visit: Visit, page: PageItem, is_barren: bool) -> None:
        meta = UrlMeta(visit.meta.depth + 1, visit.meta.found_by, is_barren)
        offered = self._offered
        links = [link for link in page.links if link[0] not in offered]
        targets = links_to_follow(links, has_credentials=visit.is_private)
        self._offer(visit, [*targets, page.canonical] if page.canonical else targets, meta)
        if not is_barren:
            self._offer(visit, page.feeds, meta._replace(kind=Kind.FEED))

    def _follow_listing(self, visit: Visit, page: PageItem) -> None:
        if not page.listed:
            return
        depth, found_by, via = visit.meta.depth, visit.meta.found_by, visit.meta.via
        origins, listed = self._origins_served(visit), page.listed
        if self._is_outside(visit.url, visit.meta):
            sites = set(map(site_of, origins))
            listed = [entry for entry in listed if entry.is_sitemap or site_of(entry.url) in sites]
        pages = [entry for entry in listed if not entry.is_sitemap]
        self._offer(visit, [entry.url for entry in pages], UrlMeta(depth + 1, found_by))
        if len(via) < _DEEPEST_SITEMAP_INDEX:
            meta = UrlMeta(depth, found_by, kind=Kind.SITEMAP, via=(*via, visit.url))
            nested = [entry.url for entry in listed if entry.is_sitemap]
            self._offer_sitemaps(visit, nested, meta, origins)
        for entry in listed:
            if entry.modified:
                self.on_hint(entry.url, entry.modified.timestamp())

    def _follow_redirect(self, visit: Visit, redirect: Redirect) -> None:
        target, address, is_temporary = redirect
        meta = visit.meta._replace(
            attempt=0,
            afresh=False,
            robots_tag=None,
            via=(*visit.meta.via, visit.url),
            address=None if address == target else address,
        )
        if is_temporary and visit.record and not visit.meta.afresh and not visit.meta.via:
            meta = meta._replace(seed=None)  # a known seed is only away: it widens no scope
        # A sign-in page must not join the scope, so that waits until the page has been seen.
        may_be_wall = meta.seed is not None and leads_to_a_wall(meta.seed, target)
        if meta.seed and not may_be_wall:
            self._widen_scope(meta.seed, roots_after_redirect(meta.seed, target))
        if target in meta.via or (target in self._redirecting and visit.record):
            # Once more round: a cookie that was set on the way may end the loop.
            self._redirecting.discard(target)
            self.acks.revisit(meta._replace(via=(*meta.via, target)).task(target))
        elif may_be_wall:
            self.acks.revisit(meta.task(target))
        elif meta.seed:
            self.client.pending.adds.append(meta.task(target))
        elif meta.kind in (Kind.SITEMAP, Kind.PROBE) or self._is_outside(visit.url, meta):
            self._offer_sitemaps(visit, [target], meta, self._origins_served(visit))
        else:
            self._offer(visit, [target], meta)
        if visit.record and visit.record.is_page and len(self._redirecting) < _REMEMBERED_REDIRECTS:
            self._redirecting.add(visit.url)

    def _land(self, visit: Visit, page: PageItem) -> None:
        """The page that a seed's redirects end at brings its folder into the scope."""
        if (seed := visit.meta.seed) and visit.meta.via:
            links = (link.target for link in page.links)
            self._widen_scope(seed, roots_of_landing(seed, visit.url, links))

    def _widen_scope(self, seed: str, roots: Iterable[str]) -> None:
        step = self.client.pending
        for root in roots:
            if scheme_of(root) != "file" and self.definition.add_root(root, seed, step):
                self.forget()

    def _is_outside(self, url: str, meta: UrlMeta) -> bool:
        """Is this a sitemap on a host outside the scope, such as a CDN?"""
        return meta.kind != Kind.PAGE and not self.definition.scope.has_host(url, meta.found_by)

    def _origins_served(self, visit: Visit) -> set[str]:
        """The origins on whose behalf a sitemap is read."""
        if self._is_outside(visit.url, visit.meta):
            return self.definition.sitemaps.get(visit.url, set())
        return {origin_of(visit.url)}

    def _offer_sitemaps(
        self, visit: Visit, urls: Iterable[str], meta: UrlMeta, origins: set[str]
    ) -> None:
        """A sitemap outside the scope is read for these origins, and again for each new one."""
        definition = self.definition
        for url in urls:
            may_be_read = scheme_of(url) in WEB_SCHEMES and not self._is_too_long(url)
            if not (may_be_read and self._is_outside(url, meta)):
                self._offer(visit, [url], meta)
                continue
            is_new = definition.add_sitemap(url, origins, self.client.pending)
            if definition.refusal(url, meta) is None:
                self.client.pending.adds.append(meta.task(url))
                if is_new:
                    self.acks.revisit(meta._replace(afresh=True).task(url))

    def _offer(self, visit: Visit, urls: Iterable[str], meta: UrlMeta) -> None:
        is_listing = meta.kind != Kind.PAGE
        offered = self._offered_as_listings if is_listing else self._offered
        fresh = [url for url in urls if url not in offered]
        if not fresh:
            return
        if 0 < self.options.max_depth < meta.depth:
            self._has_cut_links = True
            return
        if len(offered) > _REMEMBERED_URLS:
            offered.clear()
        scope, via = self.definition.scope, meta.found_by
        task = meta.task("")
        for url in dict.fromkeys(fresh):
            if url.startswith("file:") and not visit.url.startswith("file:"):
                continue
            if self._is_too_long(url):
                result = VisitResult(Outcome.LIMIT, "it is longer than URLLENGTH_LIMIT")
                self.log.add(url[: self.options.max_url_length], meta, result)
            elif scope.refusal(url, via, depth=meta.depth, is_listing=is_listing) is None:
                self.client.pending.adds.append(task._replace(url=url))
            elif scope.refusal(url, depth=None, is_listing=is_listing) is None:
                # A shorter path may lead to it, or a page of a source with scope=web.
                self._has_cut_links |= scope.is_too_deep(url, via, meta.depth)
                continue
            elif scope.has_host(url, via) and not scope.covers(url, via):
                self.stats.beside_the_scope += 1
            offered.add(url)

    def _is_too_long(self, url: str) -> bool:
        return 0 < self.options.max_url_length < len(url)
