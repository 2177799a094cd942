"""What a crawl is: its sources, and what it has learnt about where their seeds lead.

The sources come from `freshdex.toml`. The frontier has a copy without secrets, from which workers
learn of each other's edits, and which tells what has changed since the last run.
"""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import msgspec

from crawler.frontier.contract import NEEDS_REBUILD, Count, Frontier, Step, Table
from crawler.frontier.records import Kind, PageRecord, UrlMeta
from crawler.policy.addresses import Zone
from crawler.policy.provenance import Provenance
from indexlib.sources.loading import load_url_filter
from indexlib.sources.model import Config, Source
from indexlib.sources.ownership import Ownership, SourceMap, accept_all
from indexlib.sources.scope import UrlFilter
from indexlib.sources.secrets import without_secrets
from indexlib.storage.store import refuse_newer

# Of everything that workers keep in a frontier: this, notes, records and hosts' paces.
FORMAT_VERSION = 2

# Counts the changes, so that each step can tell whether to read the definition again.
REVISION = "definition"

# The names of entries in Table.CRAWL, and their prefixes.
_RULES, _ROOT, _SITEMAP, _ZONE = "rules", "root ", "sitemap ", "zone "
# The prefix of those in Table.SOURCES.
_SOURCE = "source "


@dataclass
class Definition:
    sources: Mapping[str, Source] = field(default_factory=dict)  # by name
    roots: set[tuple[str, str]] = field(default_factory=set)  # where a seed leads, and that seed
    # A sitemap on a host outside the scope -> the origins whose URLs it may list.
    sitemaps: dict[str, set[str]] = field(default_factory=dict)
    zones: dict[str, Zone] = field(default_factory=dict)  # a seed's host -> where it was first seen
    schemes: Collection[str] | None = None
    filters: Sequence[UrlFilter] = ()  # for all sources
    load_filter: Callable[[str], UrlFilter] = load_url_filter
    needs_rebuild: bool = False  # the frontier has kept this, and lost its URLs
    format: int | None = None  # that the frontier had; None if it held no crawl

    @cached_property
    def scope(self) -> SourceMap:
        scope = SourceMap(
            self.sources.values(),
            load_filter=self.load_filter,
            filters=self.filters,
            schemes=self.schemes,
            sitemaps=self.sitemaps,
        )
        for root, seed in sorted(self.roots):
            scope.add_root(root, seed)
        return scope

    @cached_property
    def provenance(self) -> Provenance:
        provenance, seeds = Provenance(), self.scope.seeds
        for seed, owner in seeds.items():
            provenance.add_seed(seed, owner.source.scope)
        for root, seed in sorted(self.roots):
            if seed in seeds:
                provenance.add_root(root, seed, seeds[seed].source.scope)
        return provenance

    def adopt(self, stored: "Definition", sources: Mapping[str, Source]) -> None:
        """Take these sources, and what a frontier has learnt. The filters stay as they are."""
        roots = stored.roots - self.roots
        if sources != self.sources:
            self.sources = sources
            for derived in ("scope", "provenance", "_web_seeds"):
                vars(self).pop(derived, None)
        for root, seed in sorted(roots):
            self._add_root(root, seed)
        self.sitemaps.update(stored.sitemaps)
        self.zones.update(stored.zones)

    def owner(self, url: str, meta: UrlMeta) -> Ownership | None:
        """A URL that a seed redirects to is that seed's, until it has an owner of its own."""
        scope, is_listing = self.scope, meta.kind != Kind.PAGE
        owner = scope.owner(url, self._via(meta.found_by), is_listing=is_listing)
        return owner or scope.seeds.get(meta.seed or "")

    def refusal(self, url: str, meta: UrlMeta | PageRecord) -> str | None:
        """Why the present rules leave out a URL that was reached in this way, if they do."""
        via, is_listing = self._via(meta.found_by), meta.kind != Kind.PAGE
        return self.scope.refusal(url, via, depth=meta.depth, is_listing=is_listing)

    def source_of(self, url: str, record: PageRecord) -> Source | None:
        """The source of a URL that has been visited, or None if the rules now leave it out."""
        owner = self.owner(url, UrlMeta(found_by=record.found_by, kind=record.kind))
        return owner.source if owner and not self.refusal(url, record) else None

    def current_meta(self, url: str, meta: UrlMeta, record: PageRecord | None) -> UrlMeta:
        """A queued URL's meta, as the present sources have it."""
        seeds = self.scope.seeds
        if meta.seed and meta.seed not in seeds:
            meta = meta._replace(seed=None)
        if record and meta.afresh and not meta.seed:
            meta = meta._replace(depth=record.depth, found_by=record.found_by)
        if url in seeds:
            meta = meta._replace(seed=meta.seed or url, depth=0)
        if owner := self.owner(url, meta):
            meta = meta._replace(found_by=owner.seed if owner.source.scope == "web" else "")
        return meta

    def seeds_behind(self, url: str, owner: Ownership | None, *, is_page: bool) -> list[str]:
        """The seeds that bring the URL, or else only its site, into the crawl."""
        provenance = self.provenance
        is_in_folder = is_page and owner is not None and owner.source.scope == "prefix"
        seeds = provenance.seeds_of_page(url) if is_in_folder else provenance.seeds_of_site(url)
        for origin in self.sitemaps.get(url, ()):
            seeds += provenance.seeds_of_site(origin)
        return seeds

    def add_root(self, url: str, seed: str, step: Step) -> bool:
        """Bring in the folder of a URL that a seed leads to. Says whether it is new."""
        # A new root makes every worker read the definition again, so none is added in vain.
        if (url, seed) in self.roots or self.provenance.seed_holding(url) == seed:
            return False
        self._add_root(url, seed)
        step.puts.append((Table.CRAWL, f"{_ROOT}{url} {seed}", b""))
        step.counts.append(Count(REVISION, 1))
        return True

    def add_sitemap(self, url: str, origins: set[str], step: Step) -> bool:
        """Let a sitemap outside the scope list these origins' URLs. Says whether any is new."""
        new = origins - self.sitemaps.get(url, set())
        for origin in new:
            self.sitemaps.setdefault(url, set()).add(origin)
            step.puts.append((Table.CRAWL, f"{_SITEMAP}{origin} {url}", b""))
            step.counts.append(Count(REVISION, 1))
        return bool(new)

    def first_zone(self, host: str, zone: Zone, step: Step) -> Zone:
        """The zone that a seed's host was first seen in, which is `zone` if it is new."""
        if host not in self.zones:
            self.zones[host] = zone
            step.puts.append((Table.CRAWL, _ZONE + host, zone.name.encode()))
        return self.zones[host]

    def save(self, stored: "Definition", step: Step) -> None:
        """Write what differs from the frontier's definition."""
        shared, before = shareable(self.sources), len(step.puts)
        for name in dict.fromkeys([*shared, *stored.sources]):
            if (source := shared.get(name)) != stored.sources.get(name):
                encoded = msgspec.json.encode(source) if source else None
                step.puts.append((Table.SOURCES, _SOURCE + name, encoded))
        if stored.format != FORMAT_VERSION:
            entries = {_RULES: json.dumps({"format": FORMAT_VERSION})}
            entries |= {f"{_ROOT}{url} {seed}": "" for url, seed in self.roots}
            entries |= {_ZONE + host: zone.name for host, zone in self.zones.items()}
            for url, origins in self.sitemaps.items():
                entries |= {f"{_SITEMAP}{origin} {url}": "" for origin in origins}
            step.puts += [(Table.CRAWL, name, value.encode()) for name, value in entries.items()]
        if len(step.puts) > before:
            step.counts.append(Count(REVISION, 1))

    def _add_root(self, url: str, seed: str) -> None:
        if owner := self.scope.seeds.get(seed):
            self.scope.add_root(url, seed)
            self.provenance.add_root(url, seed, owner.source.scope)
        self.roots.add((url, seed))

    def _via(self, found_by: str | None) -> str | None:
        """Format 1 has the seed's category in place of the seed."""
        return self._web_seeds.get(found_by) if found_by and "://" not in found_by else found_by

    @cached_property
    def _web_seeds(self) -> dict[str | None, str]:
        """A seed of each category that has scope=web."""
        sources = self.sources.values()
        return {each.category: each.seeds[0] for each in sources if each.scope == "web"}


