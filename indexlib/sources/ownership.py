"""Which source owns a URL, and why that source's rules refuse it, if they do."""

import functools
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from indexlib.sources.model import EVERYONE, Source
from indexlib.sources.scope import (
    WEB_SCHEMES,
    Folders,
    UrlFilter,
    domain_of,
    origin_of,
    place_of,
    roots_after_redirect,
    roots_of_landing,
    scheme_of,
)

_compiled = functools.lru_cache(maxsize=10_000)(re.compile)


class Ownership(NamedTuple):
    """The source that a URL belongs to, and the seed that brings it in."""

    source: Source
    seed: str


def accept_all(path: str) -> UrlFilter:
    return lambda url: True


class SourceMap:
    """Maps canonical URLs to sources. A lookup costs the same however many seeds there are.

    `via` is the seed that brought in the page that links to a URL: the `seed` of a stored row.
    It decides only under scope=web; empty, it is no source's, and None, it is unknown.
    A listing is a sitemap or a feed.
    """

    def __init__(
        self,
        sources: Iterable[Source] = (),
        *,
        load_filter: Callable[[str], UrlFilter] = accept_all,
        filters: Sequence[UrlFilter] = (),
        schemes: Collection[str] | None = None,
        sitemaps: Mapping[str, Collection[str]] | None = None,
    ) -> None:
        """`load_filter` imports one of a source's `url_filters`. `filters` hold for all sources.

        `schemes` are those that can be fetched, and `sitemaps` maps a sitemap on another host to
        the origins that it is read for.
        """
        self.seeds: dict[str, Ownership] = {}
        self._schemes = schemes
        self._filters = filters
        self._sitemaps = {} if sitemaps is None else sitemaps
        self._roots: set[str] = set()
        self._folders: Folders[Ownership] = Folders()
        self._on_site: dict[str, dict[str, Ownership]] = {}  # by place, then by source name
        self._delays: dict[str, set[float | None]] = {}  # by place
        self._hosts: dict[str, Ownership] = {}  # by place, for scopes wider than prefix
        self._domains: dict[str, Ownership] = {}
        self._kept: dict[str, Ownership] = {}
        self._web: Ownership | None = None
        self._loaded: dict[str, UrlFilter] = {}
        # The first to claim something keeps it.
        for source in sorted(sources, key=lambda each: (_openness(each), each.name)):
            for path in source.url_filters:
                if path not in self._loaded:
                    self._loaded[path] = load_filter(path)
            for seed in source.seeds:
                self._claim(seed, self.seeds.setdefault(seed, Ownership(source, seed)))
            for url in source.keep if source.seeds else ():
                self._kept.setdefault(url, Ownership(source, source.seeds[0]))

    @property
    def follows_any_link(self) -> bool:
        """Whether a source has scope=web."""
        return self._web is not None

    def add_root(self, root: str, seed: str) -> None:
        """Add the folder of a URL that a seed redirects to. Does nothing for a dropped seed."""
        if owner := self.seeds.get(seed):
            self._roots.add(root)
            self._claim(root, owner)
            if root in self.seeds:
                self.seeds[root] = _more_private(self.seeds[root], owner)

    def add_redirect(self, seed: str, target: str, links: Iterable[str] | None = None) -> None:
        """Add the roots for one step of a seed's redirects. The last one is a page with `links`."""
        roots = (
            roots_after_redirect(seed, target)
            if links is None
            else roots_of_landing(seed, target, links)
        )
        for root in roots:
            if scheme_of(root) != "file":
                self.add_root(root, seed)

    def owner(
        self, url: str, via: str | None = None, *, is_listing: bool = False
    ) -> Ownership | None:
        """The source with the closest folder, else one whose wider scope covers the URL."""
        if owner := self.seeds.get(url) or self._folders.closest(url) or self._kept.get(url):
            return owner
        if scheme_of(url) == "file":
            return None
        place = place_of(url)
        if owner := self._hosts.get(place):
            return owner
        is_web = scheme_of(url) in WEB_SCHEMES
        if is_web and self._domains and (owner := self._domains.get(domain_of(url))):
            return owner
        linking = self.seeds.get(via) if via is not None else self._web
        if is_listing and (on_site := self._on_site.get(place)):
            # A site's sitemap serves all of its sources, so one source's `deny` can't withhold it.
            willing = (each for each in on_site.values() if not _denial(each.source, url))
            return next(willing, None) or next(iter(on_site.values()))
        for origin in sorted(self._sitemaps.get(url, ())) if is_listing else ():
            if owner := self.owner(f"{origin}/", via, is_listing=origin != origin_of(url)):
                return owner
        return linking if is_web and linking and linking.source.scope == "web" else None

    def refusal(
        self,
        url: str,
        via: str | None = None,
        *,
        depth: int | None = None,
        is_listing: bool = False,
    ) -> str | None:
        """Why the URL is left out, or None if it belongs. The rules never refuse a seed.

        `depth` is the number of links from a seed. Leave it out to ask about the other rules.
        """
        scheme = scheme_of(url)
        if self._schemes is not None and scheme not in self._schemes:
            return f"{scheme}: URLs are not crawled"
        if url in self.seeds or (depth == 0 and url in self._roots):
            return None
        if (owner := self.owner(url, via, is_listing=is_listing)) is None:
            return self._why_unowned(url)
        source = owner.source
        if url in self._kept and self._kept[url].source is source:
            return None
        reason = _denial(source, url) or (None if is_listing else self._page_refusal(source, url))
        if reason is None and source.depth is not None and (depth or 0) > source.depth:
            reason = f"it is more than depth={source.depth} links from a seed"
        return reason and f"{reason} (source {source.name})"

    def is_too_deep(self, url: str, via: str | None, depth: int) -> bool:
        """Whether the URL is beyond its owner's depth, whatever the other rules say."""
        owner = self.owner(url, via)
        limit = (
            owner.source.depth
            if owner and url not in self.seeds and url not in self._kept
            else None
        )
        return limit is not None and depth > limit

    def covers(self, url: str, via: str | None = None) -> bool:
        """Whether the URL has an owner that doesn't deny it, whatever the other rules say."""
        owner = self.owner(url, via)
        return owner is not None and not _denial(owner.source, url)

    def has_host(self, url: str, via: str | None = None) -> bool:
        """Whether any page of the URL's site may belong to a source."""
        return place_of(url) in self._on_site or self.owner(url, via) is not None

    def folder_of(self, url: str) -> str:
        """The closest folder of a seed or a root that holds the URL, or else its whole origin."""
        return origin_of(url) + (self._folders.closest_folder(url) or "/")

    def delays_on_site(self, url: str) -> Collection[float | None]:
        """The `delay` of each source that has a seed or a root on the URL's site."""
        return self._delays.get(place_of(url), ())

    def sources_on_site(self, url: str) -> list[Source]:
        """The sources that have a seed or a root on the URL's site."""
        return [each.source for each in self._on_site.get(place_of(url), {}).values()]

    def _claim(self, root: str, owner: Ownership) -> None:
        source, place = owner.source, place_of(root)
        self._folders.add(root, _more_private(self._folders.exactly(root), owner))
        self._on_site.setdefault(place, {}).setdefault(source.name, owner)
        self._delays.setdefault(place, set()).add(source.delay)
        if source.scope == "prefix" or scheme_of(root) == "file":
            return
        self._hosts[place] = _more_private(self._hosts.get(place), owner)
        if source.scope == "domain":
            domain = domain_of(root)
            self._domains[domain] = _more_private(self._domains.get(domain), owner)
        elif source.scope == "web":
            self._web = _more_private(self._web, owner)

    def _page_refusal(self, source: Source, url: str) -> str | None:
        if reason := _not_allowed(source, url, self._loaded):
            return reason
        for accepts in self._filters:
            if not accepts(url):
                return f"the filter {getattr(accepts, '__name__', accepts)} refuses it"
        return None

    def _why_unowned(self, url: str) -> str:
        if on_site := self.sources_on_site(url):
            names = ", ".join(source.name for source in on_site[:3])
            return f"it is outside the seeds' folders (scope=prefix, source {names})"
        return "its host is outside every source's scope"


def pattern_refusal(source: Source, name: str, filters: Mapping[str, UrlFilter]) -> str | None:
    """Why a source's `deny`, `allow` or `url_filters` leave out a URL or an id, if they do."""
    return _denial(source, name) or _not_allowed(source, name, filters)


def _not_allowed(source: Source, url: str, filters: Mapping[str, UrlFilter]) -> str | None:
    if source.allow and not any(_compiled(each).search(url) for each in source.allow):
        return f"it does not match allow={'|'.join(source.allow)}"
    for path in source.url_filters:
        if not filters[path](url):
            return f"the filter {path} refuses it"
    return None


def _denial(source: Source, url: str) -> str | None:
    for pattern in source.deny:
        if _compiled(pattern).search(url):
            return f"it matches deny={pattern}"
    return None


def _openness(source: Source) -> tuple[bool, int, bool]:
    """Sorts the more private source first."""
    groups = source.groups
    return EVERYONE in groups, len(groups), not (source.login or source.credentials)


def _more_private(holder: Ownership | None, rival: Ownership) -> Ownership:
    """The holder keeps its claim in a tie."""
    if holder is None:
        return rival
    is_rival = holder.source is not rival.source
    return rival if is_rival and _openness(rival.source) < _openness(holder.source) else holder
