"""Who may read what. A page's audience follows from its source, and from how it was fetched."""

import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

from indexlib.sources.current import CurrentConfig
from indexlib.sources.mask import LOCAL_FILES, AccessMask
from indexlib.sources.model import EVERYONE, Source
from indexlib.storage.store import checksum
from indexlib.urls import folder_of, site_of

Audience = frozenset[str]
"""The groups that may read a page. The operator reads every page, even with no group."""

PUBLIC: Audience = frozenset([EVERYONE])


class AccessRules:
    """What one configuration says about access.

    `digest` changes with anything that could give a page other readers.
    """

    def __init__(self, sources: Iterable[Source] = (), retired: Iterable[Source] = ()) -> None:
        self.sources = tuple(sources)
        known = {source.name: source for source in (*retired, *self.sources)}
        # For each source, the audience of its ordinary pages and that of its private ones.
        self._audiences = {
            name: (_audience(source.groups), _audience(source.readers or ()))
            for name, source in known.items()
        }
        self.names = frozenset(known)
        self.groups = frozenset().union(*(each for each, _ in self._audiences.values()))
        self.restricted = tuple(sorted(n for n in known if self.audience(n, False) != PUBLIC))
        self.digest = ""
        if self.restricted or any(source.readers for source in known.values()):
            seeds = {source.name: [source.seeds, source.scope] for source in self.sources}
            stated = json.dumps([self._audiences, seeds], sort_keys=True, default=sorted)
            self.digest = checksum([stated.encode()])

    @classmethod
    def of(cls, current: CurrentConfig) -> Self:
        return cls(current.config.sources, current.retired.values())

    def audience(self, source: str, is_private: bool) -> Audience:
        """Of a page. A source that the file never had, as an import may name, is public."""
        return self._audiences.get(source, (PUBLIC, frozenset()))[is_private]


class Reader(NamedTuple):
    """Someone who searches, with the rules in force. An anonymous visitor has no name."""

    rules: AccessRules
    name: str = ""
    groups: frozenset[str] = frozenset()
    is_operator: bool = False

    @classmethod
    def operator(cls, rules: AccessRules) -> Self:
        return cls(rules, "operator", is_operator=True)

    def is_in(self, audience: Audience) -> bool:
        return self.is_operator or EVERYONE in audience or not audience.isdisjoint(self.groups)

    def may_read(self, source: str, is_private: bool = False) -> bool:
        return self.is_in(self.rules.audience(source, is_private))

    def mask(self, digest: str, restricted: Iterable[str]) -> AccessMask:
        """For an index that was built under rules with this digest and these restricted sources."""
        rules = self.rules
        # A source that was private at the build stays so if the configuration has been lost.
        lost = set(restricted) - rules.names
        hidden = {name for name in rules.restricted if not self.may_read(name)}
        closed = [source for source in rules.sources if source.name in hidden]
        folders = {
            (prefix, source.name in hidden)
            for source in rules.sources
            for prefix in _url_prefixes(source)
            if closed or prefix.startswith(LOCAL_FILES)
        }
        return AccessMask(
            hidden_sources=frozenset(hidden | lost),
            opened_sources=frozenset(name for name in rules.names if self.may_read(name, True)),
            folders=tuple(sorted(folders, key=lambda each: (each[0].count("/"), each[1], each[0]))),
            # A crawl may have gone beyond its seeds' folders, and imported rows have no seeds.
            hides_outside_folders=any(
                not (source.seeds and all(seed.startswith(LOCAL_FILES) for seed in source.seeds))
                for source in closed
            ),
            is_stale=digest != rules.digest,
        )


def _url_prefixes(source: Source) -> Iterator[str]:
    """How the URLs in the folders of a source's seeds start, under either web scheme."""
    for seed in source.seeds:
        is_local = seed.startswith(LOCAL_FILES)
        for scheme in ("file",) if is_local else ("http", "https"):
            yield f"{scheme}://{site_of(seed)}{folder_of(seed)}"


def _audience(groups: Iterable[str]) -> Audience:
    return PUBLIC if EVERYONE in groups else frozenset(groups)