def shareable(sources: Mapping[str, Source]) -> dict[str, Source]:
    """The sources as a frontier may hold them."""
    return {each.name: each for each in without_secrets(Config(tuple(sources.values()))).sources}


def load_definition(frontier: Frontier) -> Definition:
    """The frontier's copy. It imports no `url_filters`, and takes them to accept every URL."""
    entries = frontier.table(Table.CRAWL)
    version = json.loads(entries[_RULES]).get("format", 1) if _RULES in entries else None
    refuse_newer("The frontier", version or 0, FORMAT_VERSION)
    sitemaps: dict[str, set[str]] = {}
    for origin, url in _pairs(entries, _SITEMAP):
        sitemaps.setdefault(url, set()).add(origin)
    sources = sorted(_with_prefix(frontier.table(Table.SOURCES), _SOURCE).items())
    return Definition(
        sources={name: msgspec.json.decode(each, type=Source) for name, each in sources},
        roots=_pairs(entries, _ROOT),
        sitemaps=sitemaps,
        zones={host: Zone[name] for host, name in _with_prefix(entries, _ZONE).items()},
        load_filter=accept_all,
        needs_rebuild=NEEDS_REBUILD in entries,
        format=version,
    )


def _pairs(entries: dict[str, bytes], prefix: str) -> set[tuple[str, str]]:
    """The two URLs in each name. Format 1 named no seed for a root; the corpus gives those back."""
    split = (name.partition(" ") for name in _with_prefix(entries, prefix))
    return {(first, second) for first, _, second in split if second}


def _with_prefix(entries: dict[str, bytes], prefix: str) -> dict[str, str]:
    return {
        name.removeprefix(prefix): value.decode()
        for name, value in entries.items()
        if name.startswith(prefix)
    }
