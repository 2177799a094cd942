"""What a crawl is: its seeds and its rules. They live in the frontier, for later runs to find."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from crawler.frontier.contract import NEEDS_REBUILD, Count, Frontier, Step, Table
from crawler.frontier.records import PageRecord, UrlMeta
from crawler.policy.addresses import Zone
from crawler.policy.provenance import Provenance
from crawler.policy.scope import WEB_SCHEMES, Folders, Scope, UrlFilter
from indexlib.storage.store import refuse_newer

# Of everything that workers keep in a frontier: this, notes, records and hosts' paces.
FORMAT_VERSION = 2

# Counts the changes, so that each step can tell whether to read the definition again.
REVISION = "definition"

# The names of entries in Table.CRAWL, and their prefixes.
_RULES, _ROOT, _SITEMAP, _ZONE = "rules", "root ", "sitemap ", "zone "


@dataclass
class Definition:
    seeds: dict[str, str | None] = field(default_factory=dict)  # URL -> category
    # Where a seed redirects to -> that seed, which format 1 left empty.
    roots: dict[str, str] = field(default_factory=dict)
    rules: dict[str, str] = field(default_factory=dict)  # scope, allow, deny, depth
    # A sitemap on a host outside the scope -> the origins whose URLs it may list.
    sitemaps: dict[str, set[str]] = field(default_factory=dict)
    zones: dict[str, Zone] = field(default_factory=dict)  # a seed's host -> where it was first seen
    schemes: Collection[str] = (*WEB_SCHEMES, "file")
    filters: Sequence[UrlFilter] = ()
    needs_rebuild: bool = False  # the frontier has kept this, and lost its URLs
    format: int = FORMAT_VERSION  # that the frontier had

    @cached_property
    def scope(self) -> Scope:
        return Scope(
            self.rules.get("scope", "prefix"),
            [*self.seeds, *self.roots],
            allow=self.rules.get("allow", ""),
            deny=self.rules.get("deny", ""),
            schemes=self.schemes,
            filters=self.filters,
            sitemaps=self.sitemaps,
        )

    @cached_property
    def provenance(self) -> Provenance:
        provenance = Provenance(self.scope.kind)
        for seed in self.seeds:
            provenance.add_seed(seed)
        for root, seed in self.roots.items():
            provenance.add_root(root, seed or next(iter(self.seeds), root))
        return provenance

    def adopt(self, other: "Definition") -> None:
        """Take over what a frontier stores. The schemes and filters are each worker's own."""
        self.seeds, self.roots, self.rules = other.seeds, other.roots, other.rules
        self.sitemaps, self.zones = other.sitemaps, other.zones
        for derived in ("scope", "provenance", "_categories"):
            vars(self).pop(derived, None)

    def current_meta(self, url: str, meta: UrlMeta, record: PageRecord | None) -> UrlMeta:
        """A queued URL's meta, with the seed and the category that it has by now."""
        if record and meta.afresh and not meta.seed:
            meta = meta._replace(depth=record.depth, category=record.category)
        if url in self.seeds:
            meta = meta._replace(seed=meta.seed or url, depth=0)
        category = self.category_of(url)
        return meta._replace(category=category) if category else meta

    def source_of(self, url: str) -> str:
        return self.scope.source_of(url)

    def seeds_behind(self, url: str, *, is_page: bool) -> list[str]:
        """The seeds that bring the URL, or else only its site, into the crawl."""
        provenance = self.provenance
        seeds = provenance.seeds_of_page(url) if is_page else provenance.seeds_of_site(url)
        for origin in self.sitemaps.get(url, ()):
            seeds += provenance.seeds_of_site(origin)
        return seeds

    def category_of(self, url: str) -> str | None:
        """That of the seed whose folder holds the URL most closely."""
        return self._categories.closest(url)

    @cached_property
    def _categories(self) -> Folders[str | None]:
        return Folders(self.seeds.items())

    def add_seed(self, url: str, category: str | None, step: Step) -> None:
        self.seeds[url] = category
        self._categories.add(url, category)
        self.scope.add_root(url)
        self.provenance.add_seed(url)
        step.puts.append((Table.SEEDS, url, (category or "").encode()))
        step.counts.append(Count(REVISION, 1))

    def add_root(self, url: str, seed: str, step: Step) -> None:
        self.roots[url] = seed
        self.scope.add_root(url)
        self.provenance.add_root(url, seed)
        step.puts.append((Table.CRAWL, _ROOT + url, seed.encode()))
        step.counts.append(Count(REVISION, 1))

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

    def save(self, step: Step) -> None:
        rules = json.dumps({"format": FORMAT_VERSION, **self.rules})
        step.puts.append((Table.CRAWL, _RULES, rules.encode()))
        entries = {_ROOT + url: seed for url, seed in self.roots.items()}
        entries |= {_ZONE + host: zone.name for host, zone in self.zones.items()}
        for url, origins in self.sitemaps.items():
            entries |= {f"{_SITEMAP}{origin} {url}": "" for origin in origins}
        step.puts += [(Table.CRAWL, name, value.encode()) for name, value in entries.items()]
        step.puts += [(Table.SEEDS, url, (name or "").encode()) for url, name in self.seeds.items()]
        step.counts.append(Count(REVISION, 1))


def load_definition(frontier: Frontier) -> Definition:
    """Without seeds, if the frontier holds no crawl."""
    entries = frontier.table(Table.CRAWL)
    rules = json.loads(entries.get(_RULES, b"{}"))
    version = rules.pop("format", FORMAT_VERSION)
    refuse_newer("The frontier", version, FORMAT_VERSION)
    sitemaps: dict[str, set[str]] = {}
    for name in _with_prefix(entries, _SITEMAP):
        origin, _, url = name.partition(" ")
        sitemaps.setdefault(url, set()).add(origin)
    return Definition(
        seeds={url: name.decode() or None for url, name in frontier.table(Table.SEEDS).items()},
        roots=_with_prefix(entries, _ROOT),
        rules=rules,
        sitemaps=sitemaps,
        zones={host: Zone[name] for host, name in _with_prefix(entries, _ZONE).items()},
        needs_rebuild=NEEDS_REBUILD in entries,
        format=version,
    )


def _with_prefix(entries: dict[str, bytes], prefix: str) -> dict[str, str]:
    return {
        name.removeprefix(prefix): value.decode()
        for name, value in entries.items()
        if name.startswith(prefix)
    }
