"""What a crawl is: its seeds and its rules. They live in the frontier, for later runs to find."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from crawler.frontier.contract import NEEDS_REBUILD, Count, Frontier, Step, Table
from crawler.policy.scope import WEB_SCHEMES, Scope, UrlFilter, folder_of, path_of
from indexlib.files import refuse_newer
from indexlib.urls import site_of

# Of everything that workers keep in a frontier: this, notes, records and hosts' paces.
FORMAT_VERSION = 1

# Counts the changes, so that each step can tell whether to read the definition again.
REVISION = "definition"

_RULES, _ROOT = "rules", "root "


@dataclass
class Definition:
    seeds: dict[str, str | None] = field(default_factory=dict)  # URL -> category
    roots: set[str] = field(default_factory=set)  # where seeds redirect to
    rules: dict[str, str] = field(default_factory=dict)  # scope, allow, deny, depth
    schemes: Collection[str] = (*WEB_SCHEMES, "file")
    filters: Sequence[UrlFilter] = ()
    needs_rebuild: bool = False  # the frontier has kept this, and lost its URLs

    @cached_property
    def scope(self) -> Scope:
        return Scope(
            self.rules.get("scope", "prefix"),
            [*self.seeds, *self.roots],
            allow=self.rules.get("allow", ""),
            deny=self.rules.get("deny", ""),
            schemes=self.schemes,
            filters=self.filters,
        )

    def category_of(self, url: str) -> str | None:
        """That of the seed whose folder holds the URL most closely."""
        path = path_of(url)
        folders = self._categories.get(site_of(url), {})
        return folders.get(max(filter(path.startswith, folders), key=len, default=""))

    @cached_property
    def _categories(self) -> dict[str, dict[str, str | None]]:
        by_site: dict[str, dict[str, str | None]] = {}
        for url, category in self.seeds.items():
            by_site.setdefault(site_of(url), {})[folder_of(url)] = category
        return by_site

    def add_seed(self, url: str, category: str | None, step: Step) -> None:
        self.seeds[url] = category
        self._categories.setdefault(site_of(url), {})[folder_of(url)] = category
        self.scope.add_root(url)
        step.puts.append((Table.SEEDS, url, (category or "").encode()))
        step.counts.append(Count(REVISION, 1))

    def add_root(self, url: str, step: Step) -> None:
        self.roots.add(url)
        self.scope.add_root(url)
        step.puts.append((Table.CRAWL, _ROOT + url, b""))
        step.counts.append(Count(REVISION, 1))

    def save(self, step: Step) -> None:
        rules = json.dumps({"format": FORMAT_VERSION, **self.rules})
        step.puts.append((Table.CRAWL, _RULES, rules.encode()))
        step.puts += [(Table.CRAWL, _ROOT + url, b"") for url in self.roots]
        step.puts += [(Table.SEEDS, url, (name or "").encode()) for url, name in self.seeds.items()]
        step.counts.append(Count(REVISION, 1))


def load_definition(frontier: Frontier) -> Definition:
    """Without seeds, if the frontier holds no crawl."""
    entries = frontier.table(Table.CRAWL)
    rules = json.loads(entries.get(_RULES, b"{}"))
    refuse_newer("The frontier", rules.pop("format", 0), FORMAT_VERSION)
    return Definition(
        seeds={url: name.decode() or None for url, name in frontier.table(Table.SEEDS).items()},
        roots={name.removeprefix(_ROOT) for name in entries if name.startswith(_ROOT)},
        rules=rules,
        needs_rebuild=NEEDS_REBUILD in entries,
    )
